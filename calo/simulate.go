package calo

import (
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/calo/internal/topo"
)

const (
	maxPileup  = 2000
	maxJets    = 100
	maxShowers = 1000
)

// A Shower is a particle from the origin, with an Energy, Eta and Phi: an electron or photon, unless it is Hadronic.
type Shower = topo.Shower

// A Simulation says what an event holds besides electronic noise.
type Simulation struct {
	// Seed and Event together decide every random number.
	Seed, Event uint64
	// Showers are up to 1,000 chosen particles.
	Showers []Shower
	// Jets is the number of random jets, up to 100.
	Jets int
	// Pileup is the number of soft collisions, up to 2,000. Their mean energy is taken off each cell.
	Pileup int
}

// Simulate returns the energy of every cell of a built-in geometry, by rising id. Showers are drawn
// from profiles in depth and radius, which suits tests of clustering but not studies of a detector.
func (g *Geometry) Simulate(s Simulation) ([]float32, error) {
	switch {
	case g.Len() == 0 || g.builtin == nil:
		return nil, fmt.Errorf("calo: %w: only %s and %s can be simulated", backends.ErrConfig, topo.CMSName, topo.ATLASName)
	case s.Pileup < 0 || s.Pileup > maxPileup || s.Jets < 0 || s.Jets > maxJets || len(s.Showers) > maxShowers:
		return nil, fmt.Errorf("calo: %w: pile-up %d, %d jets and %d showers must be from 0 to %d, %d and %d",
			backends.ErrConfig, s.Pileup, s.Jets, len(s.Showers), maxPileup, maxJets, maxShowers)
	}
	for _, p := range s.Showers {
		if !(p.Energy > 0 && p.Energy <= 1e5 && math.Abs(p.Eta) <= 10 && math.Abs(p.Phi) <= 2*math.Pi) {
			return nil, fmt.Errorf("calo: %w: a shower of %v GeV at eta %v, phi %v must have 0 < energy <= 1e5, |eta| <= 10 and |phi| <= 2 pi",
				backends.ErrConfig, p.Energy, p.Eta, p.Phi)
		}
	}
	return g.builtin.Simulate(s.Seed, s.Event, s.Showers, s.Jets, s.Pileup), nil
}
