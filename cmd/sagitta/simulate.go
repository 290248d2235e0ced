package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/internal/batch"
	"github.com/sagitta-hep/sagitta/sim"
)

// A simulation is the step that simulate and demo share.
type simulation struct {
	config          sim.Config
	events, threads int
	dir             string
}

func newSimulate() *cobra.Command {
	var (
		s   = simulation{events: 1}
		det *detgeom.Detector
	)
	cmd := &cobra.Command{
		Use:   "simulate --detector D --sample muons|pileup -o DIR",
		Short: "Write simulated events with truth, in TrackML's files",
		Example: `  sagitta simulate --detector cms-barrel --sample muons --events 10 --particles 100 -o muons
  sagitta simulate --detector trackml --sample pileup --pileup 200 --seed 7 -o events`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("noise") && s.config.Noise == 0 {
				s.config.Noise = sim.NoNoise
			}
			made, err := s.run(cmd, det)
			if err != nil {
				return err
			}
			result := struct {
				FormatVersion int `json:"format_version"`
				batch.Simulated
			}{1, made}
			return printResult(cmd, result, func(w io.Writer) { printSimulated(w, made) })
		},
	}
	flags := cmd.Flags()
	addDetectorFlag(cmd, &det, "", detectorHelp)
	flags.StringVar((*string)(&s.config.Sample), "sample", "", "the `kind` of event: muons from a gun, or pileup of proton collisions")
	flags.StringVarP(&s.dir, "output", "o", "", "write the events to `DIR`")
	addPositiveFlag(cmd, &s.events, "events", "make `N` events")
	addPositiveFlag(cmd, &s.config.Particles, "particles", "`N` particles in each (default 10 muons, or all that the collisions make)")
	addPositiveFlag(cmd, &s.config.Pileup, "pileup", "`N` collisions in each event of the pileup sample (default 200)")
	flags.Uint64Var(&s.config.Seed, "seed", 0, "the same seed `S` gives the same files")
	addPositiveFlag(cmd, &s.config.PtMin, "pt-min", "lowest pT in `GeV` (default 1 for muons, 0.15 for pileup)")
	addPositiveFlag(cmd, &s.config.PtMax, "pt-max", "highest pT in `GeV` (default 10 for muons, 100 for pileup)")
	addPositiveFlag(cmd, &s.config.EtaMax, "eta-max", "highest |eta| (default 1 for muons, 4 for pileup)")
	flags.Float64Var(&s.config.Noise, "noise", 0, "the `share` of hits that are noise (default 0.1)")
	addThreadsFlag(cmd, &s.threads)
	addJSONFlag(cmd)
	requireFlags(cmd, "detector", "sample", "output")
	return cmd
}

func (s simulation) run(cmd *cobra.Command, det *detgeom.Detector) (batch.Simulated, error) {
	if s.threads < 0 {
		return batch.Simulated{}, usagef("--threads %d is negative", s.threads)
	}
	simulator, err := sim.New(det, s.config)
	if err != nil {
		return batch.Simulated{}, err
	}
	out, err := claimOf(cmd, "output").Folder(cmd.Context(), s.dir)
	if err != nil {
		return batch.Simulated{}, err
	}
	defer out.Close()
	bar := newProgressBar(cmd.ErrOrStderr(), "simulating", s.events)
	defer bar.clear()
	cores := runtime.GOMAXPROCS(0)
	return batch.Simulate(cmd.Context(), simulator, s.events, min(cmp.Or(s.threads, cores), cores), out, bar.step)
}

func printSimulated(w io.Writer, made batch.Simulated) {
	fmt.Fprintf(w, "simulated %s: %s, %s\n", plural(made.Events, "event"), plural(made.Particles, "particle"), plural(made.Hits, "hit"))
}
