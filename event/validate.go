package event

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Validate reports the first reason why the hits cannot be used: columns of unequal length, a
// coordinate that is not finite, or a repeated id. It allocates nothing if the ids rise.
func (h *Hits) Validate() error {
	if h == nil {
		return errors.New("event: hits are nil")
	}
	n := h.Len()
	if n > math.MaxInt32 {
		return fmt.Errorf("event: %d hits are more than an int32 row number can count", n)
	}
	for _, c := range [...]struct {
		name     string
		len      int
		optional bool
	}{
		{"Y", len(h.Y), false},
		{"Z", len(h.Z), false},
		{"ID", len(h.ID), true},
		{"Volume", len(h.Volume), true},
		{"Layer", len(h.Layer), true},
	} {
		if c.len != n && (c.len != 0 || !c.optional) {
			return fmt.Errorf("event: hit column %s has %d rows, but X has %d", c.name, c.len, n)
		}
	}
	for i, x := range h.X {
		y, z := h.Y[i], h.Z[i]
		// Zero times anything finite is zero; times an infinity or NaN it is NaN.
		if x*0+y*0+z*0 != 0 {
			return fmt.Errorf("event: the hit in row %d is at (%g, %g, %g), which is not finite", i, x, y, z)
		}
	}
	return h.validateIDs()
}

func (h *Hits) validateIDs() error {
	rising := true
	for i := 1; i < len(h.ID) && rising; i++ {
		rising = h.ID[i-1] < h.ID[i]
	}
	if rising {
		return nil
	}
	rows := make([]int32, len(h.ID))
	for i := range rows {
		rows[i] = int32(i)
	}
	slices.SortFunc(rows, func(a, b int32) int {
		return cmp.Or(cmp.Compare(h.ID[a], h.ID[b]), cmp.Compare(a, b))
	})
	for i := 1; i < len(rows); i++ {
		if a, b := rows[i-1], rows[i]; h.ID[a] == h.ID[b] {
			return fmt.Errorf("event: hit id %d is in rows %d and %d", h.ID[a], a, b)
		}
	}
	return nil
}
