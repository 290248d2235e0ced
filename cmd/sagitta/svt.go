package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/svt"
)

// loadBank reads the bank that --bank names, if any, into the settings.
func loadBank(config *sagitta.Config, path string) (err error) {
	switch {
	case config.Finder == "svt" && path == "":
		return usagef("--finder svt needs --bank FILE, which 'sagitta svt train' makes")
	case config.Finder != "svt" && path != "":
		return usagef("--bank needs --finder svt")
	case path != "":
		config.Bank, err = svt.LoadBank(path)
	}
	return err
}

func newSVTTrain() *cobra.Command {
	var (
		config svt.TrainConfig
		det    *detgeom.Detector
		out    *output.Run
		layout eventio.Layout
	)
	cmd := &cobra.Command{
		Use:   "train [INPUT...] --detector D -o FILE",
		Short: "Make the pattern bank for 'reconstruct --finder svt'",
		Long: `Make a bank of roads and linear constants, and report its coverage against its size.
It learns from the events of INPUT, which need truth, or else from muons that it simulates.`,
		Example: "  sagitta svt train --detector barrel12 -o barrel12.bank",
		RunE: func(cmd *cobra.Command, inputs []string) error {
			if len(inputs) > 0 {
				sources, err := layout.Find(inputs...)
				if err != nil {
					return err
				}
				config.Events = func(yield func(*event.Event, error) bool) {
					for _, source := range sources {
						if !yield(source.Read()) {
							return
						}
					}
				}
			}
			bank, report, err := svt.Train(cmd.Context(), det, config)
			if err != nil {
				return err
			}
			if err := out.Write(bank.Save); err != nil {
				return err
			}
			const wanted = 0.98
			if covered := report.Coverage[len(report.Coverage)-1].Majority; covered < wanted {
				warnf(cmd, "the bank covers only %.1f%% of tracks; give more tracks or --patterns, or fewer superstrips", 100*covered)
			}
			return printResult(cmd, report, func(w io.Writer) { printTraining(w, report) })
		},
	}
	flags := cmd.Flags()
	addDetectorFlag(cmd, &det, "", detectorHelp)
	addFileFlag(cmd, &out, "output", "write the bank to `FILE`")
	addLayoutFlags(cmd, &layout)
	addPositiveFlag(cmd, &config.Tracks, "tracks", "use at most `N` particles (default 200000)")
	flags.Uint64Var(&config.Seed, "seed", 0, "the seed `S` of the simulation")
	addPositiveFlag(cmd, &config.PtMin, "pt-min", "cover tracks down to this pT in `GeV` (default 0.9)")
	addPositiveFlag(cmd, &config.EtaMax, "eta-max", "cover tracks up to this abs `eta` (default as far as the layers reach)")
	addPositiveFlag(cmd, &config.PhiStrips, "phi-strips", "divide a layer into `N` superstrips in phi, a power of two (default up to 256)")
	addPositiveFlag(cmd, &config.ZStrips, "z-strips", "divide a layer into `N` superstrips in z (default up to 24)")
	addPositiveFlag(cmd, &config.Patterns, "patterns", "keep the `N` commonest patterns (default 65536)")
	addPositiveFlag(cmd, &config.Chi2Max, "chi2-max", "make the bank cut its linear fits at this `chi2` (default 50)")
	addJSONFlag(cmd)
	needs(cmd, inputWord, "columns", "tree", "unit")
	requireFlags(cmd, "detector", "output")
	return cmd
}

func printTraining(w io.Writer, r *svt.TrainReport) {
	printWrapped(w, fmt.Sprintf("trained on %s with pT >= %g GeV and |eta| <= %.2f: %d x %d superstrips on the layers at %v mm, and constants for %s",
		plural(r.Tracks, "track"), r.PtMin, r.EtaMax, r.PhiStrips, r.ZStrips, r.Radii, plural(r.Sectors, "sector")))
	fmt.Fprintf(w, "coverage of %d other tracks, each with a hit on all those layers:\n", r.HeldOut)
	printTable(w, "patterns\troads\tevery layer\tall but one", func(w io.Writer) {
		for _, c := range r.Coverage {
			fmt.Fprintf(w, "%d\t%d\t%.2f%%\t%.2f%%\n", c.Patterns, c.Roads, 100*c.Whole, 100*c.Majority)
		}
	})
	fmt.Fprintf(w, "linear fits: %.2f%% pass the cut on chi2, with a resolution in q/pT of %.3g/GeV\n", 100*r.Passed, r.Resolution)
}
