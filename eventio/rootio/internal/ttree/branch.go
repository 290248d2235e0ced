package ttree

import (
	"math"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// A branch is what reading needs of a TBranch. Its slices point into the tree's record.
type branch struct {
	name     []byte
	class    string
	children []*branch
	leaves   []leaf

	entries int64
	// written is the number of baskets before the one that was being filled.
	written                int64
	sizes, firsts, offsets numbers
	// kept is the array of the baskets that were saved within the tree.
	kept object
	// elsewhere names another file that has the baskets.
	elsewhere []byte

	// A TBranchElement holds the member of that index in owner, or with a negative index all of it.
	element                   bool
	owner                     []byte
	ownerVersion              int64
	ownerChecksum             uint64
	index, role, streamerType int64
}

type leaf struct {
	class       string
	name, title []byte
	// length is the product of the fixed dimensions.
	length   int64
	unsigned bool
	// counter names the leaf that has the variable dimension.
	counter []byte
}

// innermost lists the branches that have no others within them.
func (b *branch) innermost() (found []*branch) {
	if len(b.children) == 0 {
		return []*branch{b}
	}
	for _, child := range b.children {
		found = append(found, child.innermost()...)
	}
	return found
}

// each visits the objects in a TObjArray of branches or leaves.
func (t *tree) each(o *object, visit func(class string, item object)) {
	items, n := o.array(false)
	for range n {
		if t.parts++; t.parts > 2*rootfile.MaxColumns {
			o.Fail(rootfile.ErrTooComplex)
		}
		class, item := items.pointer()
		if o.Err() != nil {
			return
		}
		if class != "" {
			visit(class, item)
		}
	}
}

func (t *tree) branches(o *object, depth int) (branches []*branch) {
	if depth > rootfile.MaxDepth {
		o.Fail(rootfile.ErrTooComplex)
	}
	t.each(o, func(class string, item object) {
		b, outer := &branch{class: class}, item.next()
		switch class {
		case "TBranch":
			t.readBranch(b, outer, depth)
		case "TBranchClones": // streamed without its base class
			b.name, _ = outer.named()
		default:
			t.readBranch(b, outer.next(), depth)
		}
		switch class {
		case "TBranchElement":
			b.readElement(outer)
		case "TBranchSTL": // its children have an entry for each object, not for each of the tree's
			b.children = nil
		}
		branches = append(branches, b)
	})
	return branches
}

func (t *tree) readBranch(b *branch, o object, depth int) {
	o.needVersion("TBranch", 8, 13)
	width := 8
	if o.version < 10 {
		width = 4
	}
	b.name, _ = o.named()
	o.next()      // TAttFill
	o.Take(3 * 4) // fCompress, fBasketSize, fEntryOffsetLen
	b.written = o.Int(4)
	o.Take(int64(width)) // fEntryNumber
	if o.version >= 13 {
		o.next() // fIOFeatures
	}
	o.Take(4) // fOffset
	room := o.Int(4)
	o.Take(4) // fSplitLevel
	if b.entries = o.Int(8); o.version < 10 {
		b.entries = int64(math.Float64frombits(uint64(b.entries)))
	}
	t.confirmed = t.confirmed || b.entries == t.entries
	o.skipSince(11, 8) // fFirstEntry
	o.Take(2 * 8)      // fTotBytes, fZipBytes
	b.children = t.branches(&o, depth+1)
	t.each(&o, func(class string, item object) { b.leaves = append(b.leaves, readLeaf(class, item)) })
	b.kept = o
	o.next()
	b.sizes, b.firsts, b.offsets = o.numbers(room, 4), o.numbers(room, width), o.numbers(room, width)
	b.elsewhere = o.TString()
}

func (b *branch) readElement(o object) {
	b.element, b.owner = true, o.TString()
	if o.version > 1 {
		o.TString() // fParentName
		o.TString() // fClonesName
		b.ownerChecksum = o.Uint(4)
	}
	if o.version >= 10 {
		b.ownerVersion = o.Int(2)
	} else {
		b.ownerVersion = o.Int(4)
	}
	b.index, b.role, b.streamerType = o.Int(4), o.Int(4), o.Int(4)
}

func readLeaf(class string, item object) leaf {
	// Every class of leaf starts with a TLeaf.
	base := func(item object) object {
		outer := item.next()
		return outer.next()
	}
	l, o := leaf{class: class}, base(item)
	l.name, l.title = o.named()
	l.length = o.Int(4)
	o.Take(4 + 4 + 1) // fLenType, fOffset, fIsRange
	l.unsigned = o.Uint(1) != 0
	if class, counter := o.pointer(); class != "" {
		o = base(counter)
		l.counter, _ = o.named()
	}
	return l
}
