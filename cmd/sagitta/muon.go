package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/muon/muonio"
)

func newMuon() *cobra.Command {
	var (
		config    sagitta.MuonConfig
		processor sagitta.Config
		options   table.Options
		out       *output.Run
	)
	cmd := &cobra.Command{
		Use:   "muon HITS -o DIR",
		Short: "Find segments in the stations of a muon spectrometer, and match them",
		Long: `Find straight segments in the stations of a muon spectrometer, and match them across stations.

HITS is a table with the columns station, layer (0 to 31), x (along the layer), z (depth) and sigma,
in mm. Drift tubes also have a radius, and x and z are then the wire's. It may have event_id, hit_id
and sector. With particle_id, the segments are judged against that truth.

The results are DIR/segments.csv, DIR/segment-hits.csv and DIR/summary.json.`,
		Example: "  sagitta muon simulate --events 100 -o hits.csv\n  sagitta muon hits.csv -o out",
		Args:    cobra.MatchAll(needArgs("HITS"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			config.Backend, config.Threads = processor.Backend, processor.Threads
			finder, err := sagitta.NewMuonFinder(config)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, finder.Close()) }()
			announceDevice(cmd, finder.Backend())
			var summary *muonio.Summary
			err = out.Write(func(dir string) (err error) {
				summary, err = muonio.Run(cmd.Context(), finder, args[0], options, dir)
				return err
			})
			if err != nil {
				return err
			}
			if failed := summary.Failed; len(failed) > 0 {
				err = fmt.Errorf("%s: %d of %d events failed; the first is event %d: %s",
					args[0], len(failed), len(failed)+len(summary.Events), failed[0].EventID, failed[0].Error)
			}
			if least := summary.Settings.MinLayers; summary.MostLayers > 0 && summary.MostLayers < least {
				warnf(cmd, "no station has hits on over %s, and a segment needs %d; see --min-layers",
					plural(summary.MostLayers, "layer"), least)
			}
			return errors.Join(err, printResult(cmd, summary, func(w io.Writer) { printSegments(w, summary) }))
		},
	}
	addFolderFlag(cmd, &out, "write the results to `DIR`")
	addTableFlags(cmd, &options, "radius=drift_radius,event_id=trigger", muonio.RequiredColumns, muonio.OptionalColumns)
	addBackendFlags(cmd, &processor)
	addPositiveFlag(cmd, &config.MinLayers, "min-layers", "a segment has hits on at least `N` layers (default 5, for stations of eight)")
	addPositiveFlag(cmd, &config.MaxSlope, "max-slope", "search up to this `dx/dz` either way (default 1.2)")
	addPositiveFlag(cmd, &config.SlopeBins, "slope-bins", "`N` bins of slope (default 256)")
	addPositiveFlag(cmd, &config.OffsetBin, "offset-bin", "the width of a bin in x, in `mm` (default 2)")
	addPositiveFlag(cmd, &config.MaxBend, "max-bend", "match segments whose angles differ by at most this many `rad` (default 0.25)")
	addPositiveFlag(cmd, &config.WorkBudget, "work-budget", "fail an event in which one stage tests more than `N` combinations (default 5e8)")
	addJSONFlag(cmd)
	requireFlags(cmd, "output")
	cmd.AddCommand(newMuonSimulate())
	return cmd
}

func printSegments(w io.Writer, s *muonio.Summary) {
	hits, ms := 0, 0.0
	for _, e := range s.Events {
		hits, ms = hits+e.Hits, ms+e.ComputeMS
	}
	fmt.Fprintf(w, "searched %s: %s and %s from %s, %.2f ms an event on %s\n", plural(len(s.Events), "event"),
		plural(s.Segments, "segment"), plural(s.Muons, "muon"), plural(hits, "hit"), ms/float64(max(len(s.Events), 1)), backendName(s.Device))
	if t := s.Truth; t != nil {
		fmt.Fprintf(w, "efficiency %v, fakes %v, clones %v\nmatched across stations %v\nmatching: %s\nselection: %s\n",
			t.Efficiency, t.Fakes, t.Clones, t.Matched, t.Matching, t.Selection)
	}
}

func newMuonSimulate() *cobra.Command {
	var (
		conditions muon.Conditions
		events     = 1
		out        *output.Run
	)
	cmd := &cobra.Command{
		Use:     "simulate -o FILE",
		Short:   "Write the hits of a simulated three-station spectrometer, with truth",
		Example: "  sagitta muon simulate --events 100 --muons 4 --background 0.1 -o hits.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var hits int
			err := out.Write(func(path string) (err error) {
				hits, err = muonio.Simulate(path, conditions, events)
				return err
			})
			if err != nil {
				return err
			}
			return printText(cmd, func(w io.Writer) {
				fmt.Fprintf(w, "simulated %s: %s, %s\n", plural(events, "event"), plural(events*conditions.Muons, "muon"), plural(hits, "hit"))
			})
		},
	}
	flags := cmd.Flags()
	addFileFlag(cmd, &out, "output", "write the hits to `FILE`")
	addPositiveFlag(cmd, &events, "events", "make `N` events")
	flags.IntVar(&conditions.Muons, "muons", 2, "`N` muons in each")
	flags.Float64Var(&conditions.Background, "background", 0.05, "the `share` of tubes that background fires")
	flags.BoolVar(&conditions.Points, "points", false, "give plain points in place of drift circles")
	flags.Uint64Var(&conditions.Seed, "seed", 0, "the same seed `S` gives the same file")
	requireFlags(cmd, "output")
	return cmd
}
