// Package petsim simulates PET stacks under a fan beam, under a flood, and in a scanner.
package petsim

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sort"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A Source is a way to irradiate the stacks.
type Source uint8

// The sources.
const (
	Scan Source = iota
	Beam
	Flood
)

const (
	// Steps is the number of the fan beam's positions: each line of each axis.
	Steps = 2 * petfile.Lines

	noiseShare  = 0.02 // bursts of noise in a die, for each decay
	frameDecays = 4096
	// lead, in ps, is more than any skew, so no hit is stamped so long before its decay.
	lead = 100_000
	// stepPause, in ps, keeps the last single of one step out of the next.
	stepPause = 1_000_000
)

// Config describes a run. Its fields must be in range.
type Config struct {
	Source Source
	Stacks int
	// Photons is the number that interact, in all stacks together.
	Photons int64
	// Rate is the decays a second, for each stack, of which a photon interacts.
	Rate float64
	// Seed decides the decays, and ScannerSeed how the stacks differ.
	Seed, ScannerSeed uint64
}

// A Run is a simulation in progress.
type Run struct {
	// Steps is the fan beam's log.
	Steps petfile.Steps

	config   Config
	rng      *rand.Rand
	stacks   []*stack
	gantry   *gantry
	time     int64
	photons  int64
	arrivals []arrival
	deposits []deposit
	truth    []petfile.Single
	frame    []petfile.Hit
}

// New builds the stacks.
func New(c Config) *Run {
	// Each source has a stream of its own, which is no stack's, so that a test never repeats a calibration.
	rng := rand.New(rand.NewPCG(c.Seed, petfile.MaxStacks+uint64(c.Source)))
	r := &Run{config: c, rng: rng, gantry: newGantry(c.Stacks), time: lead}
	for i := range c.Stacks {
		r.stacks = append(r.stacks, newStack(c.ScannerSeed, i))
	}
	return r
}

// Corrections are those that a test bench would find.
func (r *Run) Corrections() []petfile.Corrections {
	all := make([]petfile.Corrections, len(r.stacks))
	for i, s := range r.stacks {
		all[i] = s.measured
	}
	return all
}

// Write simulates the run, and ends both files. A photon's truth is the time of its decay, the crystal
// where it first interacted, and all the energy that it left.
func (r *Run) Write(ctx context.Context, hits, truth *petfile.Writer) error {
	for r.photons < r.config.Photons {
		r.truth = r.truth[:0]
		for i := 0; i < frameDecays && r.photons < r.config.Photons; i++ {
			r.decay()
		}
		if err := cmp.Or(truth.Singles(r.truth), hits.Hits(r.collect(r.time-lead)), ctx.Err()); err != nil {
			return err
		}
	}
	return cmp.Or(hits.Hits(r.collect(petfile.MaxTime)), hits.End(), truth.End())
}

// collect takes the hits before a time, stack after stack, as a scanner's readout does.
func (r *Run) collect(before int64) []petfile.Hit {
	r.frame = r.frame[:0]
	for _, s := range r.stacks {
		n := sort.Search(len(s.pending), func(i int) bool { return s.pending[i].Time >= before })
		r.frame = append(r.frame, s.pending[:n]...)
		s.pending = s.pending[:copy(s.pending, s.pending[n:])]
	}
	return r.frame
}

// decay goes on to the next decay of which a photon interacts, or to a burst of noise.
func (r *Run) decay() {
	c, rng := &r.config, r.rng
	if next := len(r.Steps); c.Source == Beam && r.photons*Steps >= int64(next)*c.Photons {
		r.Steps = append(r.Steps, petfile.Step{Start: r.time + stepPause/2, Axis: petfile.Axis(next / petfile.Lines), Line: next % petfile.Lines})
		r.time += stepPause
	}
	// No two decays share a time, which is how truth tells a true coincidence from a random one.
	r.time += 1 + int64(rng.ExpFloat64()*1e12/(c.Rate*float64(c.Stacks)*(1+noiseShare)))
	if rng.Float64()*(1+noiseShare) < noiseShare {
		r.stacks[rng.IntN(c.Stacks)].noise(rng, r.time)
		return
	}
	for before := r.photons; r.photons == before; {
		switch r.arrivals = r.arrivals[:0]; c.Source {
		case Scan:
			r.arrivals = r.gantry.annihilate(rng, r.arrivals)
		case Beam:
			r.arrivals = append(r.arrivals, fanBeam(rng, c.Stacks, r.Steps[len(r.Steps)-1]))
		case Flood:
			r.arrivals = append(r.arrivals, flood(rng, c.Stacks))
		}
		for _, a := range r.arrivals {
			r.detect(a)
		}
	}
}

func (r *Run) detect(a arrival) {
	if r.deposits = transport(r.rng, a.photon, r.deposits[:0]); len(r.deposits) == 0 {
		return
	}
	var energy float64
	for _, d := range r.deposits {
		energy += d.energy
	}
	first := r.deposits[0]
	r.truth = append(r.truth, petfile.Single{Time: r.time, Energy: float32(energy), Stack: uint16(a.stack), X: uint8(first.x), Y: uint8(first.y)})
	r.stacks[a.stack].scintillate(r.rng, r.time+int64(a.flight+first.z*psPerMM), r.deposits)
	r.photons++
}
