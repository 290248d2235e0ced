package sim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
)

const turnPerTesla = 0.299792458e-3

// helix is the exact path in a uniform field, after a transverse arc length.
func (s shot) helix(bz, arc float64) (x, y float64) {
	phi := math.Atan2(s.momentum[1], s.momentum[0])
	if bz == 0 {
		return s.vertex[0] + arc*math.Cos(phi), s.vertex[1] + arc*math.Sin(phi)
	}
	k := -turnPerTesla * bz * float64(s.q) / math.Hypot(s.momentum[0], s.momentum[1])
	return s.vertex[0] + (math.Sin(phi+k*arc)-math.Sin(phi))/k, s.vertex[1] - (math.Cos(phi+k*arc)-math.Cos(phi))/k
}

func TestHitsLieOnTheExactHelix(t *testing.T) {
	for name, s := range map[string]shot{
		"soft":           {momentum: [3]float64{0.15, 0.1, 0.2}, q: 1},
		"across phi pi":  {momentum: [3]float64{-1, 0.05, -0.5}, q: -1},
		"off the axis":   {vertex: [3]float64{3, -4, 250}, momentum: [3]float64{-2, 1, 1}, q: 1},
		"forward":        {momentum: [3]float64{0.2, 0.3, -4}, q: -1},
		"doubly charged": {momentum: [3]float64{0, 1, 3}, q: 2},
	} {
		for _, bz := range []float64{2, -4, 0} {
			t.Run(fmt.Sprint(name, " in ", bz), func(t *testing.T) {
				det := ideal(detgeom.TrackML())
				det.Field = detgeom.Field{Bz: bz}
				hits := points(trace(t, det, s.times(1)))
				if len(hits) < 5 {
					t.Fatalf("%d hits", len(hits))
				}
				for _, h := range hits {
					x, y := s.helix(bz, (h.z-s.vertex[2])*math.Hypot(s.momentum[0], s.momentum[1])/s.momentum[2])
					near(t, "the distance from the helix", math.Hypot(h.x-x, h.y-y), 0, 1e-3)
				}
			})
		}
	}
}

func TestPositiveChargeTurnsClockwise(t *testing.T) {
	hits := points(trace(t, ideal(detgeom.Barrel12()), shot{momentum: [3]float64{1, 0, 0}, q: 1}.times(1)))
	if len(hits) != 12 {
		t.Fatalf("%d hits", len(hits))
	}
	for _, h := range hits {
		near(t, "y", h.y, -(h.x*h.x+h.y*h.y)*turnPerTesla, 1e-3)
	}
}

func TestEveryLayerOnTheWayIsHitOnce(t *testing.T) {
	reaching := func(r float64) [3]float64 { return [3]float64{r * turnPerTesla, 0, 0} } // in 2 T
	for name, c := range map[string]struct {
		shot
		want int32
	}{
		"just touches a layer":  {shot{momentum: reaching(300.01), q: 1}, 6},
		"just misses it":        {shot{momentum: reaching(299.99), q: 1}, 5},
		"leaves at the end":     {shot{momentum: [3]float64{10, 0, 46}, q: 1}, 6},
		"along the axis":        {shot{momentum: [3]float64{0, 0, 5}, q: 1}, 0},
		"neutral":               {shot{momentum: [3]float64{1, 0, 0}}, 0},
		"from outside, through": {shot{vertex: [3]float64{-900, 1, 0}, momentum: [3]float64{100, 0, 0}, q: 1}, 24},
		"circles the axis":      {shot{vertex: [3]float64{0, 75, 0}, momentum: reaching(150), q: 1}, 0},
	} {
		if got := trace(t, ideal(detgeom.Barrel12()), c.times(1)).Particles.NHits[0]; got != c.want {
			t.Errorf("%s: %d hits, want %d", name, got, c.want)
		}
	}
}

func TestCoincidentLayersAreBothCrossed(t *testing.T) {
	det := ideal(detgeom.Barrel12())
	det.Layers = append(det.Layers, detgeom.Layer{Position: 50, Min: -9, Max: 9, Material: 0.1, Passive: true})
	hits := points(trace(t, det, shot{momentum: [3]float64{50, 0, 0}, q: 1}.times(1)))
	if len(hits) != 12 {
		t.Fatalf("%d hits", len(hits))
	}
	for _, h := range hits {
		if h.layer > 1 {
			near(t, "the loss", 50-math.Hypot(h.px, h.py), 0.00364, 2e-5)
		}
	}
}

// An axially symmetric field conserves r p_phi + q flux/2pi, but only if Br is felt as well as Bz.
func TestMappedFieldConservesCanonicalAngularMomentum(t *testing.T) {
	const slope = -4e-4 // T/mm
	det := ideal(detgeom.TrackML())
	det.Field = detgeom.Field{AxisX: -150, AxisY: 80, Map: &detgeom.FieldMap{
		R: []float64{0, 1000}, Z: []float64{0, 3000}, Bz: [][]float64{{2, 2}, {2 + 3000*slope, 2 + 3000*slope}},
	}}
	canonical := func(h point) float64 {
		x, y := h.x-det.Field.AxisX, h.y-det.Field.AxisY
		return x*h.py - y*h.px + turnPerTesla*(2+slope*h.z)*(x*x+y*y)/2
	}
	hits := points(trace(t, det, shot{momentum: [3]float64{0.5, 0, 2}, q: 1}.times(1)))
	if len(hits) < 10 {
		t.Fatalf("%d hits", len(hits))
	}
	for _, h := range hits {
		near(t, "the canonical angular momentum", canonical(h), canonical(point{px: 0.5}), 1e-4)
	}
}
