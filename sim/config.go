package sim

import (
	"cmp"
	"fmt"
)

// A Sample is a source of particles.
type Sample string

// The samples.
const (
	// Muons is a gun of muons of either charge, flat in pT, eta and phi. Each has its own vertex.
	Muons Sample = "muons"
	// Pileup is soft proton collisions: pions, kaons and protons with a steeply falling pT spectrum.
	Pileup Sample = "pileup"
)

// NoNoise is the value of [Config.Noise] that leaves only the hits that particles made.
const NoNoise = -1

// Config chooses what is simulated. A field left at zero takes its default.
type Config struct {
	// Sample is [Muons] by default.
	Sample Sample
	// Particles is the number of particles in each event, at most 200,000. By default there are 10
	// muons, or as many particles as the collisions happen to make.
	Particles int
	// Pileup is the number of collisions in each event of the [Pileup] sample, at most 2000. By
	// default there are 200, or as many as it takes to make the given Particles.
	Pileup int
	// Seed selects the random numbers, together with an event's id.
	Seed uint64
	// PtMin and PtMax bound the transverse momentum, within 0.01 to 10,000 GeV. They default to 1 and
	// 10 for muons, and to 0.15 and 100 for pile-up.
	PtMin, PtMax float64
	// EtaMax bounds abs eta, and is at most 8. It defaults to 1 for muons and 4 for pile-up.
	EtaMax float64
	// Noise is the share of all hits that no particle made: at most 0.9, or [NoNoise]. It defaults
	// to 0.1.
	Noise float64
}

// The limits of a Config, which keep an event within memory.
const (
	maxParticles = 200_000
	maxPileup    = 2000
	lowestPt     = 0.01
	highestPt    = 10_000
	highestEta   = 8
	maxNoise     = 0.9
)

// resolved returns the settings in force: defaults filled in, and Noise as a plain share.
func (c Config) resolved() (Config, error) {
	c.Sample = cmp.Or(c.Sample, Muons)
	switch c.Sample {
	case Muons:
		if c.Pileup != 0 {
			return c, fmt.Errorf("the sample %q has no collisions, but Pileup is %d; choose %q", Muons, c.Pileup, Pileup)
		}
		c.Particles = cmp.Or(c.Particles, 10)
		c.PtMin, c.PtMax, c.EtaMax = cmp.Or(c.PtMin, 1), cmp.Or(c.PtMax, 10), cmp.Or(c.EtaMax, 1)
	case Pileup:
		if c.Particles == 0 {
			c.Pileup = cmp.Or(c.Pileup, 200)
		}
		c.PtMin, c.PtMax, c.EtaMax = cmp.Or(c.PtMin, 0.15), cmp.Or(c.PtMax, 100), cmp.Or(c.EtaMax, 4)
	default:
		return c, fmt.Errorf("Sample is %q, but must be %q or %q", c.Sample, Muons, Pileup)
	}
	c.Noise = cmp.Or(c.Noise, 0.1)
	if c.Noise == NoNoise {
		c.Noise = 0
	}
	var crossed error
	if c.PtMin > c.PtMax {
		crossed = fmt.Errorf("PtMin is %v GeV, but must not be above PtMax, which is %v GeV", c.PtMin, c.PtMax)
	}
	return c, cmp.Or(
		within("Particles", c.Particles, 0, maxParticles),
		within("Pileup", c.Pileup, 0, maxPileup),
		within("PtMin", c.PtMin, lowestPt, highestPt),
		within("PtMax", c.PtMax, lowestPt, highestPt),
		within("EtaMax", c.EtaMax, 0, highestEta),
		within("Noise", c.Noise, 0, maxNoise),
		crossed,
	)
}

func within[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v", name, value, low, high)
}
