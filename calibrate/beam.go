package calibrate

import (
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// A perigee is where a trail's first bend comes nearest to the z axis.
type perigee struct {
	event    int
	d0, z0   float64
	sin, cos float64 // of the heading there
	variance float64 // of d0
}

func (m errorModel) perigee(t *trail, sizes []float64) perigee {
	b, s := &t.bends[0], t.stops[0]
	sin, cos := math.Sincos(b.headings[0])
	ahead, left, k := s.x*cos+s.y*sin, s.y*cos-s.x*sin, b.curvature
	turn, back := math.Atan2(-k*ahead, 1+k*left), ahead
	if k != 0 {
		back = -turn / k
	}
	p := perigee{
		event: t.event, z0: s.z - back*(t.stops[1].z-s.z)/b.arcs[0],
		d0: (2*left + k*(s.x*s.x+s.y*s.y)) / (1 + math.Hypot(k*ahead, 1+k*left)),
	}
	p.sin, p.cos = math.Sincos(b.headings[0] + turn)

	// The errors are those of a parabola through the three stops.
	var r residual
	sagitta := back * (back + b.arcs[0]) / 2 * b.perTurn()
	line := [3]float64{1 + back/b.arcs[0], -back / b.arcs[0], 0}
	for i, slope := range b.slopes() {
		m.addHit(&r, t.stops[i], b, i, line[i]+sagitta*slope, 0)
	}
	m.addScatter(&r, s, b, 0, t.qOverP, back*math.Hypot(1, b.cot))
	m.addScatter(&r, t.stops[1], b, 1, t.qOverP, sagitta*math.Hypot(1, b.cot))
	p.variance = r.variance(sizes)
	return p
}

const leastBeamWidth = 0.015 // mm

// fitBeam finds the beam line from the tracks' distances to it, and the spread of their origins
// along it. It also returns about how many collisions that spread is known from.
func fitBeam(perigees []perigee) (beam detgeom.BeamSpot, collisions float64) {
	offset := func(p perigee) float64 { return p.d0 + beam.X*p.sin - beam.Y*p.cos }
	// The width starts wide and narrows, so that a beam far off the axis is still found.
	width2, precision := 25.0, 0.0
	for range 30 {
		m := newNormal(2)
		var spread, norm float64
		for _, p := range perigees {
			variance := p.variance + width2
			chi2 := square(offset(p)) / variance
			if chi2 > 25 {
				continue // a decay product
			}
			m.observe([]float64{-p.sin, p.cos}, offset(p), robustWeight(chi2)/variance)
			spread, norm = spread+robustWeight(chi2)*chi2/variance, norm+1/variance
		}
		m.expect(0, -beam.X, 1)
		m.expect(1, -beam.Y, 1)
		precision = min(m[0][0], m[1][1])
		step := m.solve()
		beam.X, beam.Y = beam.X+step[0], beam.Y+step[1]
		if norm > 0 {
			width2 = max(width2*square(spread/norm), width2/4, square(leastBeamWidth)/coreToVariance)
		}
	}
	var z []float64
	sharing := map[[2]int]float64{}
	for _, p := range perigees {
		if square(offset(p)) < 9*(p.variance+width2) && p.variance < 1+width2 {
			z = append(z, p.z0)
			sharing[[2]int{p.event, int(math.Round(p.z0 / 2))}]++
		}
	}
	beam.X, beam.Y = math.Round(1e3*beam.X)/1e3, math.Round(1e3*beam.Y)/1e3
	if (square(beam.X)+square(beam.Y))*precision < 25 {
		beam.X, beam.Y = 0, 0 // the tracks cannot tell it from the axis
	}
	beam.SigmaXY = rounded(math.Sqrt(coreToVariance*width2), 2)
	if len(z) == 0 {
		return beam, 0
	}
	var pairs float64
	for _, n := range sharing {
		pairs += n * n
	}
	collisions = square(float64(len(z))) / pairs
	slices.Sort(z)
	const tail, tailSigmas = 0.05, 1.645
	low, high := quantile(z, tail), quantile(z, 1-tail)
	centre, sigma := (low+high)/2, (high-low)/(2*tailSigmas)
	if collisions < 5 || math.Abs(centre) < 1+4*sigma/math.Sqrt(collisions) {
		centre, sigma = 0, math.Hypot(centre, sigma)
	}
	beam.Z, beam.SigmaZ = math.Round(centre), rounded(sigma*(1+1/collisions), 2)
	return beam, collisions
}

// leastBeamLength is the sigma z that a detector seems built for, by its innermost cylinder. A few
// events may come from a shorter beam spot than later ones, and one that is too long costs only time.
func leastBeamLength(layers []detgeom.Layer) float64 {
	length, radius := 1000.0, math.Inf(1)
	for _, l := range layers {
		if l.Shape == detgeom.Cylinder && l.Position < radius {
			length, radius = l.Max-l.Min, l.Position
		}
	}
	return rounded(clamp(length/20, 5, 50), 2)
}
