package boost

import (
	"math"
	"unsafe"

	"github.com/sagitta-hep/sagitta/internal/treeform"
)

// abreast is how many trees a row walks at once. A step waits some 20 cycles for its loads, and
// takes no branch, so the steps of several trees overlap.
const abreast = 8

// paths is the layout for single rows. A split's children are adjacent, and after them come those of
// the child that more training rows took. So the common paths share their cache lines.
type paths struct {
	features int
	base     []float64
	double   bool
	steps    []step
	leaves   []float64
	lists    [][]float32 // the edges of splits that no single comparison can make
	roots    [][abreast]uint32
	outputs  []int32
}

// A step leads to next, or to the step after that if the feature, with sign flipped, exceeds edge.
// A leaf leads to itself.
type step struct {
	edge float32
	// sign is a leaf's place among the leaves, and a listed split's among the lists.
	sign    uint32
	feature int32 // complemented if the split is listed
	next    uint32
}

// placeByCover returns the place of each node, with the root at first and siblings adjacent. swapped
// says which splits have their right child first.
func placeByCover(nodes []treeform.Node, first int, swapped func(*treeform.Node) bool) []int {
	places := make([]int, len(nodes))
	places[0] = first
	free := first + 1
	for pending := []int32{0}; len(pending) > 0; {
		n := &nodes[pending[len(pending)-1]]
		pending = pending[:len(pending)-1]
		if n.IsLeaf() {
			continue
		}
		swap := treeform.Bit(swapped(n))
		places[n.Left], places[n.Right] = free+swap, free+1-swap
		free += 2
		if nodes[n.Left].Cover >= nodes[n.Right].Cover {
			pending = append(pending, n.Right, n.Left)
		} else {
			pending = append(pending, n.Left, n.Right)
		}
	}
	return places
}

// nanGoesRight says whether a split is a threshold that sends NaN right, which a step makes by
// asking whether the value goes left.
func nanGoesRight(n *treeform.Node) bool {
	return len(n.Edges) == 1 && !math.IsInf(float64(n.Edges[0]), 1)
}

func newPaths(f *treeform.Form) *paths {
	infinity := float32(math.Inf(1))
	// Step 0 is a leaf that fills the last group of trees.
	p := &paths{features: f.Features, base: f.Base, double: f.Double, steps: []step{{edge: infinity}}}
	for i, t := range f.Trees {
		if i%abreast == 0 {
			p.roots = append(p.roots, [abreast]uint32{})
		}
		p.roots[i/abreast][i%abreast] = uint32(len(p.steps))
		p.outputs = append(p.outputs, int32(t.Output))
		places := placeByCover(t.Nodes, len(p.steps), nanGoesRight)
		p.steps = append(p.steps, make([]step, len(t.Nodes))...)
		for k := range t.Nodes {
			n, s := &t.Nodes[k], &p.steps[places[k]]
			*s = step{feature: n.Feature, next: uint32(min(places[n.Left], places[n.Right]))}
			switch {
			case n.IsLeaf():
				*s = step{edge: infinity, sign: uint32(len(p.leaves)), next: uint32(places[k])}
				p.leaves = append(p.leaves, n.Value)
			case nanGoesRight(n):
				s.edge, s.sign = -math.Nextafter32(n.Edges[0], infinity), 1<<31
			case len(n.Edges) == 2 && n.Edges[1] == infinity:
				s.edge = n.Edges[0]
			default:
				s.feature, s.sign = ^n.Feature, uint32(len(p.lists))
				p.lists = append(p.lists, n.Edges)
			}
		}
	}
	return p
}

func (p *paths) sums(row []float32, raw []float64) {
	row = row[:p.features]
	copy(raw, p.base)
	for group, at := range p.roots {
		if p.lists == nil {
			walkPlain(&at, &p.steps[0], &row[0])
		} else {
			p.walkListed(&at, row)
		}
		for k, output := range p.outputs[group*abreast : min(group*abreast+abreast, len(p.outputs))] {
			if leaf := p.leaves[p.steps[at[k]].sign]; p.double {
				raw[output] += leaf
			} else {
				raw[output] = float64(float32(raw[output]) + float32(leaf))
			}
		}
	}
}

func (s *step) take(bits uint32) uint32 {
	return s.next + uint32(treeform.Bit(math.Float32frombits(bits^s.sign) > s.edge))
}

// walkPlain moves to the leaves, where no split is listed. Bounds checks would add a third to its time.
func walkPlain(at *[abreast]uint32, steps *step, row *float32) {
	take := func(i uint32) uint32 {
		s := (*step)(unsafe.Add(unsafe.Pointer(steps), uintptr(i)*unsafe.Sizeof(*steps)))
		return s.take(*(*uint32)(unsafe.Add(unsafe.Pointer(row), 4*int(s.feature))))
	}
	a, b, c, d, e, f, g, h := at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]
	// Every step but a leaf's leads to a later one.
	for before := uint32(0); before != a+b+c+d+e+f+g+h; {
		before = a + b + c + d + e + f + g + h
		a, b, c, d, e, f, g, h = take(a), take(b), take(c), take(d), take(e), take(f), take(g), take(h)
	}
	*at = [...]uint32{a, b, c, d, e, f, g, h}
}

func (p *paths) walkListed(at *[abreast]uint32, row []float32) {
	for moved := uint32(1); moved != 0; {
		moved = 0
		for k, i := range at {
			if s := &p.steps[i]; s.feature >= 0 {
				at[k] = s.take(math.Float32bits(row[s.feature]))
			} else {
				at[k] = s.next + uint32(treeform.Passed(p.lists[s.sign], row[^s.feature])%2)
			}
			moved |= at[k] ^ i
		}
	}
}
