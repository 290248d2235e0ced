package ttree

import (
	"math"
	"testing"
)

func TestTheRangeInAComment(t *testing.T) {
	type packing struct {
		low, high float64
		bits      int
	}
	for comment, want := range map[string]packing{
		"no range":                  {0, 0, 32},
		"[n] a counter alone":       {0, 0, 32},
		"[0,0,8]":                   {0, 0, 8},
		"[n][-1e3, 2.5f] in mm":     {-1000, 2.5, 32},
		"[-Pi/2, pi/4, 10] angle":   {-math.Pi / 2, math.Pi / 4, 10},
		"x[3]/d[-pi,twopi,40]":      {-math.Pi, 2 * math.Pi, 32},
		"[0.,.5,12] then [1,2,3] x": {0, 0.5, 12},
	} {
		if low, high, bits := rangeIn(comment); (packing{low, high, bits}) != want {
			t.Errorf("%q: got %v, %v, %d", comment, low, high, bits)
		}
	}
}
