package boost

import (
	"cmp"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

// abreast is how many trees a row walks at once. A step waits some 20 cycles for its loads and its
// comparison, and takes no branch, so the steps of several trees overlap.
const abreast = 32

// Trees deeper than evenDepth are mostly ragged, so that many are done long before the last.
const evenDepth = 12

// paths is the layout for single rows. A split's children are adjacent, and after them come those of
// the child that more training rows took. So the common paths share their cache lines.
type paths struct {
	features int
	base     []float64
	double   bool
	steps    []step
	leaves   []float64
	lists    [][]float32 // the edges of splits that no single comparison can make
	teams    []team
}

// A team is some trees of one output that are walked together.
type team struct {
	output int
	roots  []uint32
	depth  int
	listed bool // whether any split is
}

// A step leads to next if the feature times sign is at least edge, and otherwise to the step after
// that. A leaf's edge is NaN, and it leads to itself.
type step struct {
	edge float32
	// sign is the float32 1 or -1. A leaf keeps its place among the leaves in the low bits, and a
	// listed split has its place among the lists.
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

const one = 0x7f << 23

var infinity = float32(math.Inf(1))

// nanGoesLeft says whether a split is a threshold that sends NaN left.
func nanGoesLeft(n *treeform.Node) bool { return len(n.Edges) == 2 && n.Edges[1] == infinity }

func newPaths(f *treeform.Form) *paths {
	p := &paths{features: f.Features, base: f.Base, double: f.Double}
	trees := slices.Clone(f.Trees)
	slices.SortStableFunc(trees, func(a, b treeform.Tree) int { return cmp.Compare(a.Output, b.Output) })
	for _, t := range trees {
		if n := len(p.teams); n == 0 || p.teams[n-1].output != t.Output || len(p.teams[n-1].roots) == abreast {
			p.teams = append(p.teams, team{output: t.Output})
		}
		p.add(&p.teams[len(p.teams)-1], t.Nodes)
	}
	return p
}

func (p *paths) add(t *team, nodes []treeform.Node) {
	t.roots = append(t.roots, uint32(len(p.steps)))
	places, depths := placeByCover(nodes, len(p.steps), nanGoesLeft), make([]int, len(nodes))
	p.steps = append(p.steps, make([]step, len(nodes))...)
	for k := range nodes {
		n, s := &nodes[k], &p.steps[places[k]]
		if n.IsLeaf() {
			*s = step{edge: float32(math.NaN()), sign: one + uint32(len(p.leaves)), next: uint32(places[k] - 1)}
			p.leaves = append(p.leaves, n.Value)
			t.depth = max(t.depth, depths[k])
			continue
		}
		depths[n.Left], depths[n.Right] = depths[k]+1, depths[k]+1
		*s = step{feature: n.Feature, next: uint32(min(places[n.Left], places[n.Right]))}
		switch {
		case len(n.Edges) == 1:
			s.edge, s.sign = -n.Edges[0], one|1<<31
		case nanGoesLeft(n):
			s.edge, s.sign = math.Nextafter32(n.Edges[0], infinity), one
		default:
			s.feature, s.sign, t.listed = ^n.Feature, uint32(len(p.lists)), true
			p.lists = append(p.lists, n.Edges)
		}
	}
}

func (p *paths) sums(row []float32, raw []float64) {
	row = row[:p.features]
	copy(raw, p.base)
	var room [abreast]uint32
	for i := range p.teams {
		t := &p.teams[i]
		at := room[:copy(room[:], t.roots)]
		if t.listed || t.depth > evenDepth {
			p.descend(&room, len(at), row)
		} else {
			p.descendPlain(&room, len(at), row, t.depth)
		}
		if p.double {
			raw[t.output] = addLeaves(p, at, raw[t.output])
		} else {
			raw[t.output] = float64(addLeaves(p, at, float32(raw[t.output])))
		}
	}
}

func addLeaves[T float32 | float64](p *paths, at []uint32, sum T) T {
	for _, i := range at {
		sum += T(p.leaves[p.steps[i].sign-one])
	}
	return sum
}

// descend moves from each root to a leaf. A tree drops out once it is there.
func (p *paths) descend(at *[abreast]uint32, trees int, row []float32) {
	steps, walking := p.steps, allTrees
	for trees > 0 {
		still := 0
		for _, k := range walking[:trees] {
			from := at[k%abreast]
			s := &steps[from]
			var second int
			if s.feature >= 0 {
				second = treeform.Bit(!(row[s.feature]*math.Float32frombits(s.sign) >= s.edge))
			} else {
				second = treeform.Passed(p.lists[s.sign], row[^s.feature]) & 1
			}
			at[k%abreast] = s.next + uint32(second)
			walking[uint(still)%abreast] = k
			still += treeform.Bit(s.next+1 != from)
		}
		trees = still
	}
}

var allTrees = func() (all [abreast]uint8) {
	for k := range all {
		all[k] = uint8(k)
	}
	return all
}()
