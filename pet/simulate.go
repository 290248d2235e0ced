package pet

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
	"github.com/sagitta-hep/sagitta/pet/internal/petsim"
)

// A Simulation describes a run. A field left at zero takes its default.
type Simulation struct {
	// Source is "scan", the default, for annihilations inside rings of stacks; "beam" for a fan beam on
	// each line in turn; or "flood" for even irradiation.
	Source string
	// Stacks defaults to 60.
	Stacks int
	// Photons is how many interact in a stack, on average. It defaults to 100,000.
	Photons int
	// Rate is the decays a second, for each stack, of which a photon interacts. It defaults to 100,000.
	Rate float64
	// Seed decides the decays. Sources do not share them.
	Seed uint64
	// ScannerSeed decides how the stacks differ. Runs with the same one are of the same scanner.
	ScannerSeed uint64
}

// Simulate writes SOURCE.hits, SOURCE.truth and corrections.csv to a folder, and for a beam also
// steps.csv. It refuses a folder that holds another scanner's corrections.
func Simulate(ctx context.Context, dir string, s Simulation) (err error) {
	defer prefix(&err)
	const maxPhotons, maxRate, maxSeconds = 1_000_000_000, 1e7, 1e6
	name, stacks, photons, rate := cmp.Or(s.Source, "scan"), cmp.Or(s.Stacks, 60), cmp.Or(s.Photons, 100_000), cmp.Or(s.Rate, 1e5)
	source, known := map[string]petsim.Source{"scan": petsim.Scan, "beam": petsim.Beam, "flood": petsim.Flood}[name]
	switch {
	case dir == "":
		return backends.BadSetting("no folder is named")
	case !known:
		return backends.BadSetting("source %q is not scan, beam or flood", name)
	case stacks < 1 || stacks > petfile.MaxStacks:
		return backends.BadSetting("%d stacks are not from 1 to %d", stacks, petfile.MaxStacks)
	case photons < petsim.Steps || photons > maxPhotons:
		return backends.BadSetting("%d photons for each stack are not from %d to %d", photons, petsim.Steps, maxPhotons)
	case !(rate >= float64(photons)/maxSeconds && rate <= maxRate):
		return backends.BadSetting("rate %v is above %g a second, or makes the run last over %g seconds", rate, maxRate, maxSeconds)
	}
	run := petsim.New(petsim.Config{Source: source, Stacks: stacks, Photons: int64(stacks) * int64(photons), Rate: rate, Seed: s.Seed, ScannerSeed: s.ScannerSeed})
	paths := []string{filepath.Join(dir, name+".hits"), filepath.Join(dir, name+".truth"), filepath.Join(dir, "corrections.csv"), ""}
	if source == petsim.Beam {
		paths[3] = filepath.Join(dir, "steps.csv")
	}
	if err := petfile.Prepare(paths); err != nil {
		return err
	}
	if old, err := petfile.ReadCorrections(paths[2]); !errors.Is(err, fs.ErrNotExist) && !slices.Equal(old, run.Corrections()) {
		return fmt.Errorf("%s is of another scanner, and would be replaced: keep its number of stacks and its scanner seed, or write to another folder", paths[2])
	}
	return petfile.WriteTogether(paths, func(w []*bufio.Writer) error {
		err := run.Write(ctx, petfile.NewWriter(w[0], petfile.Hits), petfile.NewWriter(w[1], petfile.Singles))
		if err == nil && w[3] != nil {
			err = run.Steps.Write(w[3])
		}
		return cmp.Or(err, petfile.WriteCorrections(w[2], run.Corrections()))
	})
}
