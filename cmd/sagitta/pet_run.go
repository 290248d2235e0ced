package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/pet"
)

type petOptions struct {
	config     pet.Config
	outputs    pet.RunOptions
	backend    sagitta.Config
	out, flood *output.Run
	singles    bool
}

type petSummary struct {
	Version string        `json:"version"`
	Device  backends.Info `json:"device"`
	*pet.Report
}

func newPETRun() *cobra.Command {
	var o petOptions
	cmd := &cobra.Command{
		Use:   "run HITS --corrections FILE.csv --patterns FILE.csv -o DIR",
		Short: "Turn die hits into positioned singles and coincidences",
		Long: `Correct and cluster the hits, position each single, cut on its energy, and write DIR/coincidences.bin.
HITS may be a pipe. If any of it is at fault, no file is written.`,
		Example: "  sagitta pet run sim/scan.hits --corrections sim/corrections.csv --patterns patterns.csv --models models -o out",
		Args:    cobra.MatchAll(needArgs("HITS"), cobra.MaximumNArgs(1)),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.config.Corrections, "corrections", "", correctionsHelp)
	flags.StringVar(&o.config.Patterns, "patterns", "", "read the crystals' light patterns from `FILE.csv`")
	addFolderFlag(cmd, &o.out, "write the results to `DIR`")
	flags.StringVar(&o.config.Method, "method", "", "position by `M`: trees, ml or cog (default trees with --models, and otherwise ml)")
	flags.StringVar(&o.config.Models, "models", "", "read a model for each stack and axis from `DIR`")
	addPositiveFlag(cmd, &o.config.EnergyMin, "energy-min", "keep singles from this energy in `keV` (default 400)")
	addPositiveFlag(cmd, &o.config.EnergyMax, "energy-max", "keep singles up to this energy in `keV` (default 650)")
	addPositiveFlag(cmd, &o.config.Window, "window", "pair singles within this time in `ns` (default 10)")
	flags.BoolVar(&o.singles, "singles", false, "also write the singles that were kept, to DIR/singles.bin")
	flags.StringVar(&o.outputs.Truth, "truth", "", "report the accuracy against the true photons in `FILE`")
	addFileFlag(cmd, &o.flood, "flood-map", "draw one stack's singles in `FILE.png`", ".png")
	flags.IntVar(&o.outputs.FloodStack, "flood-stack", 0, "draw stack `N` (default 0)")
	addBackendFlags(cmd, &o.backend)
	addJSONFlag(cmd)
	needs(cmd, "flood-map", "flood-stack")
	requireFlags(cmd, "corrections", "patterns", "output")
	return cmd
}

func (o *petOptions) run(cmd *cobra.Command, path string) (err error) {
	// Only trees can use a GPU.
	if o.config.Models == "" && o.backend.Backend == "auto" {
		o.backend.Backend = "cpu"
	}
	b, err := sagitta.OpenBackend(o.backend.Backend, o.backend.Threads)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	o.config.Threads = o.backend.Threads
	chain, err := pet.New(b, o.config)
	if err != nil {
		return err
	}
	hits, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = hits.Close() }()
	if o.flood != nil {
		o.outputs.FloodMap = o.flood.Staged()
	}
	var r *pet.Report
	err = o.out.Write(func(dir string) (err error) {
		if o.outputs.Coincidences = filepath.Join(dir, "coincidences.bin"); o.singles {
			o.outputs.Singles = filepath.Join(dir, "singles.bin")
		}
		r, err = chain.Run(cmd.Context(), hits, o.outputs)
		return err
	})
	if err == nil {
		err = o.flood.Write(func(string) error { return nil }) // the chain has drawn it
	}
	if err != nil {
		return err
	}
	announceDevice(cmd, b.Info())
	summary := petSummary{sagitta.Version, b.Info(), r}
	return printResult(cmd, summary, summary.print)
}

func (s petSummary) print(w io.Writer) {
	line := func(label, format string, args ...any) {
		printWrapped(w, fmt.Sprintf("%-12s", label)+fmt.Sprintf(format, args...))
	}
	c := s.Settings
	line("singles", "%d from %d hits in %s, positioned by %s", s.Singles, s.Hits, plural(s.Stacks, "stack"), c.Method)
	line("energy", "%d from %v to %v keV, and %d outside", s.Singles-s.OutsideWindow, c.EnergyMin, c.EnergyMax, s.OutsideWindow)
	line("pairs", "%d coincidences within %v ns; %d singles unpaired, and %d in %d multiples", s.Coincidences, c.Window, s.Unpaired, s.InMultiples, s.Multiples)
	line("speed", "%.2f million singles a second; %.0f MB/s at %.1f bytes a single; on %s (%s)",
		s.SinglesPerSecond/1e6, s.MBPerSecond, float64(s.Bytes)/float64(max(s.Singles, 1)), backendName(s.Device), describeDevice(s.Device))
	a := s.Accuracy
	if a == nil {
		return
	}
	line("truth", "%d singles in the energy window have a photon, and %d have none; %d coincidences are true, and %d random", a.Matched, a.Unmatched, a.True, a.Random)
	line("absorbed", "%.1f keV, with an RMS of %.1f", a.EnergyMean, a.EnergyRMS)
	line("crystal", "%.1f%% are in that of the first interaction", 100*a.RightCrystal)
	fmt.Fprintln(w)
	printTable(w, "axis\tmean error, mm\tright line\twithin one", func(w io.Writer) {
		for i, axis := range []string{"x", "y"} {
			fmt.Fprintf(w, "%s\t%.3f\t%.1f%%\t%.1f%%\n", axis, a.MeanError[i], 100*a.RightLine[i], 100*a.WithinOne[i])
		}
	})
}
