package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/batch"
)

func newReconstruct() *cobra.Command {
	var (
		config        sagitta.Config
		detector, dir string
		asJSON        bool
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
			r, err := sagitta.New(det, config)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, r.Close()) }()
			sources, err := eventio.Find(inputs...)
			if err != nil {
				return err
			}
			summary, err := reconstruct(cmd, r, det, sources, dir)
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
	addBackendFlags(cmd, &config)
	addPositiveFlag(cmd, &config.PtMin, "pt-min", "search down to this pT in `GeV`; a higher one saves time (default 0.1)")
	addPositiveFlag(cmd, &config.NominalPt, "nominal-pt", "the pT in `GeV` that tracks are taken to have where there is no field (default 1)")
	addPositiveFlag(cmd, &config.WorkBudget, "work-budget", "fail an event in which one stage tests more than `N` combinations of hits (default 5e8)")
	addJSONFlag(cmd, &asJSON)
	requireFlags(cmd, "detector", "output")
	return cmd
}

// reconstruct is the step that reconstruct and demo share.
func reconstruct(cmd *cobra.Command, r *sagitta.Reconstructor, det *detgeom.Detector, sources []eventio.Source, dir string) (*batch.Summary, error) {
	stderr := cmd.ErrOrStderr()
	if !r.Backend().Exact {
		fmt.Fprintf(stderr, "sagitta: warning: %s does not round as the CPU does, so its results may differ\n", r.Backend().Name)
	}
	bar := newProgressBar(stderr, "reconstructing", len(sources))
	summary, err := batch.Reconstruct(cmd.Context(), r, det, sources, dir, bar.step)
	bar.clear()
	if summary == nil {
		return nil, err
	}
	if all := total(summary); all.Unplaced > 0 {
		advice := ""
		if 2*all.Unplaced > all.Hits {
			advice = "; check that this is the right detector, and that positions are in mm"
		}
		fmt.Fprintf(stderr, "sagitta: warning: %d of %d hits lie on no layer of detector %q, and so on no track%s\n",
			all.Unplaced, all.Hits, det.Name, advice)
	}
	return summary, err
}

func total(summary *batch.Summary) (sum batch.EventSummary) {
	for _, e := range summary.Events {
		sum.Hits += e.Hits
		sum.Unplaced += e.Unplaced
		sum.Tracks += e.Tracks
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
		all.ComputeMS/float64(events), backendName(summary.Device), describeDevice(summary.Device))
}
