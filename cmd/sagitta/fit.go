package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/likelihood"
	"github.com/sagitta-hep/sagitta/likelihood/fitplot"
)

// A scan has scanPoints within scanErrors of the minimum, and a contour has contourPoints.
const scanPoints, scanErrors, contourPoints = 21, 3, 24

type fitOptions struct {
	processor        sagitta.Config
	minos, asJSON    bool
	plot, tree, scan string
	contour          []string
	toys             int
	seed             uint64
}

// A fitOutput is a result with what the flags added to it.
type fitOutput struct {
	*likelihood.Result
	Scan    [][2]float64      `json:"scan,omitempty"`
	Contour [][2]float64      `json:"contour,omitempty"`
	Study   *likelihood.Study `json:"study,omitempty"`
}

func newFit() *cobra.Command {
	var o fitOptions
	cmd := &cobra.Command{
		Use:   "fit MODEL.toml DATA",
		Short: "Fit a model to unbinned events by maximum likelihood",
		Long: `Fit a model to unbinned events by maximum likelihood.

DATA is a CSV, ROOT or Parquet table with a column for each observable. Rows outside the ranges are
counted and left out. The exit status is 1 if the fit is not valid. A model file looks like this:

  model = "n_sig * gaussian(M, mean, sigma) + n_bkg * exponential(M, slope)"
  [observables]
  M = [2.6, 3.5]
  [parameters]
  n_sig = { start = 150, min = 0, max = 2000 }
  n_bkg = { start = 600, min = 0 }
  mean = { start = 3.1 }
  slope = { start = -0.5 }
  sigma = 0.05`,
		Example: "  sagitta fit model.toml events.csv --minos --plot fit.svg\n  sagitta fit model.toml events.root --toys 500 --json",
		Args:    cobra.MatchAll(needArgs("MODEL.toml", "DATA"), cobra.ExactArgs(2)),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&o.minos, "minos", false, "find each parameter's profile interval")
	flags.StringVar(&o.plot, "plot", "", "draw data, model, components and pulls in `FILE`: .svg, .png or .pdf")
	flags.StringVar(&o.scan, "scan", "", "profile the parameter `NAME` over three errors either way")
	flags.StringSliceVar(&o.contour, "contour", nil, "trace where the profile of two parameters `X,Y` has risen by 1/2")
	addPositiveFlag(cmd, &o.toys, "toys", "fit `N` unweighted toys of the fitted model, and give their pulls")
	flags.Uint64Var(&o.seed, "seed", 0, "the same seed `S` gives the same toys")
	flags.StringVar(&o.tree, "tree", "", "the `name` of the tree, in a ROOT file where several would do")
	addBackendFlags(cmd, &o.processor)
	addJSONFlag(cmd, &o.asJSON)
	needs(cmd, "toys", "seed")
	return cmd
}

// check finds what would otherwise fail after the fit.
func (o *fitOptions) check(model *likelihood.Model) error {
	if o.contour != nil && (len(o.contour) != 2 || o.contour[0] == o.contour[1]) {
		return usagef("--contour takes two different parameters, as X,Y")
	}
	for i, name := range append([]string{o.scan}, o.contour...) {
		if (i > 0 || name != "") && !slices.ContainsFunc(model.Parameters(), func(p likelihood.Parameter) bool { return p.Name == name }) {
			return usagef("%q is not a free parameter of the model", name)
		}
	}
	if o.toys == 1 {
		return usagef("--toys needs at least 2")
	}
	if o.plot == "" {
		return nil
	}
	if _, err := fitplot.Format(o.plot); err != nil {
		return usageError{err}
	}
	return nil
}

func (o *fitOptions) run(cmd *cobra.Command, modelPath, dataPath string) (err error) {
	backend, err := sagitta.OpenBackend(o.processor.Backend, o.processor.Threads)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, backend.Close()) }()
	model, err := likelihood.Load(modelPath)
	if err != nil {
		return err
	}
	if err := o.check(model); err != nil {
		return err
	}
	plot, err := claimFile(cmd, "plot")
	if err != nil {
		return err
	}
	defer plot.Close()
	data, err := model.ReadData(dataPath, o.tree)
	if err != nil {
		return err
	}
	for _, warning := range data.Warnings {
		warner(cmd)(warning)
	}
	l, err := model.Bind(backend, data)
	if err != nil {
		return fmt.Errorf("%s: %w", dataPath, err)
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	var out fitOutput
	if out.Result, err = l.Fit(cmd.Context()); err != nil {
		return err
	}
	if out.Valid {
		err = o.explore(cmd.Context(), &out, model, l, backend)
	}
	if err == nil {
		err = plot.Write(func(path string) error { return fitplot.Write(path, l, out.Values()) })
	}
	for _, warning := range out.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "sagitta: warning:", warning)
	}
	if !out.Valid {
		err = errors.Join(errors.New("the fit is not valid"), err)
	}
	return errors.Join(err, printResult(cmd, o.asJSON, out, func(w io.Writer) { o.print(w, &out) }))
}

// explore does what the flags ask for around a valid minimum.
func (o *fitOptions) explore(ctx context.Context, out *fitOutput, model *likelihood.Model, l *likelihood.Likelihood, backend backends.Backend) (err error) {
	if o.minos {
		err = l.Minos(ctx, out.Result)
	}
	if o.scan != "" && err == nil {
		p, e := model.Parameters()[slices.Index(out.Names, o.scan)], out.Parameters[o.scan]
		low, high := max(e.Value-scanErrors*e.Error, p.Min), min(e.Value+scanErrors*e.Error, p.Max)
		values := make([]float64, scanPoints)
		for i := range values {
			values[i] = min(low+(high-low)*float64(i)/(scanPoints-1), high)
		}
		var rises []float64
		rises, err = l.Scan(ctx, out.Result, o.scan, values)
		for i, rise := range rises {
			if math.IsNaN(rise) {
				out.Warnings = append(out.Warnings, fmt.Sprintf("the scan leaves out %s = %g, where no minimum was found", o.scan, values[i]))
				continue
			}
			out.Scan = append(out.Scan, [2]float64{values[i], rise})
		}
	}
	if o.contour != nil && err == nil {
		out.Contour, err = l.Contour(ctx, out.Result, o.contour[0], o.contour[1], 0.5, contourPoints)
	}
	if o.toys > 0 && err == nil {
		c := likelihood.ToyConfig{Values: out.Values(), Seed: o.seed}
		if !model.Extended() {
			c.Events = out.Events
		}
		out.Study, err = model.Study(ctx, backend, o.toys, c)
	}
	return err
}

func (o *fitOptions) print(w io.Writer, out *fitOutput) {
	verdict := map[bool]string{true: "valid", false: "NOT VALID"}[out.Valid]
	fmt.Fprintf(w, "fitted %s, and left out %d outside the range\n%s: NLL %.11g, EDM %.1g, %s\n\n",
		plural(out.Events, "event"), out.Outside, verdict, out.NLL, out.EDM, plural(out.Calls, "call"))
	printTable(w, "parameter\tvalue\terror\t"+map[bool]string{true: "MINOS\t"}[o.minos]+"most correlated with", func(w io.Writer) {
		for i, name := range out.Names {
			e := out.Parameters[name]
			cells := []string{name, fmt.Sprintf("%.8g", e.Value), "-"}
			if e.Error > 0 {
				cells[2] = fmt.Sprintf("%.4g", e.Error)
			}
			if e.AtLimit {
				cells[2] += " (at limit)"
			}
			if e.Minos != nil {
				cells = append(cells, fmt.Sprintf("%+.4g %+.4g", e.Minos[0], e.Minos[1]))
			} else if o.minos {
				cells = append(cells, "-")
			}
			partner, most := "-", 0.0
			for j, row := range out.Correlation {
				if j != i && math.Abs(row[i]) > most {
					partner, most = fmt.Sprintf("%s %+.2f", out.Names[j], row[i]), math.Abs(row[i])
				}
			}
			fmt.Fprintln(w, strings.Join(append(cells, partner), "\t"))
		}
	})
	printPairs(w, o.scan+"\trise in NLL", out.Scan)
	printPairs(w, strings.Join(o.contour, "\t"), out.Contour)
	if s := out.Study; s != nil {
		fmt.Fprintf(w, "\n%s, of which %d failed\n", plural(s.Toys, "toy"), s.Failed)
		printTable(w, "pull of\tmean\twidth", func(w io.Writer) {
			for _, name := range out.Names {
				if p, ok := s.Pulls[name]; ok {
					fmt.Fprintf(w, "%s\t%+.3f +- %.3f\t%.3f +- %.3f\n", name, p.Mean, p.MeanError, p.Width, p.WidthError)
				}
			}
		})
	}
}

func printPairs(w io.Writer, header string, pairs [][2]float64) {
	if pairs == nil {
		return
	}
	fmt.Fprintln(w)
	printTable(w, header, func(w io.Writer) {
		for _, p := range pairs {
			fmt.Fprintf(w, "%.8g\t%.8g\n", p[0], p[1])
		}
	})
}
