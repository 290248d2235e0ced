package forest

import (
	"math"
	"slices"
)

const (
	// ZeroLimit is the greatest magnitude that LightGBM reads as 0.
	ZeroLimit = float64(float32(1e-35))
	// CategoryLimit is the least number that XGBoost does not take for a category.
	CategoryLimit = 1 << 24
)

// GoesLeft says where a split sends the value x. For XGBoost, x is a float32.
func (l Library) GoesLeft(n *Node, x float64) bool {
	if l == XGBoost {
		switch {
		case math.IsNaN(x):
			return n.DefaultLeft
		case n.Kind == Categorical:
			return x < 0 || x >= CategoryLimit || !n.lists(x)
		}
		return x < n.Value
	}

	if n.Kind == Categorical {
		return x > -1 && x < 1<<31 && n.lists(x)
	}
	if math.Abs(x) <= ZeroLimit || math.IsNaN(x) && n.Missing != MissingNaN {
		x = 0
	}
	if math.IsNaN(x) || x == 0 && n.Missing == MissingZero {
		return n.DefaultLeft
	}
	return x <= n.Value
}

func (n *Node) lists(x float64) bool {
	_, found := slices.BinarySearch(n.Categories, int32(x))
	return found
}

// Round gives x in the library's precision.
func (l Library) Round(x float64) float64 {
	if l == XGBoost {
		return float64(float32(x))
	}
	return x
}

// Descend returns the place of the leaf that a row reaches in a tree, and the splits on its way.
func Descend[T float32 | float64](l Library, nodes []Node, row []T) (at int32, splits int) {
	for n := &nodes[0]; n.Kind != Leaf; n, splits = &nodes[at], splits+1 {
		if at = n.Right; l.GoesLeft(n, l.Round(float64(row[n.Feature]))) {
			at = n.Left
		}
	}
	return at, splits
}

// Walk sets raw to the margins of one row.
func (f *Forest) Walk(row, raw []float64) {
	copy(raw, f.Base)
	for _, t := range f.Trees {
		leaf, _ := Descend(f.Library, t.Nodes, row)
		// Rounding a sum of two float32 twice, through float64, gives what rounding it once does.
		raw[t.Output] = f.Library.Round(raw[t.Output] + t.Nodes[leaf].Value)
	}
}
