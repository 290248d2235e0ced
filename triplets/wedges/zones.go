package wedges

import (
	"math"

	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// zonesPerLayer divides a layer along its extent, because its neighbours differ towards its ends.
const zonesPerLayer = 16

// A zone is what the detector's description says about the points that are nearest to a piece of
// one layer. Radii are given as ratios to the point's own.
type zone struct {
	Layer geometry.Layer
	// Inward and Outward bound the radii of a track's previous and next point.
	Inward, Outward float32
	// Near bounds the relative difference in radius of two points that one crossing leaves.
	Near float32
	// Step is the typical ratio of the next point's radius.
	Step float32
	// Upstream is the scattering of all material up to here, as the variance of a kink here that
	// would move the track as far at the beam line. Kink is that of the layer and the bare
	// material around it. Both are for one depth, at 1 GeV.
	Upstream, Kink float32
	// NextRPhi and NextAlong are the largest variances of the next point.
	NextRPhi, NextAlong float32
}

// zoneOf returns the zone of a coordinate along the kth layer.
func zoneOf(k int32, l *geometry.Layer, along float32) int32 {
	return k*zonesPerLayer + kernel.Int(fmath.Clamp((along-l.Min)/(l.Max-l.Min)*zonesPerLayer, 0, zonesPerLayer-1))
}

// A survey sums up the rays that cross a zone.
type survey struct {
	inward, outward     float64 // as ratios above 1, or 0 where no ray has such a point
	nextRPhi, nextAlong float32
	upstream, kink      float64
	steps               float64
	rays, onward        int
}

func (s *survey) merge(o survey) {
	s.inward, s.outward = max(s.inward, o.inward), max(s.outward, o.outward)
	s.nextRPhi, s.nextAlong = max(s.nextRPhi, o.nextRPhi), max(s.nextAlong, o.nextAlong)
	s.upstream, s.kink, s.steps = s.upstream+o.upstream, s.kink+o.kink, s.steps+o.steps
	s.rays, s.onward = s.rays+o.rays, s.onward+o.onward
}

// surveyStop describes the ith of a ray's sensitive stops.
func surveyStop(g *geometry.Geometry, ray *geometry.Ray, stops []geometry.Stop, i int) survey {
	s, here := survey{rays: 1}, stops[i]
	before, after := here.R, here.R
	if i > 0 {
		before = stops[i-1].R
		s.inward = here.R / before
	}
	if i+1 < len(stops) {
		next := &g.Layers[stops[i+1].Layer]
		after = stops[i+1].R
		s.outward, s.steps, s.onward = after/here.R, after/here.R, 1
		s.nextRPhi, s.nextAlong = next.VarRPhi, next.VarAlong
	}
	for _, stop := range ray.Stops {
		scatter := float64(g.Layers[stop.Layer].Scatter) * depths(g, ray, stop) / depths(g, ray, here)
		if stop.R <= here.R {
			s.upstream += float64(scatter * (stop.R / here.R) * (stop.R / here.R))
		}
		// Material between two points bends the track less, the nearer it is to the far one.
		var share float64
		switch {
		case stop == here:
			share = 1
		case stop.R > before && stop.R < here.R:
			share = (stop.R - before) / (here.R - before)
		case stop.R > here.R && stop.R < after:
			share = (after - stop.R) / (after - here.R)
		}
		s.kink += float64(scatter * share * share)
	}
	return s
}

// depths is how many times its depth of material a ray meets in a layer.
func depths(g *geometry.Geometry, ray *geometry.Ray, stop geometry.Stop) float64 {
	l, secant := &g.Layers[stop.Layer], math.Sqrt(1+float64(ray.Cot*ray.Cot))
	switch {
	case l.Slant == 0:
		return 1
	case l.Shape == geometry.Disc:
		return secant / math.Abs(ray.Cot)
	}
	return secant
}

// newZones returns the zones of all layers.
func newZones(g *geometry.Geometry) []zone {
	surveys := make([]survey, len(g.Layers)*zonesPerLayer)
	for r := range g.Rays {
		ray := &g.Rays[r]
		stops := g.Sensitive(ray)
		for i, stop := range stops {
			l, along := &g.Layers[stop.Layer], stop.Z
			if l.Shape == geometry.Disc {
				along = stop.R
			}
			surveys[zoneOf(int32(stop.Layer), l, float32(along))].merge(surveyStop(g, ray, stops, i))
		}
	}
	zones := make([]zone, len(surveys))
	for k, s := range surveys {
		layer := k / zonesPerLayer
		if s.rays == 0 {
			for _, other := range surveys[layer*zonesPerLayer:][:zonesPerLayer] {
				s.merge(other)
			}
		}
		zones[k] = s.zone(&g.Layers[layer], &g.Beam)
	}
	return zones
}

const (
	// reachMargin allows for tracks that bend, and that lie between the rays.
	reachMargin = 1.03
	// loneStep stands in for the ratio of radii where no ray has a second point.
	loneStep = 1.5
)

func (s *survey) zone(l *geometry.Layer, beam *geometry.Beam) zone {
	// The innermost and outermost layers look as far to the side where nothing is described.
	inward, outward := s.inward, s.outward
	if inward == 0 && outward == 0 {
		inward = loneStep
	}
	if inward == 0 {
		inward = outward
	} else if outward == 0 {
		outward = inward
	}
	distance := float64(l.Position)
	if l.Shape == geometry.Disc {
		distance = max(math.Abs(distance-float64(beam.Z))-float64(geometry.BeamSigmas*float64(beam.SigmaZ)), 0.5*math.Abs(distance), 1)
	}
	depth := float64(l.HalfDepth) / distance
	z := zone{
		Layer:  *l,
		Inward: float32(1 / (inward * (reachMargin + depth + depth))), Outward: float32(outward * (reachMargin + depth + depth)),
		Near: float32(0.01 + float64(2.2*depth)), Step: float32(outward),
		Upstream: l.Scatter, Kink: l.Scatter, NextRPhi: l.VarRPhi, NextAlong: l.VarAlong,
	}
	if s.rays > 0 {
		z.Upstream, z.Kink = float32(s.upstream/float64(s.rays)), float32(s.kink/float64(s.rays))
	}
	if s.onward > 0 {
		z.Step, z.NextRPhi, z.NextAlong = float32(s.steps/float64(s.onward)), s.nextRPhi, s.nextAlong
	}
	z.Step = max(z.Step, 1+z.Near)
	return z
}
