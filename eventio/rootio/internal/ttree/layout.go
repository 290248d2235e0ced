package ttree

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// An extent is fixed + n*each bytes, in an entry whose lists have the length n.
type extent struct{ fixed, each int64 }

func (e extent) plus(other extent) extent { return extent{e.fixed + other.fixed, e.each + other.each} }

func (e extent) at(n int64) int64 { return e.fixed + n*e.each }

// A layout says where a column's values are within an entry. The entry's size gives n, so the branch
// that counts a list is never read.
type layout struct {
	number
	before, own, whole extent
	// counted says that n is stored just before the values.
	counted bool
}

func (l *layout) Kind() columnar.Kind { return l.kind }

func (l *layout) List() bool { return l.own != extent{fixed: l.bytes} }

func (l *layout) valuesIn(entry []byte) (values []byte, ok bool) {
	var n int64
	if l.whole.each > 0 {
		n = (int64(len(entry)) - l.whole.fixed) / l.whole.each
	}
	if n < 0 || l.whole.at(n) != int64(len(entry)) || l.counted && int64(be.Uint32(entry[l.before.fixed-4:])) != n {
		return nil, false
	}
	return entry[l.before.at(n):][:l.own.at(n)], true
}

// listAfter is the layout of an entry with a header and then any number of values.
func listAfter(header int64, n number) layout {
	return layout{number: n, before: extent{fixed: header}, own: extent{each: n.bytes}, whole: extent{header, n.bytes}}
}

// extent is the room that a leaf of such numbers takes.
func (l *leaf) extent(n number) (extent, error) {
	switch {
	case l.length < 1 || l.length > columnar.MaxValues:
		return extent{}, rootfile.Damaged("its leaf has the length %d", l.length)
	case l.counter != nil:
		return extent{each: l.length * n.bytes}, nil
	}
	return extent{fixed: l.length * n.bytes}, nil
}

func (l *leaf) number() (number, bool) {
	codes := leafTypes[l.class]
	if l.unsigned {
		return numberOf(codes[1], l.title)
	}
	return numberOf(codes[0], l.title)
}

// leafLayout is for a plain branch, whose entry has the values of each leaf in turn.
func leafLayout(b *branch, index int) (l layout, err error) {
	if b.class != "TBranch" || len(b.leaves) == 0 {
		return l, rootfile.NoNumber(b.class)
	}
	var ok bool
	if l.number, ok = b.leaves[index].number(); !ok {
		return l, rootfile.NoNumber(strings.Replace(b.leaves[index].class, "TLeafC", "string", 1))
	}
	if len(b.leaves) == 1 && b.leaves[0].counter != nil {
		return listAfter(0, l.number), nil
	}
	var counter []byte
	for i, leaf := range b.leaves {
		n, ok := leaf.number()
		if counter == nil {
			counter = leaf.counter
		}
		if !ok || leaf.counter != nil && !bytes.Equal(leaf.counter, counter) {
			return l, errors.New("its branch is a leaf list with a string, or with arrays that have different counters")
		}
		size, err := leaf.extent(n)
		if err != nil {
			return l, err
		}
		if i == index {
			l.before, l.own = l.whole, size
		}
		l.whole = l.whole.plus(size)
	}
	return l, nil
}

// sequence matches the collections that are streamed as a length and the values. Older RVecs are
// vectors with an allocator.
var sequence = regexp.MustCompile(`^(?:std::|ROOT::|ROOT::VecOps::)?(?:vector|RVec|list|deque|(?:unordered_)?(?:multi)?set)<(?:std::)?([\w ]+)(?:,.*)?>$`)

func sequenceLayout(typeName []byte) (layout, error) {
	if match := sequence.FindSubmatch(typeName); match != nil {
		if n, ok := numberOf(namedTypes[string(match[1])], nil); ok {
			const header = 4 + 2 + 4 // its size in bytes, its class's version and its length
			l := listAfter(header, n)
			l.counted = true
			return l, nil
		}
	}
	return layout{}, rootfile.NoNumber(typeName)
}

// elementLayout is for a branch that was made from a class: a collection, or a split object's member.
func (t *tree) elementLayout(b *branch) (layout, error) {
	const inClonesArray, inCollection = 31, 41
	code, shape := b.streamerType%kOffsetL, b.streamerType/kOffsetL*kOffsetL
	collected := b.role == inClonesArray || b.role == inCollection
	if b.index < 0 || sequence.Match(b.owner) {
		l, err := sequenceLayout(b.owner)
		if err != nil {
			err = fmt.Errorf("%w; an object's members are read if it was split", err)
		}
		return l, err
	}
	n, basic := numberOf(code, nil)
	basic = basic && shape <= kOffsetP && len(b.leaves) == 1
	if !basic || code == kFloat16 || code == kDouble32 {
		m, err := t.memberOf(b)
		switch {
		case err != nil:
			return layout{}, err
		case !basic && collected:
			return layout{}, rootfile.NoNumber("collection of " + string(m.typeName))
		case !basic:
			return sequenceLayout(m.typeName)
		}
		if n, basic = numberOf(code, m.comment); !basic {
			return layout{}, rootfile.NoNumber(string(m.typeName) + " " + string(m.comment))
		}
	}
	switch {
	case collected && shape == kOffsetP:
		return layout{}, rootfile.NoNumber("collection of arrays of variable length")
	case collected:
		return listAfter(0, n), nil
	case shape == kOffsetP:
		return listAfter(1, n), nil // after a byte for "not null"
	}
	size, err := b.leaves[0].extent(n)
	return layout{number: n, own: size, whole: size}, err
}
