package sim

import (
	"math"
	"math/rand/v2"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// A source draws one event's particles.
type source struct {
	Config
	beam   detgeom.BeamSpot
	random *rand.Rand
	made   []particle
}

func (s *source) particles() []particle {
	if s.Sample == Pileup {
		s.collide()
		return s.made
	}
	for range s.Particles {
		s.emit(antimuon, s.vertex(), uniform(s.random, s.PtMin, s.PtMax))
	}
	return s.made
}

func (s *source) vertex() vector {
	return vector{
		s.beam.X + s.beam.SigmaXY*s.random.NormFloat64(),
		s.beam.Y + s.beam.SigmaXY*s.random.NormFloat64(),
		s.beam.Z + s.beam.SigmaZ*s.random.NormFloat64(),
	}
}

// emit adds a positive particle or its antiparticle, flat in eta and phi.
func (s *source) emit(code int32, vertex vector, pt float64) {
	charge := int8(1 - 2*s.random.IntN(2))
	sin, cos := math.Sincos(uniform(s.random, -math.Pi, math.Pi))
	cot := math.Sinh(uniform(s.random, -s.EtaMax, s.EtaMax))
	s.made = append(s.made, particle{
		id: uint64(len(s.made) + 1), code: code * int32(charge), charge: charge,
		vertex: vertex.rounded(), momentum: vector{cos, sin, cot}.times(pt).rounded(),
	})
}

// Soft collisions, after the primary particles of a TrackML event.
const (
	particlesPerEta = 7.4  // charged, of any pT, in a mean collision
	spectrumScale   = 1.08 // GeV, in dN/dpT ~ pT (1 + pT/scale)^-7
	kaonShare       = 0.10
	protonShare     = 0.05
)

// collide shares the particles among the collisions by exponentially distributed activities. That
// gives the wide, nearly geometric multiplicity of soft collisions.
func (s *source) collide() {
	softest, hardest := shareAbove(s.PtMin), shareAbove(s.PtMax)
	perCollision := particlesPerEta * 2 * s.EtaMax * (softest - hardest)
	collisions := s.Pileup
	if collisions == 0 {
		collisions = int(min(math.Ceil(float64(s.Particles)/max(perCollision, 1)), maxPileup))
	}
	cumulative := make([]float64, collisions)
	total := 0.0
	for i := range cumulative {
		total += s.random.ExpFloat64()
		cumulative[i] = total
	}
	count := s.Particles
	if count == 0 {
		count = roundAtRandom(s.random, total*perCollision)
	}
	offset := s.random.Float64()
	for _, activity := range cumulative {
		vertex := s.vertex()
		for len(s.made) < min(int(float64(count)*(activity/total)+offset), count) {
			s.emit(s.hadron(), vertex, ptWithShareAbove(uniform(s.random, hardest, softest), s.PtMin, s.PtMax))
		}
	}
}

func (s *source) hadron() int32 {
	switch u := s.random.Float64(); {
	case u < kaonShare:
		return kaon
	case u < kaonShare+protonShare:
		return proton
	}
	return pion
}

// shareAbove is the integral of the normalised spectrum from pt upwards.
func shareAbove(pt float64) float64 {
	u := pt / spectrumScale
	cube := (1 + u) * (1 + u) * (1 + u)
	return (1 + 6*u) / (cube * cube)
}

// ptWithShareAbove inverts shareAbove by bisection, which takes the same time however rare the range is.
func ptWithShareAbove(share, low, high float64) float64 {
	for range 60 {
		if middle := (low + high) / 2; shareAbove(middle) > share {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func uniform(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}

// roundAtRandom returns one of the two whole numbers around x, with mean x.
func roundAtRandom(random *rand.Rand, x float64) int { return int(x + random.Float64()) }
