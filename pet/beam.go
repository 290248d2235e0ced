package pet

import (
	"cmp"
	"context"
	"os"
	"runtime"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A FanBeam names the files of a run in which a narrow beam lit each line of crystals in turn.
type FanBeam struct {
	Hits, Corrections string
	// Steps is the table that says which line was lit when.
	Steps string
	// Threads defaults to all cores.
	Threads int
}

// A BeamReport accounts for the singles of a fan beam's run: Singles = Used + BeamOff + Cut.
type BeamReport struct {
	Stacks  int   `json:"stacks"`
	Singles int64 `json:"singles"`
	Used    int64 `json:"used"`
	// BeamOff counts those that came while no line was lit, and Cut those that failed the selection.
	BeamOff int64 `json:"beam_off"`
	Cut     int64 `json:"cut"`
}

// A beamRun has its tables read. All that it says of a single's place is one line, in x or in y.
type beamRun struct {
	FanBeam
	corrections []petfile.Corrections
	steps       petfile.Steps
}

func (f FanBeam) load(output string) (r *beamRun, err error) {
	switch {
	case f.Hits == "" || f.Corrections == "" || f.Steps == "" || output == "":
		return nil, backends.BadSetting("a fan beam needs its hits, corrections and steps, and an output")
	case f.Threads < 0:
		return nil, backends.BadSetting("%d threads are fewer than 0", f.Threads)
	}
	r = &beamRun{FanBeam: f}
	if r.corrections, err = petfile.ReadCorrections(f.Corrections); err == nil {
		r.steps, err = petfile.ReadSteps(f.Steps)
	}
	return r, err
}

// A visitor gets a single that came while the beam was on, and says whether it used it. Calls for
// different stacks may overlap.
type visitor func(b *petchain.Block, i int, step petfile.Step) (used bool)

// each reads the run once. Unless it is nil, check may stop it after any block.
func (r *beamRun) each(ctx context.Context, width int, visit visitor, check func(stack int) error) (*BeamReport, error) {
	f, err := os.Open(r.Hits)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	in, err := petfile.NewReader(f, r.Hits, petfile.Hits)
	if err != nil {
		return nil, err
	}
	stacks := make([]BeamReport, len(r.corrections))
	stream := petchain.Stream{Corrections: r.corrections, Threads: cmp.Or(r.Threads, runtime.GOMAXPROCS(0)), Width: width}
	stream.Visit = func(_, _ int, b *petchain.Block) error {
		counts := stacks[b.Stack]
		for i := range b.Clusters {
			counts.Singles++
			if step := r.steps.At(b.Clusters[i].Time); step.Axis == petfile.Off {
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
	if _, err := stream.Run(ctx, in); err != nil {
		return nil, err
	}
	all := &BeamReport{Stacks: len(stacks)}
	for _, c := range stacks {
		all.Singles, all.BeamOff, all.Used = all.Singles+c.Singles, all.BeamOff+c.BeamOff, all.Used+c.Used
	}
	all.Cut = all.Singles - all.Used - all.BeamOff
	return all, nil
}
