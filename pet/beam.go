package pet

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/pet/internal/petbeam"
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

func (f FanBeam) load(output string) (*petbeam.Run, error) {
	switch {
	case f.Hits == "" || f.Corrections == "" || f.Steps == "" || output == "":
		return nil, badSetting("a fan beam needs its hits, corrections and steps, and an output")
	case f.Threads < 0:
		return nil, badSetting("%d threads are fewer than 0", f.Threads)
	}
	corrections, err := petfile.ReadCorrections(f.Corrections)
	if err != nil {
		return nil, err
	}
	steps, err := petfile.ReadSteps(f.Steps)
	return &petbeam.Run{Path: f.Hits, Corrections: corrections, Steps: steps, Threads: cmp.Or(f.Threads, runtime.GOMAXPROCS(0))}, err
}

func beamReport(run *petbeam.Run, c petbeam.Counts, err error) (*BeamReport, error) {
	if err != nil {
		return nil, err
	}
	return &BeamReport{Stacks: len(run.Corrections), Singles: c.Singles, Used: c.Used, BeamOff: c.BeamOff, Cut: c.Singles - c.Used - c.BeamOff}, nil
}

// Calibrate writes the table of each crystal's light pattern, which gives a [Chain] its energy scale and
// its likelihood. It uses the singles that a crystal on the beam's line absorbed.
func (f FanBeam) Calibrate(ctx context.Context, path string) (_ *BeamReport, err error) {
	defer prefix(&err)
	run, err := f.load(path)
	if err == nil {
		err = petfile.Prepare([]string{path}, f.Hits, f.Corrections, f.Steps)
	}
	if err != nil {
		return nil, err
	}
	patterns, counts, err := run.Calibrate(ctx)
	if err == nil {
		err = atomicfile.WriteAll(petfile.PatternsFile(path, patterns))
	}
	return beamReport(run, counts, err)
}

// A TrainingSet says what [FanBeam.Export] writes.
type TrainingSet struct {
	// Features is 1 for the 66 features of set 1, or 2, the default, for the 84 of set 2.
	Features int
	// MinPhotons leaves out singles with less light.
	MinPhotons int
}

// Export writes a table of features and labels for each stack to a folder, as stack0000.csv and so on.
func (f FanBeam) Export(ctx context.Context, dir string, set TrainingSet) (_ *BeamReport, err error) {
	defer prefix(&err)
	width := map[int]int{1: petchain.Set1, 2: petchain.Set2}[cmp.Or(set.Features, 2)]
	switch {
	case width == 0:
		return nil, badSetting("feature set %d is not 1 or 2", set.Features)
	case set.MinPhotons < 0:
		return nil, badSetting("%d photons are fewer than 0", set.MinPhotons)
	}
	run, err := f.load(dir)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(run.Corrections))
	for stack := range paths {
		paths[stack] = filepath.Join(dir, petchain.StackName(stack)+".csv")
	}
	if err := petfile.Prepare(paths, f.Hits, f.Corrections, f.Steps); err != nil {
		return nil, err
	}
	counts, err := run.Export(ctx, paths, width, set.MinPhotons)
	return beamReport(run, counts, err)
}
