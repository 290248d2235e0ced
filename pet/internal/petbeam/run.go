// Package petbeam makes light patterns and training sets from a fan-beam run of PET stacks.
package petbeam

import (
	"context"
	"os"

	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A Run is a fan beam's hits. All that it says of a single's place is one line, in x or in y.
type Run struct {
	Path        string
	Corrections []petfile.Corrections
	Steps       petfile.Steps
	Threads     int
}

// Counts accounts for a run's singles.
type Counts struct{ Singles, BeamOff, Used int64 }

// A visitor gets a single that came while the beam was on, and says whether it used it. Calls for
// different stacks may overlap.
type visitor func(b *petchain.Block, i int, step petfile.Step) (used bool)

// each reads the run once. Unless it is nil, check may stop it after any block.
func (r *Run) each(ctx context.Context, width int, visit visitor, check func(stack int) error) (Counts, error) {
	f, err := os.Open(r.Path)
	if err != nil {
		return Counts{}, err
	}
	defer func() { _ = f.Close() }()
	in, err := petfile.NewReader(f, r.Path, petfile.Hits)
	if err != nil {
		return Counts{}, err
	}
	stacks := make([]Counts, len(r.Corrections))
	stream := petchain.Stream{Corrections: r.Corrections, Threads: r.Threads, Width: width}
	stream.Visit = func(_, _ int, b *petchain.Block) error {
		counts := stacks[b.Stack]
		for i := range b.Clusters {
			counts.Singles++
			if step := r.Steps.At(b.Clusters[i].Time); step.Axis == petfile.Off {
				counts.BeamOff++
			} else if visit(b, i, step) {
				counts.Used++
			}
		}
		if stacks[b.Stack] = counts; check != nil {
			return check(b.Stack)
		}
		return nil
	}
	_, err = stream.Run(ctx, in)
	var all Counts
	for _, c := range stacks {
		all = Counts{all.Singles + c.Singles, all.BeamOff + c.BeamOff, all.Used + c.Used}
	}
	return all, err
}
