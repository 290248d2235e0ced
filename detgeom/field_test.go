package detgeom_test

import (
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
)

func TestUniformField(t *testing.T) {
	f := detgeom.Field{Bz: -3}
	if bz, br := f.At(100, -200); bz != -3 || br != 0 {
		t.Errorf("got %v, %v", bz, br)
	}
}

func TestMapIsLinearInsideAndConstantBeyond(t *testing.T) {
	f := fixture().Field
	for _, c := range []struct{ r, z, want float64 }{
		{0, 0, 2}, {500, 400, 1.9}, {250, 200, 1.95}, {250, -700, 1.475}, {900, 0, 2.1}, {0, 5000, 1}, {900, -5000, 1.2},
	} {
		if bz, _ := f.At(c.r, c.z); !(math.Abs(bz-c.want) < 1e-12) {
			t.Errorf("Bz(%v, %v) = %v, want %v", c.r, c.z, bz, c.want)
		}
	}
	for _, at := range [][2]float64{{0, 300}, {100, 0}, {100, 1001}} {
		if _, br := f.At(at[0], at[1]); !(math.Abs(br) < 1e-12) {
			t.Errorf("Br%v = %v, want 0", at, br)
		}
	}
}

// By Gauss's law, what enters a closed can through one end leaves through the other or the wall.
func TestFieldHasNoSources(t *testing.T) {
	integrate := func(from, to float64, f func(float64) float64) (sum float64) {
		const n = 5000
		for i := range n {
			sum += f(from+(to-from)*(float64(i)+0.5)/n) * (to - from) / n
		}
		return sum
	}
	for _, c := range []struct {
		field       detgeom.Field
		r, from, to float64
	}{
		{fixture().Field, 300, 200, 900},
		{fixture().Field, 800, -1000, 200},
		{detgeom.TrackML().Field, 950, 0, 2900},
	} {
		end := func(z float64) float64 {
			return integrate(0, c.r, func(r float64) float64 { bz, _ := c.field.At(r, z); return bz * r })
		}
		wall := integrate(c.from, c.to, func(z float64) float64 { _, br := c.field.At(c.r, z); return br * c.r })
		if lost := end(c.from) - end(c.to); !(math.Abs(wall/lost-1) < 1e-5) {
			t.Errorf("r = %v: the ends differ by %v, but %v leaves through the wall", c.r, lost, wall)
		}
	}
}

func TestRadialFieldIsContinuousAtNodes(t *testing.T) {
	f := fixture().Field
	_, below := f.At(300, 400-1e-6)
	_, above := f.At(300, 400+1e-6)
	if !(below > 0 && math.Abs(above-below) < 1e-8) {
		t.Errorf("Br goes from %v to %v", below, above)
	}
}
