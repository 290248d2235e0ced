package bitslice

import (
	"slices"
	"unsafe"

	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

const (
	// batchEnds is how many masks the trees of a batch may fill, which is half of a first-level cache.
	batchEnds = 256

	twigLevels = 3
	twigLeaves = 1 << twigLevels
	// A twig, with its choice, costs as much as bushyLeaves leaves do with theirs.
	bushyLeaves = 3
)

// A batch makes the choices of some trees together, so that few wait for the one before.
type batch struct {
	choices []choice
	trees   []tree
}

// A tree's choices share out the rows among its ends. Those are its leaves or, if it is bushy, its twigs.
type tree struct {
	output  int
	reached int // the first of the masks of the rows that get as far as each end
	ends    int
	twigs   []twig // from right to left
	leaves  int    // in the table, where a twig has all of its own
	add     adder
	table   unsafe.Pointer
}

func (p *Program) addBatches(s *stage, trees []treeform.Tree, masks map[splitName]int) {
	var b batch
	var gates []gate
	used := 0
	finish := func() {
		b.choices = schedule(gates)
		s.batches = append(s.batches, b)
		b, gates, used = batch{}, gates[:0], 0
	}
	for _, from := range trees {
		ends, bushy := countEnds(from.Nodes)
		if used > 0 && used+ends[0] > batchEnds {
			finish()
		}
		t := tree{output: from.Output, reached: s.work + used, ends: ends[0]}
		var order []int32
		gates, order = appendCrown(gates, from.Nodes, ends, t.reached, masks)
		var leaves []float64
		for _, end := range order {
			if bushy {
				t.twigs, leaves = appendTwig(t.twigs, leaves, from.Nodes, end, masks)
			} else {
				leaves = append(leaves, from.Nodes[end].Value)
			}
		}
		if bushy {
			slices.Reverse(t.twigs)
			gates = append(gates, gate{dst: t.reached, cond: allRows, yes: allRows})
		}
		t.leaves = len(leaves)
		t.add, t.table = p.leafTable(leaves, p.double)
		b.trees = append(b.trees, t)
		used += t.ends
		s.masks = max(s.masks, s.work+used)
	}
	finish()
}

// countEnds returns the number of ends from each node down, and whether they are twigs.
func countEnds(nodes []treeform.Node) (ends []int, bushy bool) {
	leaves, twigs, heights := make([]int, len(nodes)), make([]int, len(nodes)), make([]int, len(nodes))
	for i, n := range slices.Backward(nodes) {
		if leaves[i], twigs[i] = 1, 1; n.IsLeaf() {
			continue
		}
		leaves[i], heights[i] = leaves[n.Left]+leaves[n.Right], max(heights[n.Left], heights[n.Right])+1
		if heights[i] > twigLevels {
			twigs[i] = twigs[n.Left] + twigs[n.Right]
		}
	}
	if leaves[0] >= bushyLeaves*twigs[0] && twigLeaves*twigs[0] <= 1<<leafBits {
		return twigs, true
	}
	return leaves, false
}

// appendCrown adds a gate for each split above the ends, and returns the ends' nodes from the left.
func appendCrown(gates []gate, nodes []treeform.Node, ends []int, reached int, masks map[splitName]int) ([]gate, []int32) {
	// A node's ends start at first. The masks from and beyond hold the rows that get as far as those,
	// and the rows that get past them.
	type place struct {
		node                       int32
		first, from, beyond, depth int
	}
	order := make([]int32, ends[0])
	for pending := []place{{from: allRows, beyond: noRows}}; len(pending) > 0; pending = pending[1:] {
		at := pending[0]
		if ends[at.node] == 1 {
			order[at.first] = at.node
			continue
		}
		n := &nodes[at.node]
		middle := at.first + ends[n.Left]
		gates = append(gates, gate{reached + middle, masks[nameOf(n)], at.from, at.beyond, at.depth})
		pending = append(pending,
			place{n.Left, at.first, at.from, reached + middle, at.depth + 1},
			place{n.Right, middle, reached + middle, at.beyond, at.depth + 1})
	}
	return gates, order
}

// appendTwig fills out a subtree to whole levels. A leaf above the last acts as a split that sends no row right.
func appendTwig(twigs []twig, leaves []float64, nodes []treeform.Node, root int32, masks map[splitName]int) ([]twig, []float64) {
	var t twig
	places := [2*twigLeaves - 1]int32{root}
	for i := range twigLeaves - 1 {
		places[2*i+1], places[2*i+2] = places[i], places[i]
		if n := &nodes[places[i]]; !n.IsLeaf() {
			t[i], places[2*i+1], places[2*i+2] = uint16(masks[nameOf(n)]), n.Left, n.Right
		}
	}
	for _, leaf := range places[twigLeaves-1:] {
		leaves = append(leaves, nodes[leaf].Value)
	}
	return append(twigs, t), leaves
}
