package sim

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sagitta-hep/sagitta/event"
)

// A particle is one row of [event.Particles].
type particle struct {
	id               uint64
	code             int32
	charge           int8
	vertex, momentum vector
	hits             int
}

// PDG codes of the positive particles.
const (
	positron = -11
	antimuon = -13
	pion     = 211
	kaon     = 321
	proton   = 2212
)

// mass is in GeV. A particle of another type is taken for a pion.
func (p *particle) mass() float64 {
	switch p.code {
	case positron, -positron:
		return 0.000511
	case antimuon, -antimuon:
		return 0.105658
	case kaon, -kaon:
		return 0.493677
	case proton, -proton:
		return 0.938272
	}
	return 0.139570
}

// The limits of a caller's particle.
const (
	lowestMomentum  = 1e-3
	highestMomentum = 1e8
	farthestVertex  = 50_000
)

// fromColumns checks a caller's particles.
func fromColumns(c *event.Particles) ([]particle, error) {
	if err := checkLengths(c); err != nil {
		return nil, err
	}
	particles := make([]particle, len(c.Q))
	seen := make(map[uint64]bool, len(c.Q))
	for i, q := range c.Q {
		p := particle{
			id: uint64(i + 1), code: pion * int32(cmp.Compare(q, 0)), charge: q,
			vertex: vector{c.VX[i], c.VY[i], c.VZ[i]}, momentum: vector{c.PX[i], c.PY[i], c.PZ[i]},
		}
		if len(c.ID) > 0 {
			p.id = c.ID[i]
		}
		if len(c.Type) > 0 {
			p.code = c.Type[i]
		}
		if p.id == 0 || seen[p.id] {
			return nil, fmt.Errorf("the particle in row %d has id %d, but ids must be unique, and 0 stands for noise", i, p.id)
		}
		err := cmp.Or(
			within("its momentum in GeV", p.momentum.length(), lowestMomentum, highestMomentum),
			within("its vertex's distance in mm", p.vertex.length(), 0, farthestVertex),
		)
		if err != nil {
			return nil, fmt.Errorf("the particle in row %d: %w", i, err)
		}
		particles[i], seen[p.id] = p, true
	}
	return particles, nil
}

func checkLengths(c *event.Particles) error {
	if c == nil {
		return errors.New("the particles are nil")
	}
	n := len(c.Q)
	names := []string{"VX", "VY", "VZ", "PX", "PY", "PZ", "ID", "Type"}
	for i, rows := range []int{
		len(c.VX), len(c.VY), len(c.VZ), len(c.PX), len(c.PY), len(c.PZ), cmp.Or(len(c.ID), n), cmp.Or(len(c.Type), n),
	} {
		if rows != n {
			return fmt.Errorf("particle column %s has %d rows, but Q has %d", names[i], rows, n)
		}
	}
	return within("the number of particles", n, 0, maxParticles)
}

func particleColumns(particles []particle) *event.Particles {
	return &event.Particles{
		ID:    column(particles, func(p *particle) uint64 { return p.id }),
		Type:  column(particles, func(p *particle) int32 { return p.code }),
		VX:    column(particles, func(p *particle) float64 { return p.vertex.x }),
		VY:    column(particles, func(p *particle) float64 { return p.vertex.y }),
		VZ:    column(particles, func(p *particle) float64 { return p.vertex.z }),
		PX:    column(particles, func(p *particle) float64 { return p.momentum.x }),
		PY:    column(particles, func(p *particle) float64 { return p.momentum.y }),
		PZ:    column(particles, func(p *particle) float64 { return p.momentum.z }),
		Q:     column(particles, func(p *particle) int8 { return p.charge }),
		NHits: column(particles, func(p *particle) int32 { return int32(p.hits) }),
	}
}

func column[Row, T any](rows []Row, value func(*Row) T) []T {
	values := make([]T, len(rows))
	for i := range rows {
		values[i] = value(&rows[i])
	}
	return values
}
