package sim

import (
	"math"
	"math/rand/v2"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// A response is what the detector does to one event's particles, and what it records of them.
type response struct {
	flight
	random *rand.Rand
	hits   []hit
}

func (r *response) follow(p *particle) {
	if p.charge == 0 {
		return
	}
	r.start(p)
	for l := r.next(); l != nil; l = r.next() {
		r.measure(l, p.id)
		if !r.traverse(l, p.mass()) {
			return
		}
	}
}

// measure records the hits of one crossing, in the order in which they are made.
func (r *response) measure(l *detgeom.Layer, id uint64) {
	if l.Passive || r.random.Float64() >= l.Efficiency {
		return
	}
	exit := math.Copysign(l.Thickness/2, climb(l, &r.state))
	if r.random.Float64() < l.Overlap {
		r.record(l, id, uniform(r.random, -exit, 0))
		r.record(l, id, uniform(r.random, 0, exit))
	} else {
		r.record(l, id, uniform(r.random, -exit, exit))
	}
}

// record adds a hit at a height over the layer's surface, unless the path misses the layer there.
func (r *response) record(l *detgeom.Layer, id uint64, height float64) {
	s := r.state
	if height != 0 {
		reach := math.Abs(height) / minIncidence
		var found bool
		s, found = r.find(s, &search{layer: l, height: height, low: -reach, high: reach})
		if !found || !covers(l, s.at) {
			return
		}
	}
	r.hits = append(r.hits, hit{
		layer: l, particle: id, measured: r.smear(l, s.at), at: s.at, momentum: s.direction.times(s.momentum),
	})
}

// smear moves a point within its surface by the layer's resolutions.
func (r *response) smear(l *detgeom.Layer, at vector) vector {
	rphi, along := l.SigmaRPhi*r.random.NormFloat64(), l.SigmaAlong*r.random.NormFloat64()
	if l.Shape == detgeom.Disc {
		return at.plus(rphi, at.azimuthal()).plus(along, at.radial())
	}
	sin, cos := math.Sincos(rphi / at.transverse())
	return vector{cos*at.x - sin*at.y, sin*at.x + cos*at.y, at.z + along}
}

const (
	// minIncidence keeps the path of a grazing particle through a layer finite.
	minIncidence = 1e-3
	// lossPerRadiationLength is the energy, in GeV, that a minimum-ionising particle loses in silicon.
	lossPerRadiationLength = 0.0364
)

// traverse scatters and slows the particle in a layer's material. It reports whether it comes out.
func (r *response) traverse(l *detgeom.Layer, mass float64) bool {
	if l.Material == 0 {
		return true
	}
	depth := l.Material
	if !l.FixedMaterial {
		depth /= max(math.Abs(climb(l, &r.state)), minIncidence)
	}
	energy := math.Sqrt(r.momentum*r.momentum + mass*mass)
	beta := r.momentum / energy

	// Highland's width of the angle in each of two planes.
	theta := 0.0136 * math.Abs(r.charge) / (beta * r.momentum) * math.Sqrt(depth) * (1 + 0.038*math.Log(depth))
	left := r.direction.azimuthal()
	up := r.direction.cross(left)
	r.direction = r.direction.plus(theta*r.random.NormFloat64(), left).plus(theta*r.random.NormFloat64(), up).unit()

	energy -= lossPerRadiationLength * r.charge * r.charge * depth / (beta * beta)
	if energy <= mass {
		return false
	}
	r.momentum = math.Sqrt((energy - mass) * (energy + mass))
	return true
}

// addNoise adds hits until they are the given share of all. Each goes to the layer of a random true
// hit, so that every layer has the same share.
func (r *response) addNoise(share float64) {
	signal := len(r.hits)
	for range roundAtRandom(r.random, float64(signal)*share/(1-share)) {
		l := r.hits[r.random.IntN(signal)].layer
		radius, z := l.Position+uniform(r.random, -l.Thickness/2, l.Thickness/2), uniform(r.random, l.Min, l.Max)
		if l.Shape == detgeom.Disc {
			radius, z = z, radius
		}
		sin, cos := math.Sincos(uniform(r.random, -math.Pi, math.Pi))
		at := vector{radius * cos, radius * sin, z}
		r.hits = append(r.hits, hit{layer: l, measured: at, at: at})
	}
}
