// Package rootio lets [github.com/sagitta-hep/sagitta/eventio] read and write ROOT's TTrees. It is
// imported for that effect alone:
//
//	import _ "github.com/sagitta-hep/sagitta/eventio/rootio"
//
// A branch may have a number, an array or a std::vector of numbers in each entry. Branches that
// are not asked for are never opened. RNTuples are not read.
package rootio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

func init() { columnar.Register("root", columnar.Format{Open: open, Create: create}) }

// streamers guards groot's registry of classes, which opening and closing any file may change.
var streamers sync.Mutex

// maxFolders bounds the search for trees.
const maxFolders = 1000

type file struct {
	records
	top   *riofs.File
	trees map[string]*riofs.Key
}

// borrowed is a file that its owner closes.
type borrowed struct{ *io.SectionReader }

func (borrowed) Close() error { return nil }

func open(r io.ReaderAt, size int64) (columnar.File, error) {
	f := &file{records: records{r, size}, trees: map[string]*riofs.Key{}}
	if err := f.checkHeader(); err != nil {
		return nil, err
	}
	streamers.Lock()
	defer streamers.Unlock()
	var err error
	f.top, err = riofs.NewReader(borrowed{io.NewSectionReader(r, 0, size)})
	return f, err
}

func (f *file) Tables() (names []string, err error) {
	type folder struct {
		path string
		riofs.Directory
	}
	var ntuple string
	folders := []folder{{"", f.top}}
	for i := 0; i < len(folders); i++ {
		for _, key := range folders[i].Keys() {
			name := folders[i].path + key.Name()
			switch class := key.ClassName(); {
			case class == "TTree", class == "TNtuple", class == "TNtupleD":
				if other := f.trees[name]; other == nil {
					names = append(names, name)
				} else if other.Cycle() > key.Cycle() {
					continue
				}
				f.trees[name] = &key
			case strings.HasSuffix(class, "RNTuple"):
				ntuple = name
			case class == "TDirectoryFile" && len(folders) < maxFolders:
				if err := f.checkFolder(key.SeekKey() + int64(key.KeyLen())); err != nil {
					return nil, err
				}
				inner, err := key.Object()
				if err != nil {
					return nil, err
				}
				folders = append(folders, folder{name + "/", inner.(riofs.Directory)})
			}
		}
	}
	switch {
	case len(names) > 0:
		return names, nil
	case ntuple != "":
		return nil, fmt.Errorf("%q is an RNTuple, and only TTrees can be read; convert it in Python with "+
			`awkward.to_parquet(uproot.open(FILE)[%[1]q].arrays(), "hits.parquet"), or write a TTree with uproot's mktree`, ntuple)
	}
	return nil, errors.New("this ROOT file has no TTree")
}

func (f *file) Table(name string) (columnar.Table, error) {
	key := f.trees[name]
	if err := f.checkMetadata(key.SeekKey()); err != nil {
		return nil, fmt.Errorf("tree %q: %w", name, err)
	}
	streamers.Lock()
	defer streamers.Unlock()
	object, err := key.Object()
	if err != nil {
		return nil, fmt.Errorf("tree %q: %w", name, err)
	}
	t := &tree{Tree: object.(rtree.Tree), records: f.records}
	t.list(t.Branches())
	return t, nil
}

// A tree's columns are the leaves of its innermost branches.
type tree struct {
	rtree.Tree
	records
	names  []string
	leaves []place
}

type place struct {
	branch rtree.Branch
	leaf   int
}

func (t *tree) list(branches []rtree.Branch) {
	for _, b := range branches {
		if len(b.Branches()) > 0 {
			t.list(b.Branches())
			continue
		}
		for i, leaf := range b.Leaves() {
			name := b.Name()
			if len(b.Leaves()) > 1 {
				name += "." + leaf.Name()
			}
			t.names, t.leaves = append(t.names, name), append(t.leaves, place{b, i})
		}
	}
}

func (t *tree) Names() []string { return t.names }

func (t *tree) Column(name string) (columnar.Column, error) {
	return newColumn(t.records, t.leaves[slices.Index(t.names, name)])
}
