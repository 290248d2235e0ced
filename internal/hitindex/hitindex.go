// Package hitindex translates between the ids of hits, which files use, and their rows.
package hitindex

import (
	"cmp"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
)

// An Index orders an event's hits by id.
type Index struct {
	n    int
	ids  []uint64 // rising; empty where a hit's id is its row
	rows []int32  // of those ids; nil where the hits are in that order already
}

// New indexes hits whose ids are unique.
func New(h *event.Hits) Index {
	x := Index{n: h.Len(), ids: h.ID}
	if slices.IsSorted(h.ID) {
		return x
	}
	x.rows = make([]int32, len(h.ID))
	for i := range x.rows {
		x.rows[i] = int32(i)
	}
	slices.SortFunc(x.rows, func(a, b int32) int { return cmp.Compare(h.ID[a], h.ID[b]) })
	x.ids = make([]uint64, len(h.ID))
	for i, row := range x.rows {
		x.ids[i] = h.ID[row]
	}
	return x
}

// At returns the id and row of the hit that is i-th by rising id.
func (x *Index) At(i int) (id uint64, row int32) {
	switch {
	case len(x.ids) == 0:
		return uint64(i), int32(i)
	case x.rows == nil:
		return x.ids[i], int32(i)
	}
	return x.ids[i], x.rows[i]
}

// Row returns the row of the hit with an id, if there is one.
func (x *Index) Row(id uint64) (row int32, ok bool) {
	if len(x.ids) == 0 {
		return int32(id), id < uint64(x.n)
	}
	// Ids are most often consecutive.
	i := id - x.ids[0]
	if i >= uint64(len(x.ids)) || x.ids[i] != id {
		at, found := slices.BinarySearch(x.ids, id)
		if !found {
			return 0, false
		}
		i = uint64(at)
	}
	_, row = x.At(int(i))
	return row, true
}
