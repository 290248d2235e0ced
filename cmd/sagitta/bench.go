package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/bench"
	"github.com/sagitta-hep/sagitta/internal/output"
)

func newBench() *cobra.Command {
	var (
		config = bench.Config{Pileup: 50}
		plots  *output.Run
	)
	cmd := &cobra.Command{
		Use:   "bench [INPUT...]",
		Short: "Time each kernel on each processor",
		Long: `Time each kernel, and the whole chain, on each device and at each level of the CPU.
It takes the events of INPUT, all into memory, or else simulates one.`,
		Example: `  sagitta bench
  sagitta bench events --backend cuda --scan none --json
  sagitta bench --backend cpu --scan pileup -o plots`,
		RunE: func(cmd *cobra.Command, inputs []string) (err error) {
			if len(inputs) > 0 && cmd.Flags().Changed("pileup") {
				return usagef("--pileup is for a simulated event, and INPUT was given")
			}
			if config.Time < 0 {
				return usagef("--time %v is negative", config.Time)
			}
			config.Scans = slices.DeleteFunc(config.Scans, func(name string) bool { return name == "none" })
			if err := refuseIdleBenchFlags(cmd, config); err != nil {
				return err
			}
			if config.Events, err = readEvents(inputs); err != nil {
				return err
			}
			return runBench(cmd, config, plots)
		},
	}
	flags := cmd.Flags()
	addDetectorFlag(cmd, &config.Detector, "trackml", detectorHelp)
	flags.StringVar(&config.Tracking.Backend, "backend", "all", "all, or the `names` to measure, such as cpu,cuda:0")
	addThreadsFlag(cmd, &config.Tracking.Threads)
	addReconstructionFlags(cmd, &config.Tracking)
	addPositiveFlag(cmd, &config.Pileup, "pileup", "without INPUT, simulate `N` collisions")
	flags.StringSliceVar(&config.Workloads, "workload", bench.Workloads(), "the `algorithms` to time; layers and wedges are the seed finders")
	flags.StringSliceVar(&config.Scans, "scan", []string{"tracks", "grid"}, "the `scans` to run: none, or any of tracks, grid, pileup, gaussians and fit-rows")
	flags.DurationVar(&config.Time, "time", 200*time.Millisecond, "repeat each measurement for this `long`")
	addFolderFlag(cmd, &plots, "draw plots in `DIR`")
	addJSONFlag(cmd)
	return cmd
}

// refuseIdleBenchFlags knows which workloads and scans heed each flag. The others have inputs of their own.
func refuseIdleBenchFlags(cmd *cobra.Command, config bench.Config) error {
	for _, flag := range []struct{ name, users string }{
		{"preset", "tracking tracks grid pileup"},
		{"pileup", "tracking layers wedges grid"},
		{"detector", "tracking layers wedges tracks grid pileup"},
		{"work-budget", "tracking layers wedges svt hough muon tracks grid pileup"},
	} {
		users := strings.Fields(flag.users)
		heeds := func(name string) bool { return slices.Contains(users, name) }
		if cmd.Flag(flag.name).Changed && !slices.ContainsFunc(slices.Concat(config.Workloads, config.Scans), heeds) {
			return usagef("--%s is only for the workloads and scans %s", flag.name, strings.Join(users, ", "))
		}
	}
	return nil
}

func readEvents(inputs []string) ([]*event.Event, error) {
	if len(inputs) == 0 {
		return nil, nil
	}
	sources, err := eventio.Find(inputs...)
	if err != nil {
		return nil, err
	}
	events := make([]*event.Event, len(sources))
	for i, source := range sources {
		if events[i], err = source.Read(); err != nil {
			return nil, err
		}
	}
	return events, nil
}

func runBench(cmd *cobra.Command, config bench.Config, plots *output.Run) error {
	bar := newProgressBar(cmd.ErrOrStderr(), "", 0)
	config.Progress = func(step string) { bar.show("timing " + step) }
	report, err := bench.Run(cmd.Context(), config)
	bar.clear()
	if report == nil {
		return err
	}
	err = errors.Join(err, printResult(cmd, report, func(w io.Writer) { printBench(w, report) }))
	return errors.Join(err, plots.Write(report.WritePlots))
}

func printBench(w io.Writer, r *bench.Report) {
	if len(r.Chains) == 0 {
		return
	}
	first := r.Chains[0]
	input := plural(first.Events, "event")
	if r.Pileup > 0 {
		input = "1 simulated event of " + plural(r.Pileup, "collision")
	}
	fmt.Fprintf(w, "%s in %s, preset %s. Figures are for one event.\n", input, r.Detector, r.Preset)
	for _, c := range r.Chains {
		fmt.Fprintf(w, "\n%s, %s, on %s: %s (%s)\n", c.Workload, plural(c.Hits, "hit"), c.Target, c.Device.Name, describeDevice(c.Device))
		printKernels(w, r, c)
	}
	for points := r.Scans; len(points) > 0; {
		n := slices.IndexFunc(points, func(p bench.Point) bool { return p.Scan != points[0].Scan })
		if n < 0 {
			n = len(points)
		}
		printScan(w, points[:n])
		points = points[n:]
	}
	fmt.Fprintln(w)
	printTable(w, "workload\ttarget\twall ms\tkernel ms\ttransfer ms\tin flight\tevents/s\tefficiency\tfakes", func(w io.Writer) {
		for _, c := range r.Chains {
			fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%.1f\t%s\n", c.Workload, c.Target, timeCells(c.Cost), c.InFlight, c.EventsPerSecond, qualityCells(c.Quality))
		}
	})
	var explained []string
	for _, c := range r.Chains {
		if c.Quality != nil && !slices.Contains(explained, c.Workload) {
			explained = append(explained, c.Workload)
			printWrapped(w, fmt.Sprintf("\n%-12s%s. Selected are %s.", c.Workload, c.Matching, c.Selection))
		}
	}
}

func printKernels(w io.Writer, r *bench.Report, c bench.Chain) {
	printTable(w, "kernel\tcalls\titems\tkernel ms\twall ms\tM items/s\tshare", func(w io.Writer) {
		for _, k := range r.Results {
			if k.Workload == c.Workload && k.Where == c.Where {
				fmt.Fprintf(w, "%s\t%.4g\t%d\t%.3f\t%.3f\t%.2f\t%.1f%%\n",
					k.Kernel, k.Calls, k.Items, k.KernelMS, k.WallMS, k.ItemsPerSecond/1e6, 100*k.Share)
			}
		}
	})
	if t := c.Traffic; t != nil {
		fmt.Fprintf(w, "%.4g launches, %.4g copies, %.4g host waits; %.3f MB up, %.3f MB down; %.0f MB of buffers\n",
			t.Launches, t.Copies, t.Waits, t.UploadBytes/1e6, t.DownloadBytes/1e6, float64(c.BufferBytes)/1e6)
	}
}

func printScan(w io.Writer, points []bench.Point) {
	fmt.Fprintln(w)
	extra, cells := "buffers MB\tresident MB", func(p bench.Point) string {
		return fmt.Sprintf("%.0f\t%.0f", float64(p.BufferBytes)/1e6, float64(p.ResidentBytes)/1e6)
	}
	if points[0].Batch > 0 {
		extra, cells = "batch\tbatched ms", func(p bench.Point) string {
			if p.Batch == 0 {
				return "-\t-"
			}
			return fmt.Sprintf("%d\t%.3f", p.Batch, p.BatchedMS)
		}
	}
	printTable(w, bench.Axis(points[0].Scan)+"\ttarget\thits\twall ms\tkernel ms\ttransfer ms\t"+extra+"\tefficiency\tfakes", func(w io.Writer) {
		for _, p := range points {
			figures := "over the work budget"
			if p.Refused == "" {
				figures = timeCells(p.Cost) + "\t" + cells(p) + "\t" + qualityCells(p.Quality)
			}
			fmt.Fprintf(w, "%d\t%s\t%d\t%s\n", p.Value, p.Target, p.Hits, figures)
		}
	})
}

func timeCells(c bench.Cost) string {
	return fmt.Sprintf("%.3f\t%.3f\t%.3f", c.WallMS, c.KernelMS, c.TransferMS)
}

func qualityCells(q *bench.Quality) string {
	if q == nil {
		return "no truth\t-"
	}
	return fmt.Sprintf("%.2f%%\t%.2f%%", 100*q.Efficiency, 100*q.FakeRate)
}
