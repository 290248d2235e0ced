package columnar

import (
	"math"
	"testing"
)

func TestHalfFloatsAtTheirEdges(t *testing.T) {
	for bits, want := range map[uint64]float64{
		0x0001: 0x1p-24, 0x03ff: 0x1p-14 - 0x1p-24, 0x0400: 0x1p-14, 0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 0xfc00: math.Inf(-1),
	} {
		if got := half(uint16(bits)); got != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
	if got := half(uint16(0x7e00)); !math.IsNaN(got) {
		t.Errorf("got %v for NaN", got)
	}
}
