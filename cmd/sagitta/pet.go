package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/pet"
)

const correctionsHelp = "read the dies' skews, gains and saturations from `FILE.csv`"

const petExample = `  sagitta pet simulate --stacks 4 --source beam -o sim
  sagitta pet simulate --stacks 4 --source scan -o sim
  sagitta pet calibrate sim/beam.hits --steps sim/steps.csv --corrections sim/corrections.csv -o patterns.csv
  sagitta pet run sim/scan.hits --corrections sim/corrections.csv --patterns patterns.csv --truth sim/scan.truth -o out`

func newPETSimulate() *cobra.Command {
	var simulation pet.Simulation
	var out *output.Run
	cmd := &cobra.Command{
		Use:   "simulate -o DIR",
		Short: "Simulate stacks in a scanner, under a fan beam or under a flood",
		Long: `Write DIR/SOURCE.hits, DIR/SOURCE.truth and DIR/corrections.csv, and for a beam DIR/steps.csv.
Runs with the same --stacks and --scanner-seed are of one scanner, and may share a folder.`,
		Example: "  sagitta pet simulate --stacks 4 --source beam -o sim",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out.Shared = true
			return out.Write(func(dir string) (err error) {
				if err = pet.Simulate(cmd.Context(), dir, simulation); err == nil {
					// A scanner is known by its corrections.
					_, out.Origin, err = output.Checksum(dir, "corrections.csv")
				}
				return err
			})
		},
	}
	flags := cmd.Flags()
	addFolderFlag(cmd, &out, "write the files to `DIR`")
	flags.StringVar(&simulation.Source, "source", "scan", "the `SOURCE`: scan, beam or flood")
	addPositiveFlag(cmd, &simulation.Stacks, "stacks", "simulate `N` stacks (default 60)")
	addPositiveFlag(cmd, &simulation.Photons, "photons", "let `N` photons interact in each stack, on average (default 100000)")
	addPositiveFlag(cmd, &simulation.Rate, "rate", "see `N` decays a second for each stack (default 100000)")
	flags.Uint64Var(&simulation.Seed, "seed", 1, "start the decays' random numbers from `S`")
	flags.Uint64Var(&simulation.ScannerSeed, "scanner-seed", 1, "draw the stacks' differences from `S`")
	requireFlags(cmd, "output", "source")
	return cmd
}

// finishBeamCommand gives a command the arguments and the report of a fan beam's run.
func finishBeamCommand(cmd *cobra.Command, out **output.Run, do func(beam pet.FanBeam, path string) (*pet.BeamReport, error)) {
	var beam pet.FanBeam
	cmd.Args = cobra.MatchAll(needArgs("HITS"), cobra.MaximumNArgs(1))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		beam.Hits = args[0]
		var r *pet.BeamReport
		err := (*out).Write(func(path string) (err error) {
			r, err = do(beam, path)
			return err
		})
		if err != nil {
			return err
		}
		return printResult(cmd, r, func(w io.Writer) {
			fmt.Fprintf(w, "wrote %s from %d of the %d singles of %s: %d were cut, and %d came with the beam off\n",
				cmd.Flag("output").Value, r.Used, r.Singles, plural(r.Stacks, "stack"), r.Cut, r.BeamOff)
		})
	}
	cmd.Flags().StringVar(&beam.Steps, "steps", "", "read the beam's lines from `FILE.csv`")
	cmd.Flags().StringVar(&beam.Corrections, "corrections", "", correctionsHelp)
	addThreadsFlag(cmd, &beam.Threads)
	addJSONFlag(cmd)
	requireFlags(cmd, "steps", "corrections", "output")
}

func newPETCalibrate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "calibrate HITS --steps FILE.csv --corrections FILE.csv -o FILE.csv",
		Short:   "Find each crystal's light pattern from a fan beam's run",
		Example: "  sagitta pet calibrate sim/beam.hits --steps sim/steps.csv --corrections sim/corrections.csv -o patterns.csv",
	}
	var out *output.Run
	finishBeamCommand(cmd, &out, func(beam pet.FanBeam, path string) (*pet.BeamReport, error) {
		return beam.Calibrate(cmd.Context(), path)
	})
	addFileFlag(cmd, &out, "output", "write the patterns to `FILE.csv`")
	return cmd
}

func newPETExport() *cobra.Command {
	var set pet.TrainingSet
	cmd := &cobra.Command{
		Use:     "export HITS --steps FILE.csv --corrections FILE.csv -o DIR",
		Short:   "Write a training set for each stack from a fan beam's run",
		Example: "  sagitta pet export sim/beam.hits --steps sim/steps.csv --corrections sim/corrections.csv --min-photons 700 -o sets",
	}
	addPositiveFlag(cmd, &set.Features, "features", "write feature `set` 1 or 2 (default 2)")
	cmd.Flags().IntVar(&set.MinPhotons, "min-photons", 0, "leave out singles of fewer than `N` photons")
	var out *output.Run
	finishBeamCommand(cmd, &out, func(beam pet.FanBeam, dir string) (*pet.BeamReport, error) {
		return beam.Export(cmd.Context(), dir, set)
	})
	addFolderFlag(cmd, &out, "write the training sets to `DIR`")
	return cmd
}
