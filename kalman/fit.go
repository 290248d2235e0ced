package kalman

import (
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A Fit is a track's perigee parameters.
type Fit struct {
	First                   int32 // of its hits, in [Fitter.Rows]
	Failed                  int32 // 1 if so, and then the rest is 0
	D0, Z0, Phi, Eta, InvPt float32
	Chi2                    float32
	Cov                     [params * (params + 1) / 2]float32 // the lower triangle, by rows
}

// The first hit of a track that seems to start inside the detector is a stray if it lies beyond
// strayChi2 from where the others point.
const strayChi2, leastToSpareOne = 25, 6

// fitTracks filters each track from its last hit to the beam line.
//
//sagitta:kernel
func fitTracks(i int32, a *fitArgs) {
	first, next := a.Firsts[i], int32(len(a.Order))-1
	if i+1 < a.Tally[0] {
		next = a.Firsts[i+1] - 1
	}
	s := a.guess(first, next)
	invP2 := fmath.Square(s.InvPt) / (1 + fmath.Square(s.Helix.Cot))
	hit, on := a.stop(next, first)
	// The next hit is fetched a step early, so that the filter never waits for it.
	coming, comingOn := a.stop(next-1, first)
	last, hits := on, next-first+1
	var chi2 float32
	for k := int32(len(a.Detector.Layers)) - 1; k >= 0; k-- {
		if k > last {
			continue
		}
		l := &a.Detector.Layers[k]
		// A track may graze a layer without reaching its nominal surface, so the step is to the hit.
		at := hit
		if on != k {
			if s.Helix.Misses(l, -1) {
				continue
			}
			trial, inside, _ := s.Helix.Meets(l, -1)
			if !(inside > 0) {
				continue
			}
			there := s.Helix.After(trial)
			at = geometry.Point{X: there.X, Y: there.Y}
		}
		s.moveNearest(&a.Detector.Field, at.X, at.Y)
		c := s.Helix.Cross(l)
		theta2 := scatterOf(&c, invP2)
		s.traverse(theta2, -c.Material)
		for on == k {
			n := s.compare(l, &c, hit, theta2)
			// A stray first hit would decide the perigee almost alone. It only adds to chi2.
			if next > first || k == a.Detector.Innermost || n.Chi2 < strayChi2 || hits < leastToSpareOne {
				s.update(&n)
			}
			chi2 += n.Chi2
			next--
			hit, on = coming, comingOn
			coming, comingOn = a.stop(next-1, first)
		}
	}
	fit := s.perigee(&a.Detector, chi2)
	fit.First = first
	a.Fits[i] = fit
}

// A stop is a track's hit, with its layer.
type stop struct {
	At    geometry.Point
	Layer int32
}

// stop returns the hit at a place in the order, and its layer: -1 if it is before the track's first.
func (a *fitArgs) stop(place, first int32) (geometry.Point, int32) {
	s := a.Stops[kernel.Max(place, first)]
	return s.At, kernel.Select(place >= first, s.Layer, -1)
}

func (s *state) moveNearest(f *geometry.Field, x, y float32) {
	leg := s.plan(f, s.Helix.Nearest(x, y))
	s.move(f, &leg, leg.Mean.Nearest(x, y))
}

// guess starts a track at its last hit, with the finder's momentum.
func (a *fitArgs) guess(first, last int32) state {
	layer := a.Stops[last].Layer
	before := last - 1
	for before > first && a.Stops[before].Layer == layer {
		before--
	}
	m := a.Momenta[a.Order[last]]
	m.Variance = loose * (m.Variance + fmath.Square(0.02*m.InvP)) // energy is lost on the way
	at, other := a.Stops[last].At, a.Stops[before]
	chord := geometry.Between(other.At, at)
	return start(&a.Detector.Field, &a.Detector.Layers[layer], &a.Detector.Layers[other.Layer], at, &chord, geometry.Head, m, loose)
}

// perigee takes the state to the beam line.
func (s *state) perigee(det *geometry.View, chi2 float32) Fit {
	s.moveNearest(&det.Field, det.Beam.X, det.Beam.Y)
	h := &s.Helix
	_, beamLeft := h.Local(det.Beam.X, det.Beam.Y)
	fit := Fit{D0: -beamLeft, Z0: h.Z, Phi: fmath.Atan2(h.DY, h.DX), Eta: fmath.Asinh(h.Cot), InvPt: s.InvPt, Chi2: chi2}
	scale := [params]float32{1, 1, 1, 1 / kernel.Sqrt(1+h.Cot*h.Cot), 1}
	size := kernel.Abs(fit.D0) + kernel.Abs(fit.Z0) + kernel.Abs(fit.Phi) + kernel.Abs(fit.Eta) + kernel.Abs(fit.InvPt) + chi2
	sound := chi2 >= 0
	for i := range params {
		for j := range params {
			if j <= i {
				fit.Cov[i*(i+1)/2+j] = s.Cov[i][j] * scale[i] * scale[j]
				size += kernel.Abs(s.Cov[i][j])
				sound = sound && (j == i || s.Cov[i][j]*s.Cov[i][j] <= s.Cov[i][i]*s.Cov[j][j] || i == pInvPt && det.Field.NominalInvPt != 0)
			}
		}
		sound = sound && (s.Cov[i][i] > 0 || i == pInvPt && det.Field.NominalInvPt != 0)
	}
	if !(sound && size < 1e30 && fit.InvPt != 0) {
		return Fit{Failed: 1}
	}
	return fit
}
