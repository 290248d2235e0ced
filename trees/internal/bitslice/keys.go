package bitslice

import (
	"math"
	"math/bits"
	"slices"
)

// A key counts, for each row, something that rises with one feature: either the edges that it passes,
// of up to 255, or its whole part.
type key struct {
	bits  int
	plane int // of its lowest bit, among the feature's planes

	span   span    // if there is no heap
	heap   *heap   // to search
	groups *groups // if the heap is searched to four levels only
}

// An order is a key, and the least value of it that passes each of the edges that it serves.
type order struct {
	key
	least []int
}

const (
	searchEdges = 255
	// fewEdges are searched as quickly as a whole part is taken, and need fewer planes.
	fewEdges = 15
)

var infinity = float32(math.Inf(1))

// orders returns the keys that serve a feature's edges, which rise, one after another.
func (s *steps) orders(edges []float32) []order {
	if len(edges) > fewEdges {
		if o, ok := wholeOrder(edges); ok {
			return []order{o}
		}
	}
	var all []order
	for some := range slices.Chunk(edges, searchEdges) {
		o := s.searchOrder(some)
		o.plane = 8 * len(all)
		all = append(all, o)
	}
	return all
}

// wholeOrder serves edges that each lie just below a whole number, as XGBoost's do for counts. Passing
// one then depends on a value's whole part alone.
func wholeOrder(edges []float32) (o order, ok bool) {
	const exact = 1 << 23
	o.span.low = math.Nextafter32(edges[0], infinity) - 1
	for _, e := range edges {
		if e == infinity {
			o.span.nan++
		} else {
			first := math.Nextafter32(e, infinity)
			if x := float64(first); x != math.Floor(x) || math.Abs(x) > exact {
				return o, false
			}
			o.span.high, o.span.nan = first, first
		}
		o.least = append(o.least, int(o.span.nan-o.span.low))
	}
	o.bits = bits.Len(uint(o.least[len(edges)-1]))
	return o, o.bits <= 16
}

func (s *steps) searchOrder(edges []float32) order {
	o := order{key: key{bits: bits.Len(uint(len(edges))), heap: new(heap)}}
	for o.bits < 8 && s.search[o.bits] == nil {
		o.bits++
	}
	edge := func(i int) float32 {
		if i < len(edges) {
			return edges[i]
		}
		return infinity
	}
	for q := 1; q < 1<<o.bits; q++ {
		level := bits.Len(uint(q)) - 1
		o.heap[q] = edge((2*(q-1<<level)+1)<<(o.bits-1-level) - 1)
	}
	if s.search[o.bits] == nil {
		o.groups = new(groups)
		for g := range o.groups {
			for i := range 15 {
				o.groups[g][i] = edge(16*g + i)
			}
			o.groups[g][15] = float32(math.NaN())
		}
	}
	for i := range edges {
		o.least = append(o.least, i+1)
	}
	return o
}

// planes is the number of masks that the key is written to.
func (k *key) planes() int {
	if k.heap == nil {
		return 16
	}
	return 8
}
