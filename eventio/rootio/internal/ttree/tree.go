// Package ttree reads the numbers in a TTree. Of the metadata it parses the branches and their leaves,
// and nothing that follows them: indexes, friends, aliases and user information.
package ttree

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A tree's columns are the leaves of its innermost branches.
type tree struct {
	rootfile.Catalog[place]
	file    *rootfile.File
	entries int64
	// parts counts the branches and leaves that have been parsed.
	parts int
	// confirmed says that a branch has as many entries as the tree.
	confirmed bool
}

type place struct {
	*branch
	leaf int
}

// Open reads the metadata of a TTree, TNtuple or TNtupleD.
func Open(file *rootfile.File, key rootfile.Key) (columnar.Table, error) {
	_, record, err := file.Record(key.At, key.Stored)
	if err != nil {
		return nil, err
	}
	whole := object{Cursor: record}
	o := whole.next()
	if key.Class != "TTree" {
		o = o.next()
	}
	t := &tree{file: file, entries: o.skipToBranches()}
	branches := t.branches(&o, 0)
	switch {
	case o.Err() != nil:
		return nil, o.Err()
	case t.entries < 0 || !t.confirmed && (t.entries > 0 || len(branches) > 0):
		return nil, fmt.Errorf("it counts %d entries, and none of its branches does: the file is damaged, "+
			"or TTree::SetEntries was not given the number to which the branches were filled", t.entries)
	}
	return t, t.list(branches)
}

// skipToBranches returns a TTree's number of entries. Version 5 is Geant4's, and 16 came with ROOT 5.
func (o *object) skipToBranches() (entries int64) {
	for range 4 { // TNamed, TAttLine, TAttFill, TAttMarker
		o.next()
	}
	if o.version == 5 {
		entries = int64(math.Float64frombits(o.Uint(8)))
		o.Take(3*8 + 7*4) // fTotBytes to fEstimate
		return entries
	}
	o.needVersion("TTree", 16, 20)
	entries = o.Int(8)
	o.Take(4*8 + 3*4)  // fTotBytes to fUpdate
	o.skipSince(17, 4) // fDefaultEntryOffsetLen
	o.skipSince(18, 8) // fFlushedBytes
	var ranges int64
	if o.version >= 19 {
		ranges = o.Int(4)
	}
	o.Take(5 * 8)      // fMaxEntries to fEstimate
	o.skipSince(18, 8) // fAutoFlush
	if o.version >= 19 {
		o.numbers(ranges, 8) // fClusterRangeEnd
		o.numbers(ranges, 8) // fClusterSize
	}
	if o.version >= 20 {
		o.next() // fIOFeatures
	}
	return entries
}

// list gives each leaf its branch's name. ROOT leaves the object's name out of that, unless it ends
// with a dot, and keeps an array's dimensions in it. So after all these come the names that ROOT also
// accepts: member and object.member, without dimensions. As in ROOT, a member does not hide a branch
// of the tree itself.
func (t *tree) list(branches []*branch) error {
	var others rootfile.Catalog[place]
	outermost := map[string]bool{}
	for _, top := range branches {
		outermost[string(top.name)] = len(top.children) == 0
	}
	for _, top := range branches {
		for _, b := range top.innermost() {
			for i := range max(1, len(b.leaves)) {
				name, at := string(b.name), &place{b, i}
				if len(b.leaves) > 1 {
					name += "." + string(b.leaves[i].name)
				}
				if b == top || !outermost[name] {
					if err := t.Add(name, at); err != nil {
						return err
					}
				}
				for _, other := range otherNames(name, top, b) {
					if err := others.Add(other, at); err != nil {
						return err
					}
				}
			}
		}
	}
	for _, name := range others.Names() {
		if at, ambiguous := others.Find(name); ambiguous == nil && !t.Has(name) {
			if err := t.Add(name, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func otherNames(name string, top, b *branch) (others []string) {
	if i := strings.IndexByte(name, '['); i > 0 && b.element && strings.HasSuffix(name, "]") {
		name = name[:i]
		others = append(others, name)
	}
	if prefix := string(bytes.TrimSuffix(top.name, []byte("."))) + "."; b != top && !strings.HasPrefix(name, prefix) {
		others = append(others, prefix+name)
	}
	return others
}

func (t *tree) Entries() int64 { return t.entries }

func (t *tree) Column(name string) (columnar.Column, error) {
	at, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	c := &column{}
	if at.element {
		c.layout, err = t.elementLayout(at.branch)
	} else {
		c.layout, err = leafLayout(at.branch, at.leaf)
	}
	if err != nil {
		return nil, err
	}
	c.baskets, err = t.basketsOf(at.branch)
	return c, err
}
