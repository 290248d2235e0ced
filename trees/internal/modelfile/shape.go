package modelfile

import (
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// arrange returns the nodes that can be reached from node 0 of a file's n, level by level, and the
// number that each has in the file. It calls node once for each, which gives its children by the
// file's numbers, and name for a node's name in a message.
func arrange(n int, node func(int32) (forest.Node, error), name func(int32) string) ([]forest.Node, []int32, error) {
	nodes, order := make([]forest.Node, 0, n), make([]int32, 1, n)
	reached := make([]bool, n)
	reached[0] = true
	depth, levelEnd := 0, 1
	for at := 0; at < len(order); at++ {
		if at == levelEnd {
			depth, levelEnd = depth+1, len(order)
		}
		if depth > maxDepth {
			return nil, nil, fmt.Errorf("is deeper than the limit of %d levels", maxDepth)
		}
		i := order[at]
		x, err := node(i)
		if err == nil {
			err = checkValue(&x)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name(i), err)
		}
		if x.Kind != forest.Leaf {
			for _, child := range [...]int32{x.Left, x.Right} {
				if child < 0 || int(child) >= n {
					return nil, nil, fmt.Errorf("%s: its child, %s, is not in the tree", name(i), name(child))
				}
				if reached[child] {
					return nil, nil, fmt.Errorf("%s: its child, %s, is reached twice, by a cycle or from two parents", name(i), name(child))
				}
				reached[child] = true
				order = append(order, child)
			}
			x.Left, x.Right = int32(len(order)-2), int32(len(order)-1)
		}
		// A custom objective may give negative hessians, which say nothing of the rows.
		if !(x.Cover > 0 && x.Cover <= math.MaxFloat32) {
			x.Cover = 0
		}
		nodes = append(nodes, x)
	}
	return nodes, order, nil
}

func checkValue(n *forest.Node) error {
	switch {
	case n.Kind == forest.Leaf && !finite(n.Value):
		return fmt.Errorf("the leaf's value is %v", n.Value)
	case math.IsNaN(n.Value):
		return fmt.Errorf("the threshold is %v", n.Value)
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func checkFeature(feature int32, features int) error {
	if feature < 0 || int(feature) >= features {
		return fmt.Errorf("splits on feature %d, but the model has %d", feature, features)
	}
	return nil
}

// A budget counts what a forest holds, so that a short file cannot ask for much memory.
type budget int

func (b *budget) spend(n int) error {
	if n > maxNodes-int(*b) {
		return fmt.Errorf("the model has more than the limit of %d nodes and categories", maxNodes)
	}
	*b += budget(n)
	return nil
}

// A column is a list that has a value for each of something.
type column struct {
	name     string
	length   int
	optional bool
}

func checkLengths(want int, columns ...column) error {
	for _, c := range columns {
		if c.length != want && (c.length > 0 || !c.optional) {
			return fmt.Errorf("%s has %d values, want %d", c.name, c.length, want)
		}
	}
	return nil
}
