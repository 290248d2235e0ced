package bitslice

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

// leafBits bounds a tree. Beyond 4,096 leaves it is quicker to walk one than to test every split.
const leafBits = 12

// A Program is a form compiled for one instruction set. It never changes.
type Program struct {
	*steps
	features int
	base     []float64
	double   bool
	stages   []stage
	masks    int // that a scratch needs
	columns  int
	pieces   int // of work on a block, between which the next is fetched
}

// A stage is as many successive trees as have their distinct splits fit the cache.
type stage struct {
	work    int // the first mask of the work area
	masks   int
	quads   []int // the first of each four features that become columns
	inputs  []input
	batches []batch
}

// An input turns one feature into the masks of its splits.
type input struct {
	column         int
	keys           []key
	nested, others []choice
}

// Compile returns the program of a form, or false if one of its trees is too large. The splits of each
// stage take about cacheBytes at most, unless those of one tree take more.
func Compile(f *treeform.Form, level device.Level, cacheBytes int) (*Program, bool) {
	if slices.ContainsFunc(f.Trees, tooLarge) {
		return nil, false
	}
	p := &Program{steps: stepsOf(level), features: f.Features, base: f.Base, double: f.Double, masks: firstSplit}
	for trees, most := f.Trees, len(f.Trees); len(trees) > 0; {
		n, splits := gather(trees[:min(most, len(trees))], cacheBytes/maskBytes)
		s := stage{work: firstSplit + len(splits)}
		p.addBatches(&s, trees[:n], p.addInputs(&s, splits))
		switch {
		case s.masks <= maskLimit:
			p.stages, trees = append(p.stages, s), trees[n:]
			p.masks = max(p.masks, s.masks)
			p.columns = max(p.columns, 4*min(len(s.quads), passQuads))
			p.pieces += 2 * (len(s.inputs) + n)
		case n == 1:
			return nil, false
		default:
			most = n / 2
		}
	}
	return p, true
}

func tooLarge(t treeform.Tree) bool {
	edges := 0
	for i := range t.Nodes {
		edges += len(t.Nodes[i].Edges)
	}
	return len(t.Nodes) >= 2<<leafBits || edges >= maskLimit
}

// A splitName is equal for splits that send the same rows right.
type splitName struct {
	feature int32
	edges   string
}

func nameOf(n *treeform.Node) splitName {
	return splitName{n.Feature, unsafe.String((*byte)(unsafe.Pointer(&n.Edges[0])), 4*len(n.Edges))}
}

// gather takes trees until their distinct splits have used up a number of masks, and sorts those.
func gather(trees []treeform.Tree, masks int) (taken int, splits []*treeform.Node) {
	seen := map[splitName]bool{}
	for ; taken < len(trees) && (taken == 0 || masks > 0); taken++ {
		for i := range trees[taken].Nodes {
			if n := &trees[taken].Nodes[i]; !n.IsLeaf() && !seen[nameOf(n)] {
				seen[nameOf(n)] = true
				splits = append(splits, n)
				masks -= (len(n.Edges) + 1) / 2
			}
		}
	}
	slices.SortFunc(splits, func(a, b *treeform.Node) int {
		return cmp.Or(cmp.Compare(a.Feature, b.Feature), slices.Compare(a.Edges, b.Edges))
	})
	return taken, splits
}

// addInputs gives each split a mask, and adds the work that fills it.
func (p *Program) addInputs(s *stage, splits []*treeform.Node) map[splitName]int {
	masks := make(map[splitName]int, len(splits))
	for i, n := range splits {
		masks[nameOf(n)] = firstSplit + i
	}
	for begin, end := 0, 0; begin < len(splits); begin = end {
		feature := int(splits[begin].Feature)
		for end < len(splits) && int(splits[end].Feature) == feature {
			end++
		}
		if len(s.quads) == 0 || feature >= s.quads[len(s.quads)-1]+4 {
			s.quads = append(s.quads, max(min(feature, p.features-4), 0))
		}
		in, used := p.newInput(splits[begin:end], firstSplit+begin, s.work)
		in.column = 4*(len(s.quads)-1) + feature - s.quads[len(s.quads)-1]
		s.inputs = append(s.inputs, in)
		s.masks = max(s.masks, used)
	}
	return masks
}

func (p *Program) newInput(splits []*treeform.Node, firstMask, work int) (in input, masks int) {
	var edges []float32
	for _, n := range splits {
		edges = append(edges, n.Edges...)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	orders := p.orders(edges)
	last := orders[len(orders)-1]
	c := newCircuit(work, last.plane+last.planes())
	var passing []int
	for _, o := range orders {
		in.keys = append(in.keys, o.key)
		passing = append(passing, c.passing(o)...)
	}
	comparisons := len(c.gates)
	outputs := make([]int, len(splits))
	for i, n := range splits {
		nested := make([]int, len(n.Edges))
		for k, e := range n.Edges {
			nested[k] = passing[treeform.Passed(edges, e)]
		}
		outputs[i] = c.odd(nested)
	}
	masks = c.finish(outputs, firstMask)
	in.nested, in.others = schedule(c.gates[:comparisons]), schedule(c.gates[comparisons:])
	return in, masks
}
