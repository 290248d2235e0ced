// Package treeform restates a forest in one form that has no trace of its library's rules.
//
// A value passes an edge e if it is not less than or equal to e. So NaN passes every edge, and
// nothing else passes +Inf. A split sends a row right if its feature passes an odd number of the
// split's edges. Thresholds, missing values and sets of categories are all such lists, and lose
// nothing by it.
package treeform

import (
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// A Form is a forest for rows of float32.
type Form struct {
	Features int
	Base     []float64
	Double   bool // whether leaves are added in float64
	Trees    []Tree
}

// A Tree adds to one output. Its root is Nodes[0], and a child comes after its parent.
type Tree struct {
	Output int
	Nodes  []Node
}

// A Node is a split if it has edges, and otherwise a leaf.
type Node struct {
	Edges       []float32 // rising
	Feature     int32
	Left, Right int32
	Cover       float32
	Value       float64
}

// IsLeaf says whether the node has a Value.
func (n *Node) IsLeaf() bool { return len(n.Edges) == 0 }

// Passed is the number of edges, which rise, that x passes.
func Passed[T float32 | float64](edges []T, x T) int {
	low := 0
	for n := len(edges); n > 0; n /= 2 {
		low += (n - n/2) & -Bit(!(x <= edges[low+n/2])) //nolint:staticcheck // NaN must pass
	}
	return low
}

// Bit is 1 for true. The compiler needs no branch for it.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// New returns the form of f.
func New(f *forest.Forest) *Form {
	return restate(f, func(_ int32, edge float64) float32 {
		e := float32(edge)
		if float64(e) > edge {
			e = math.Nextafter32(e, float32(math.Inf(-1)))
		}
		return e
	})
}

// restate builds a form, in which narrow gives each edge its float32.
func restate(f *forest.Forest, narrow func(feature int32, edge float64) float32) *Form {
	form := &Form{Features: f.Features, Base: f.Base, Double: f.Library == forest.LightGBM, Trees: make([]Tree, len(f.Trees))}
	var wide []float64
	for i, t := range f.Trees {
		nodes := make([]Node, 1, len(t.Nodes))
		sources := append(make([]int32, 0, len(t.Nodes)), 0)
		var all []float32
		for k := 0; k < len(nodes); {
			from := &t.Nodes[sources[k]]
			if from.Kind == forest.Leaf {
				nodes[k] = Node{Value: from.Value, Cover: from.Cover}
				k++
				continue
			}
			left, right := from.Left, from.Right
			if !f.Library.GoesLeft(from, math.Inf(-1)) {
				left, right = right, left
			}
			first := len(all)
			wide = appendEdges(wide[:0], f.Library, from)
			for _, edge := range wide {
				// No float32 lies between two edges that narrow to the same one.
				if e := narrow(from.Feature, edge); len(all) > first && all[len(all)-1] == e {
					all = all[:len(all)-1]
				} else {
					all = append(all, e)
				}
			}
			if len(all) == first {
				sources[k] = left
				continue
			}
			n := int32(len(nodes))
			nodes[k] = Node{Edges: slices.Clip(all[first:]), Feature: from.Feature, Left: n, Right: n + 1, Cover: from.Cover}
			nodes, sources = append(nodes, Node{}, Node{}), append(sources, left, right)
			k++
		}
		form.Trees[i] = Tree{t.Output, nodes}
	}
	return form
}

// appendEdges lists the places where a split might change its mind, and keeps those where it does.
// dst is empty.
func appendEdges(dst []float64, library forest.Library, n *forest.Node) []float64 {
	below := func(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }
	switch {
	case n.Kind == forest.Categorical:
		dst = append(dst, -1)
		for _, c := range n.Categories {
			dst = append(dst, below(float64(c)), below(float64(c)+1))
		}
	case library == forest.XGBoost:
		dst = append(dst, below(n.Value))
	default:
		dst = append(dst, below(-forest.ZeroLimit), forest.ZeroLimit, n.Value)
	}
	dst = append(dst, math.Inf(1))
	slices.Sort(dst)
	places := slices.Compact(dst)

	edges := places[:0]
	left := library.GoesLeft(n, places[0])
	for i, place := range places {
		next := math.NaN()
		if i+1 < len(places) {
			next = places[i+1]
		}
		if library.GoesLeft(n, next) != left {
			edges, left = append(edges, place), !left
		}
	}
	return edges
}
