package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/trees/treechoice"
)

// noisyPasses is about the step in throughput between neighbours on a front.
const noisyPasses = 0.1

type chooseOptions struct {
	table           treesFlags // of which the categories and the tree are used
	config          treechoice.Config
	metric, backend string
	plot            *output.Run
	rounds, shapes  []string
	threads         []int
}

func newTreesChoose() *cobra.Command {
	var o chooseOptions
	cmd := &cobra.Command{
		Use:   "choose DATA MODEL... --label COLUMN",
		Short: "Weigh models' accuracy against their throughput on this machine",
		Long: `Measure models' accuracy on a labelled table and their throughput on this machine, mark the Pareto front,
and fit throughput to the models' work and to their hyperparameters.

The first rounds of a model are a model too, so a grid needs just one file for each depth. A folder stands
for its .json, .ubj and .txt files. DATA should hold rows that the models were not trained on.

` + treesInputHelp,
		Example: "  sagitta trees choose test.csv models --label x --metric exact --rate 8e6 --plot front.svg\n" +
			"  sagitta trees choose test.csv models --label x --threads 1,2,4 --predict 300x7 --json",
		Args: needArgs("DATA", "MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.config.Label, "label", "", "the `COLUMN` that holds the truth")
	flags.StringVar(&o.metric, "metric", "", "the accuracy `M`: rmse, mae or exact, or for classifiers logloss or error (default by the objective)")
	flags.StringSliceVar(&o.rounds, "rounds", []string{"20", "30", "50", "100", "200", "500", "1000", "all"}, "take each file's first rounds, for a `LIST` of numbers, best and all")
	flags.Var(positive[float64]{&o.config.Required}, "rate", "name the most accurate model that sustains `R` rows a second")
	flags.StringSliceVar(&o.shapes, "predict", nil, "predict the throughput of a `LIST` of TREESxDEPTH, such as 300x7")
	addFileFlag(cmd, &o.plot, "plot", "draw the models and their front in `FILE`: .svg, .png or .pdf", pictureEndings...)
	flags.StringVar(&o.table.categories, "categories", "", "`what` categorical columns hold, as in 'trees predict': values or codes")
	flags.StringVar(&o.table.tree, "tree", "", "the `name` of the tree, in a ROOT file where several would do")
	flags.StringVar(&o.backend, "backend", "auto", "auto, cpu, opencl, cuda, or a `name` from 'sagitta devices' such as cuda:1")
	flags.IntSliceVar(&o.threads, "threads", nil, "time each of a `LIST` of numbers of threads on the CPU (default all cores)")
	addJSONFlag(cmd)
	requireFlags(cmd, "label")
	return cmd
}

// check finds what it can before the minutes that a grid may take.
func (o *chooseOptions) check(data string) error {
	if _, known := treechoice.Titles[treechoice.Metric(o.metric)]; !known && o.metric != "" {
		return usagef("--metric is %q, and must be rmse, mae, exact, logloss or error", o.metric)
	}
	if err := treechoice.CheckRounds(o.rounds); err != nil {
		return fmt.Errorf("--rounds: %w", err)
	}
	for _, text := range o.shapes {
		first, second, _ := strings.Cut(text, "x")
		count, badCount := strconv.Atoi(first)
		depth, badDepth := strconv.Atoi(second)
		if badCount != nil || badDepth != nil || count < 1 || depth < 1 {
			return usagef("--predict: %.32q is not TREESxDEPTH, such as 300x7", text)
		}
		o.config.Shapes = append(o.config.Shapes, treechoice.Shape{Trees: count, Depth: depth})
	}
	slices.Sort(o.threads)
	switch o.threads = slices.Compact(o.threads); {
	case len(o.threads) == 0:
		o.threads = []int{0}
	case len(o.threads) > 1 && o.threads[0] < 1:
		return usagef("--threads lists %d, and each must be at least 1", o.threads[0])
	}
	if info, err := os.Stat(data); err == nil && !info.Mode().IsRegular() {
		return usagef("DATA comes first and is read several times, so %s must be a plain file", data)
	}
	return nil
}

func (o *chooseOptions) run(cmd *cobra.Command, data string, models []string) (err error) {
	if err := o.check(data); err != nil {
		return err
	}
	grid, err := o.load(cmd, models)
	if err != nil {
		return err
	}
	if o.config.Metric, err = grid.Metric(treechoice.Metric(o.metric)); err != nil {
		return err
	}
	o.config.Data = o.table.data(cmd, data)
	in, err := openTable(grid.Model(), grid[0].File, o.config.Data)
	if err != nil {
		return err
	}
	o.table.announceColumns(cmd, grid.Model(), in.Headings)
	in.Close()

	for _, threads := range o.threads {
		backend, failure := sagitta.OpenBackend(o.backend, threads)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, backend.Close()) }()
		if info := backend.Info(); info.Backend != "cpu" && len(o.threads) > 1 {
			return usagef("--threads lists several, but the backend is %s; give --backend cpu", backendName(info))
		}
		o.config.Backends = append(o.config.Backends, backend)
	}
	bar := newProgressBar(cmd.ErrOrStderr(), "", 0)
	o.config.Progress = func(done, total int) { bar.show(fmt.Sprintf("timing %d/%d", done+1, total)) }
	study, err := grid.Study(cmd.Context(), o.config)
	if bar.clear(); err != nil {
		return err
	}
	if study.Noise > noisyPasses {
		warnf(cmd, "the passes differ by %.0f%%, so the machine is busy and the rates are rough", 100*study.Noise)
	}
	// The figures are printed first, so that a plot that cannot be written does not lose them.
	if err := printResult(cmd, study, func(w io.Writer) { printStudy(w, study) }); err != nil {
		return err
	}
	return o.plot.Write(func(path string) error {
		return study.WritePlot(path, fmt.Sprintf("%s (%s)", study.Device.Name, describeDevice(study.Device)))
	})
}

func (o *chooseOptions) load(cmd *cobra.Command, paths []string) (grid treechoice.Grid, err error) {
	files, err := treechoice.Files(paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		m, err := o.table.load(file)
		if err != nil {
			return nil, err
		}
		lacking, err := grid.Add(file, m, o.rounds)
		if err != nil {
			return nil, err
		}
		if lacking != nil && cmd.Flag("rounds").Changed {
			warnf(cmd, "%s has %s, and no model for --rounds %s", file, plural(m.Rounds(), "round"), strings.Join(lacking, ","))
		}
	}
	return grid, nil
}
