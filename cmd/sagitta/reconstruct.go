package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/batch"
)

func newReconstruct() *cobra.Command { return newReconstructWith(new(scoreFlags)) }

// newReconstructWith lets submit, which borrows the command's flags, see those of the model.
func newReconstructWith(score *scoreFlags) *cobra.Command {
	var (
		config        sagitta.Config
		regions       []event.Region
		detector, dir string
		bank          string
		accumulator   string
		asJSON        bool
		files         batch.Files
		server        remote
	)
	cmd := &cobra.Command{
		Use:   "reconstruct INPUT... --detector D -o DIR",
		Short: "Find and fit the tracks in events",
		Long: `Find and fit the tracks in events. INPUT is any mix of folders, hits files and event prefixes.

Each event N gives DIR/eventN-assignments.csv and DIR/eventN-tracks.csv, and the run gives
DIR/summary.json. An event that fails does not stop the others, but the exit status is then 1.`,
		Example: "  sagitta reconstruct events --detector trackml -o out",
		Args:    needArgs("INPUT"),
		RunE: func(cmd *cobra.Command, inputs []string) (err error) {
			det, err := loadDetector(detector)
			if err != nil {
				return err
			}
			if err := loadBank(&config, bank); err != nil {
				return err
			}
			scorer, err := score.open(cmd)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, scorer.Close()) }()
			sources, err := files.Layout.Find(inputs...)
			if err != nil {
				return err
			}
			sources = files.Shard.Of(sources)
			defer func() { err = errors.Join(err, server.close()) }()
			r, err := server.newReconstructor(cmd, det, config, len(sources))
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, r.Close()) }()
			r.Files, r.Scorer = files, scorer
			if err := drawAccumulator(cmd, accumulator, det, config, sources); err != nil {
				return err
			}
			summary, err := reconstruct(cmd, r, sources, regions, dir)
			if summary == nil {
				return err
			}
			return errors.Join(err, printResult(cmd, asJSON, summary, func(w io.Writer) { printSummary(w, summary) }))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&detector, "detector", "", detectorHelp)
	flags.StringVarP(&dir, "output", "o", "", "write the results to `DIR`")
	flags.Var(formatFlag{&files.Format}, "format", "write the results as `F`: csv, root or parquet (default csv)")
	flags.BoolVar(&files.Resume, "resume", false, "keep the events that the last run into DIR finished")
	flags.Var(shardFlag{&files.Shard}, "shard", "take only part `I/N` of the events, with I from 0, and write DIR/summary-I-of-N.json")
	addLayoutFlags(cmd, &files.Layout)
	flags.StringVar(&config.Finder, "finder", "ca", "the `name` of the track finder: ca, hough or svt")
	flags.StringVar(&bank, "bank", "", "the pattern bank of --finder svt: a `FILE` from 'sagitta svt train'")
	addBackendFlags(cmd, &config)
	addReconstructionFlags(cmd, &config)
	addRegionsFlag(cmd, &regions)
	addPositiveFlag(cmd, &config.PtMin, "pt-min", "search down to this pT in `GeV`; a higher one saves time (default 0.15, or 0.9 if fast)")
	addPositiveFlag(cmd, &config.NominalPt, "nominal-pt", "the pT in `GeV` that tracks are taken to have where there is no field (default 1)")
	addHoughFlags(cmd, &config.Hough, &accumulator)
	score.addFlags(cmd)
	server.addFlags(cmd)
	addJSONFlag(cmd, &asJSON)
	requireFlags(cmd, "detector", "output")
	return cmd
}

// addReconstructionFlags adds those that bench takes too.
func addReconstructionFlags(cmd *cobra.Command, config *sagitta.Config) {
	addPositiveFlag(cmd, &config.Queues, "queues", "keep at most `N` events in progress on each device (default 4, or on the CPU one for each thread)")
	cmd.Flags().StringVar(&config.Preset, "preset", "default", "the `name` of the search: default, or fast for prompt tracks above 0.9 GeV")
	addPositiveFlag(cmd, &config.WorkBudget, "work-budget", "fail an event in which one stage tests more than `N` combinations of hits (default 5e8)")
}

// reconstruct is the step that reconstruct and demo share.
func reconstruct(cmd *cobra.Command, r *batch.Reconstructor, sources []eventio.Source, regions []event.Region, dir string) (*batch.Summary, error) {
	stderr := cmd.ErrOrStderr()
	if r.Remote == nil {
		announceCPU(cmd, r.Device)
	}
	if !r.Device.Exact {
		fmt.Fprintf(stderr, "sagitta: warning: %s does not round as the CPU does, so its results may differ\n", r.Device.Name)
	}
	bar := newProgressBar(stderr, "reconstructing", len(sources))
	summary, err := r.Run(cmd.Context(), sources, regions, dir, bar.step)
	bar.clear()
	if summary == nil {
		return nil, err
	}
	all := total(summary)
	if all.Cut > all.Tracks {
		fmt.Fprintf(stderr, "sagitta: warning: --min-score cut %d of %d tracks; it keeps high scores, and a classifier's are from 0 to 1\n",
			all.Cut, all.Cut+all.Tracks)
	}
	if all.Unplaced > 0 {
		lost := fmt.Sprintf("%d of %d hits lie on no layer of detector %q, and so on no track", all.Unplaced, all.Hits, r.Detector.Name)
		if 2*all.Unplaced > all.Hits {
			return summary, errors.Join(err, fmt.Errorf("%s: the detector looks wrong; check that this is the right detector and "+
				"that positions are in mm, or make one with 'sagitta detector infer'", lost))
		}
		fmt.Fprintln(stderr, "sagitta: warning:", lost)
	}
	return summary, err
}

func total(summary *batch.Summary) (sum batch.EventSummary) {
	for _, e := range summary.Events {
		sum.Hits += e.Hits
		sum.Unplaced += e.Unplaced
		sum.Tracks += e.Tracks
		sum.Cut += e.Cut
		sum.ComputeMS += e.ComputeMS
	}
	return sum
}

func printSummary(w io.Writer, summary *batch.Summary) {
	events := len(summary.Events)
	if events == 0 {
		return
	}
	all := total(summary)
	fmt.Fprintf(w, "reconstructed %s: %s from %s, %.1f ms an event on %s (%s)\n",
		plural(events, "event"), plural(all.Tracks, "track"), plural(all.Hits, "hit"),
		all.ComputeMS/float64(events), cmp.Or(strings.Join(summary.Settings.Devices, ","), backendName(summary.Device)), describeDevice(summary.Device))
	if s := summary.Settings; s.Model != "" {
		fmt.Fprintf(w, "scored with rounds %d:%d of %s", s.Rounds[0], s.Rounds[1], s.Model)
		if s.MinScore != nil {
			fmt.Fprintf(w, ", and cut %s below %g", plural(all.Cut, "track"), *s.MinScore)
		}
		fmt.Fprintln(w)
	}
	if summary.Resumed > 0 {
		fmt.Fprintf(w, "resumed: %s kept from the last run\n", plural(summary.Resumed, "event"))
	}
	if events -= summary.Resumed; events > 1 {
		fmt.Fprintf(w, "%.1f events a second, files included, with %d in flight\n", 1000*float64(events)/summary.WallMS, summary.InFlight)
	}
}
