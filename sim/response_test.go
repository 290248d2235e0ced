package sim_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/sim"
)

// telescope is three equal layers, 100 mm apart, without a field. A particle along (1, 0, 1) meets
// them at 45 degrees.
func telescope(l detgeom.Layer) *detgeom.Detector {
	det := &detgeom.Detector{}
	l.Max, l.SigmaRPhi, l.SigmaAlong, l.Efficiency = 1000, 0.02, 0.3, cmp.Or(l.Efficiency, 1)
	for range 3 {
		l.Position += 100
		l.LayerID++
		det.Layers = append(det.Layers, l)
	}
	return det
}

var (
	shapes   = []detgeom.Shape{detgeom.Cylinder, detgeom.Disc}
	slanting = shot{momentum: [3]float64{0.3, 0, 0.3}, q: 1}
)

// checkMaterial holds what the first layer does to a slanting particle to that of the given depth.
func checkMaterial(t *testing.T, det *detgeom.Detector, code int32, mass, depth float64) {
	t.Helper()
	particles := slanting.times(4000)
	particles.Type = slices.Repeat([]int32{code}, 4000)
	p := 0.3 * math.Sqrt2
	beta := p / math.Hypot(p, mass)
	var left, up []float64
	for _, h := range points(trace(t, det, particles)) {
		switch h.layer {
		case 1:
			near(t, "py before any material", h.py, 0, 0)
		case 2:
			after := math.Sqrt(h.px*h.px + h.py*h.py + h.pz*h.pz)
			near(t, "the loss", math.Hypot(p, mass)-math.Hypot(after, mass), 0.0364*depth/(beta*beta), 1e-6)
			left, up = append(left, h.py/after), append(up, (h.pz-h.px)/math.Sqrt2/after)
		}
	}
	theta := 0.0136 / (beta * p) * math.Sqrt(depth) * (1 + 0.038*math.Log(depth))
	spreadLike(t, "the angle to the left", left, 0, theta)
	spreadLike(t, "the angle upwards", up, 0, theta)
}

func TestMaterialScattersAndSlowsAlongThePath(t *testing.T) {
	for _, shape := range shapes {
		for code, mass := range map[int32]float64{-13: 0.105658, 211: pionMass, 321: 0.493677, 2212: 0.938272} {
			checkMaterial(t, telescope(detgeom.Layer{Shape: shape, Material: 0.02}), code, mass, 0.02*math.Sqrt2)
		}
	}
}

func TestFixedMaterialIgnoresTheAngle(t *testing.T) {
	det := telescope(detgeom.Layer{Material: 0.02, FixedMaterial: true})
	checkMaterial(t, det, 211, pionMass, 0.02)
}

func TestSlowParticleStops(t *testing.T) {
	if n := trace(t, telescope(detgeom.Layer{Material: 10}), slanting.times(1)).Hits.Len(); n != 1 {
		t.Errorf("%d hits, want only the first layer's", n)
	}
}

func TestSmearingStaysInTheSurface(t *testing.T) {
	for _, shape := range shapes {
		var rphi, along []float64
		for _, h := range points(trace(t, telescope(detgeom.Layer{Shape: shape}), slanting.times(2000))) {
			across, within := math.Hypot(h.mx, h.my)-h.x, h.mz-h.z
			if shape == detgeom.Disc {
				across, within = within, across
			}
			near(t, "the depth", across, 0, 1e-4)
			rphi, along = append(rphi, h.my), append(along, within)
		}
		spreadLike(t, "r-phi", rphi, 0, 0.02)
		spreadLike(t, "the other coordinate", along, 0, 0.3)
	}
}

func TestHolesOverlapsAndDepths(t *testing.T) {
	const n = 4000
	for _, shape := range shapes {
		det := telescope(detgeom.Layer{Shape: shape, Thickness: 6, Efficiency: 0.9, Overlap: 0.3})
		crossings := map[[2]uint64]bool{}
		var depths []float64
		for _, h := range points(trace(t, det, slanting.times(n))) {
			crossings[[2]uint64{h.particle, uint64(h.layer)}] = true
			depth := h.x - 100*float64(h.layer)
			near(t, "the depth", depth, 0, 3)
			near(t, "the distance from the path", h.z, h.x, 1e-4)
			depths = append(depths, depth)
		}
		near(t, "the efficiency", float64(len(crossings))/(3*n), 0.9, 0.01)
		near(t, "the overlap", float64(len(depths))/float64(len(crossings))-1, 0.3, 0.015)
		spreadLike(t, "the depth", depths, 0, 6/math.Sqrt(12))
	}
}

func TestNoiseIsTheGivenShareAndLiesOnLayers(t *testing.T) {
	det := detgeom.TrackML()
	for given, want := range map[float64]float64{0: 0.1, 0.5: 0.5, sim.NoNoise: 0} {
		hits := points(simulator(t, det, sim.Config{Particles: 200, EtaMax: 4, Noise: given}).Event(0))
		noise := 0
		for _, h := range hits {
			if h.particle != 0 {
				continue
			}
			noise++
			l := det.Layers[slices.IndexFunc(det.Layers, func(l detgeom.Layer) bool { return l.VolumeID == h.volume && l.LayerID == h.layer })]
			across, along := math.Hypot(h.mx, h.my), h.mz
			if l.Shape == detgeom.Disc {
				across, along = along, across
			}
			near(t, "a noise hit's depth", across, l.Position, l.Thickness/2+1e-3)
			near(t, "its place", along, (l.Min+l.Max)/2, (l.Max-l.Min)/2+1e-3)
			near(t, "its weight", h.weight, 0, 0)
		}
		near(t, "the share of noise", float64(noise)/float64(len(hits)), want, 1e-3)
	}
}

func TestWeightsFollowTheChallenge(t *testing.T) {
	det := ideal(detgeom.Barrel12())
	det.Layers = det.Layers[:9]
	particles := shot{q: 1}.times(4)
	particles.PX = []float64{0.4, 1.75, 8, 0.05} // the last reaches three layers
	byPt, byLayer := []float64{0.2, 0.6, 1, 0}, []float64{10, 8, 6, 5, 3, 3, 3, 5, 6}
	sum := 0.0
	for _, h := range points(trace(t, det, particles)) {
		near(t, "a weight", h.weight, byPt[h.particle-1]/1.8*byLayer[h.layer-1]/49, 1e-12)
		sum += h.weight
	}
	near(t, "the sum", sum, 1, 1e-12)
}
