package boost

import (
	"math"

	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

// nodes is the layout for devices, where a thread walks all the trees of one output for one row.
// Values are compared as integers, so a device that flushes denormals still takes the same paths.
type nodes struct {
	Nodes []node
	Keys  []int32 // the edges of listed splits
	Roots []int32 // by output
	// Starts[o] is the first of output o's roots.
	Starts []int32
}

// A node sends a row right if its key lies above Low and not above High. If Left is negative it is
// complemented, and the split's edges are Keys[Low:High]. A leaf has a negative Feature, and the
// words of its float64 in High and Low, or of its float32 in Low.
type node struct {
	Feature, Low, High int32
	Left               int32 // the right child follows it
}

// keyOf keeps the order of numbers, takes -0 for 0, and puts NaN last.
func keyOf(x float32) int32 {
	bits := int32(kernel.Bits(x))
	size := bits & math.MaxInt32
	return kernel.Select(size > 0xff<<23, math.MaxInt32, kernel.Select(bits < 0, -size, size))
}

func newNodes(f *treeform.Form) *nodes {
	byOutput := make([][]int32, len(f.Base))
	n := new(nodes)
	for _, t := range f.Trees {
		byOutput[t.Output] = append(byOutput[t.Output], int32(len(n.Nodes)))
		places := placeByCover(t.Nodes, len(n.Nodes), func(*treeform.Node) bool { return false })
		n.Nodes = append(n.Nodes, make([]node, len(t.Nodes))...)
		for k, from := range t.Nodes {
			to := node{Feature: from.Feature, High: math.MaxInt32, Left: int32(places[from.Left])}
			switch len(from.Edges) {
			case 0:
				to = node{Feature: -1, Low: int32(math.Float32bits(float32(from.Value)))}
				if f.Double {
					high, low := kernel.Words(from.Value)
					to.High, to.Low = int32(high), int32(low)
				}
			case 1:
				to.Low = keyOf(from.Edges[0])
			case 2:
				to.Low, to.High = keyOf(from.Edges[0]), keyOf(from.Edges[1])
			default:
				to.Left, to.Low, to.High = ^to.Left, int32(len(n.Keys)), int32(len(n.Keys)+len(from.Edges))
				for _, e := range from.Edges {
					n.Keys = append(n.Keys, keyOf(e))
				}
			}
			n.Nodes[places[k]] = to
		}
	}
	n.Starts = []int32{0}
	for _, roots := range byOutput {
		n.Roots = append(n.Roots, roots...)
		n.Starts = append(n.Starts, int32(len(n.Roots)))
	}
	return n
}

// walkArgs has an item for each output and row. Neighbouring items walk the same trees.
type walkArgs[T float32 | float64] struct {
	Trees          nodes
	Base           []T
	Features, Rows int32
	Values         []float32
	Sums           []T // by output, then by row
}

type (
	walkArgs32 walkArgs[float32]
	walkArgs64 walkArgs[float64]
)

// leaf returns the leaf that the row at values[row:] reaches.
func (t *nodes) leaf(root int32, values []float32, row int32) node {
	n := t.Nodes[root]
	for n.Feature >= 0 {
		key := keyOf(values[row+n.Feature])
		next := n.Left + kernel.Select[int32](key > n.Low && key <= n.High, 1, 0)
		if n.Left < 0 {
			low, high := n.Low, n.High
			for low < high {
				if middle := low + (high-low)>>1; key > t.Keys[middle] {
					low = middle + 1
				} else {
					high = middle
				}
			}
			next = ^n.Left + (low-n.Low)&1
		}
		n = t.Nodes[next]
	}
	return n
}

//sagitta:kernel
func sumLeaves32(i int32, a *walkArgs32) {
	output := i / a.Rows
	sum := a.Base[output]
	for t := a.Trees.Starts[output]; t < a.Trees.Starts[output+1]; t++ {
		sum += kernel.FromBits(uint32(a.Trees.leaf(a.Trees.Roots[t], a.Values, (i-output*a.Rows)*a.Features).Low))
	}
	a.Sums[i] = sum
}

//sagitta:kernel
func sumLeaves64(i int32, a *walkArgs64) {
	output := i / a.Rows
	sum := a.Base[output]
	for t := a.Trees.Starts[output]; t < a.Trees.Starts[output+1]; t++ {
		leaf := a.Trees.leaf(a.Trees.Roots[t], a.Values, (i-output*a.Rows)*a.Features)
		sum += kernel.FromWords(uint32(leaf.High), uint32(leaf.Low))
	}
	a.Sums[i] = sum
}
