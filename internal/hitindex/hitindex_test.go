package hitindex_test

import (
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
)

func TestIndex(t *testing.T) {
	for _, c := range []struct {
		ids, rising []uint64
		rows        []int32
		absent      []uint64
	}{
		{nil, []uint64{0, 1, 2}, []int32{0, 1, 2}, []uint64{3, 1 << 32}},
		{[]uint64{5, 6, 7}, []uint64{5, 6, 7}, []int32{0, 1, 2}, []uint64{0, 4, 8}},
		{[]uint64{math.MaxUint64, 2, 4}, []uint64{2, 4, math.MaxUint64}, []int32{1, 2, 0}, []uint64{1, 3, 5}},
	} {
		index := hitindex.New(&event.Hits{ID: c.ids, X: make([]float32, 3)})
		for i, want := range c.rising {
			id, row := index.At(i)
			back, ok := index.Row(want)
			if id != want || row != c.rows[i] || !ok || back != row {
				t.Errorf("%v: hit %d is id %d in row %d, and is found in row %d, %v", c.ids, i, id, row, back, ok)
			}
		}
		for _, id := range c.absent {
			if _, ok := index.Row(id); ok {
				t.Errorf("%v has hit %d", c.ids, id)
			}
		}
	}
}
