package treeform

import (
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// Ranks narrow rows of float64 without loss: a value becomes the number of its feature's edges
// that it passes.
type Ranks []featureEdges

type featureEdges struct {
	feature int32
	edges   []float64
}

// NewRanked returns the form of f that takes ranks.
func NewRanked(f *forest.Forest) (*Form, Ranks) {
	edges := map[int32][]float64{}
	var some []float64
	for _, t := range f.Trees {
		for i := range t.Nodes {
			if n := &t.Nodes[i]; n.Kind != forest.Leaf {
				some = appendEdges(some[:0], f.Library, n)
				edges[n.Feature] = append(edges[n.Feature], some...)
			}
		}
	}
	var ranks Ranks
	for feature, list := range edges {
		slices.Sort(list)
		edges[feature] = slices.Compact(list)
		ranks = append(ranks, featureEdges{feature, edges[feature]})
	}
	slices.SortFunc(ranks, func(a, b featureEdges) int { return int(a.feature - b.feature) })
	return restate(f, func(feature int32, edge float64) float32 {
		return math.Nextafter32(rank(Passed(edges[feature], edge)+1), 0)
	}), ranks
}

// rank keeps numbers apart beyond 2^24, where float32 no longer holds every whole one.
func rank(passed int) float32 {
	const whole = 1 << 24
	if passed > whole {
		return math.Float32frombits(math.Float32bits(whole) + uint32(passed-whole))
	}
	return float32(passed)
}

// Narrow sets the features of dst that the forest uses to the ranks of those in rows.
func (r Ranks) Narrow(dst []float32, rows []float64, features int) {
	for ; len(rows) > 0; dst, rows = dst[features:], rows[features:] {
		for _, f := range r {
			dst[f.feature] = rank(Passed(f.edges, rows[f.feature]))
		}
	}
}
