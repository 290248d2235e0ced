package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/batch"
	"github.com/sagitta-hep/sagitta/validation"
)

func newSeed() *cobra.Command {
	var (
		config  sagitta.SeedConfig
		backend sagitta.Config
		regions []event.Region
		det     *detgeom.Detector
		files   batch.Files
	)
	cmd := &cobra.Command{
		Use:   "seed INPUT... --detector D -o DIR|FILE",
		Short: "Find the triplets of hits from which tracks can be followed",
		Long: `Find seeds: triplets of hits from which tracks can be followed, with their estimated parameters.
INPUT is any mix of folders, hits files and event prefixes.

Each event N gives DIR/eventN-seeds.csv, and the run gives DIR/summary.json. An event that fails
does not stop the others, but the exit status is then 1.`,
		Example: "  sagitta seed events --detector trackml --volumes 7,8,9 -o seeds",
		Args:    needArgs("INPUT"),
		RunE: func(cmd *cobra.Command, inputs []string) error {
			if err := checkResultsPath(cmd, &files); err != nil {
				return err
			}
			sources, err := files.Layout.Find(inputs...)
			if err != nil {
				return err
			}
			config.Backend, config.Threads = backend.Backend, backend.Threads
			bar := newProgressBar(cmd.ErrOrStderr(), "seeding", len(sources))
			summary, err := batch.Seed(cmd.Context(), det, config, sources, regions, files, bar.step)
			bar.clear()
			if summary == nil {
				return err
			}
			announceDevice(cmd, summary.Device)
			warnOfSeeds(cmd, summary)
			return errors.Join(err, printRun(cmd, summary, printSeedSummary))
		},
	}
	flags := cmd.Flags()
	addDetectorFlag(cmd, &det, "", detectorHelp)
	flags.StringVarP(&files.Output, "output", "o", "", "write the seeds to `DIR`, or all to one FILE.csv, .root or .parquet")
	flags.StringVar(&config.Method, "method", "layers", "the `name` of the method: layers, or wedges, which also takes hits that lie on no layer")
	flags.Func("volumes", "use only the detector's volumes with these `ids`, such as 7,8,9 (default all)", func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			id, err := strconv.ParseInt(strings.TrimSpace(part), 10, 32)
			if err != nil {
				return errors.New("want whole numbers with commas between, such as 7,8,9")
			}
			config.Volumes = append(config.Volumes, int32(id))
		}
		return nil
	})
	addPositiveFlag(cmd, &config.PtMin, "pt-min", "search down to this pT in `GeV`; a higher one saves time (default 0.5)")
	addLayoutFlags(cmd, &files.Layout)
	addRegionsFlag(cmd, &regions)
	addBackendFlags(cmd, &backend)
	addPositiveFlag(cmd, &config.Queues, "queues", "as for reconstruct: keep at most `N` events in progress on each device")
	addPositiveFlag(cmd, &config.NominalPt, "nominal-pt", "the pT in `GeV` that seeds are taken to have where there is no field (default 1)")
	addPositiveFlag(cmd, &config.WorkBudget, "work-budget", "fail an event in which one stage tests more than `N` combinations of hits (default 5e8)")
	addJSONFlag(cmd)
	requireFlags(cmd, "detector", "output")
	return cmd
}

func totalSeeds(summary *batch.Summary) (sum batch.EventSummary) {
	sum.Seeded = new(batch.Seeded)
	for _, e := range summary.Events {
		sum.Hits, sum.Skipped, sum.Seeds = sum.Hits+e.Hits, sum.Skipped+e.Skipped, sum.Seeds+e.Seeds
		sum.ComputeMS += e.ComputeMS
	}
	return sum
}

func warnOfSeeds(cmd *cobra.Command, summary *batch.Summary) {
	all, settings := totalSeeds(summary), summary.Settings
	switch {
	case all.Skipped == 0:
	case len(settings.Volumes) == 0 && settings.Method == "layers":
		warnf(cmd, "%d of %d hits lie on no layer of detector %q, and so on no seed; --method wedges takes such hits",
			all.Skipped, all.Hits, settings.Detector)
	case all.Skipped == all.Hits:
		warnf(cmd, "none of the %d hits took part; check that %q is the right detector, its volumes, and that positions are in mm",
			all.Hits, settings.Detector)
	}
}

func printSeedSummary(w io.Writer, summary *batch.Summary) {
	if events := len(summary.Events); events > 0 {
		all := totalSeeds(summary)
		backend := cmp.Or(strings.Join(summary.Settings.Devices, ","), backendName(summary.Device))
		fmt.Fprintf(w, "seeded %s by %s: %s from %s, %.1f ms an event on %s (%s)\n", plural(events, "event"), summary.Settings.Method,
			plural(all.Seeds, "seed"), plural(all.Hits-all.Skipped, "hit"), all.ComputeMS/float64(events), backend, describeDevice(summary.Device))
	}
}

// validateSeeds is the validate command for results that are seeds.
func validateSeeds(cmd *cobra.Command, sources []eventio.Source, results []*batch.Results, config validation.Config) error {
	for _, r := range results {
		if !r.HoldsSeeds() {
			return usagef("%v holds no seeds, as other RESULTS do; validate seeds and tracks apart", r)
		}
	}
	bar := newProgressBar(cmd.ErrOrStderr(), "validating", len(sources))
	reports, err := batch.ValidateSeeds(cmd.Context(), sources, results, config, bar.step)
	if bar.clear(); err != nil {
		return err
	}
	for i := range reports {
		printWarnings(cmd, results[i].String(), reports[i].Warnings())
	}
	var value any = reports
	if len(reports) == 1 {
		value = reports[0]
	}
	return printResult(cmd, value, func(w io.Writer) {
		for i, r := range reports {
			fmt.Fprintf(w, "%s%s: seeds of %s\n", strings.Repeat("\n", min(i, 1)), results[i], plural(r.Events, "event"))
			printWrapped(w, r.String())
			printBins(w, "pT (GeV)", r.ByPt)
			printBins(w, "eta", r.ByEta)
		}
	})
}
