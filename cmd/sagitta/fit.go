package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/likelihood"
	"github.com/sagitta-hep/sagitta/likelihood/fitplot"
)

type fitOptions struct {
	likelihood.Exploration
	backend backends.Backend
	plot    *output.Run
	tree    string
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
	flags.BoolVar(&o.Minos, "minos", false, "find each parameter's profile interval")
	addFileFlag(cmd, &o.plot, "plot", "draw data, model, components and pulls in `FILE`: .svg, .png or .pdf", pictureEndings...)
	flags.StringVar(&o.Scan, "scan", "", "profile the parameter `NAME` over three errors either way")
	flags.StringSliceVar(&o.Contour, "contour", nil, "trace where the profile of two parameters `X,Y` has risen by 1/2")
	addPositiveFlag(cmd, &o.Toys, "toys", "fit `N` unweighted toys of the fitted model, and give their pulls")
	flags.Uint64Var(&o.Seed, "seed", 0, "the same seed `S` gives the same toys")
	flags.StringVar(&o.tree, "tree", "", "the `name` of the tree, in a ROOT file where several would do")
	addOpenBackendFlags(cmd, &o.backend)
	addJSONFlag(cmd)
	needs(cmd, "toys", "seed")
	return cmd
}

func (o *fitOptions) run(cmd *cobra.Command, modelPath, dataPath string) (err error) {
	model, err := likelihood.Load(modelPath)
	if err != nil {
		return err
	}
	if err := o.Check(model); err != nil {
		return err
	}
	data, err := model.ReadData(dataPath, o.tree)
	if err != nil {
		return err
	}
	l, err := model.Bind(o.backend, data)
	if err != nil {
		return fmt.Errorf("%s: %w", dataPath, err)
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	out, err := l.Fit(cmd.Context())
	if err != nil {
		return err
	}
	if out.Valid {
		err = l.Explore(cmd.Context(), out, o.Exploration)
	}
	if err == nil {
		err = o.plot.Write(func(path string) error { return fitplot.Write(path, l, out.Values()) })
	}
	for _, warning := range append(data.Warnings, out.Warnings...) {
		warnf(cmd, "%s", warning)
	}
	if !out.Valid {
		err = errors.Join(errors.New("the fit is not valid"), err)
	}
	return errors.Join(err, printResult(cmd, out, func(w io.Writer) { o.print(w, out) }))
}

func (o *fitOptions) print(w io.Writer, out *likelihood.Result) {
	verdict := map[bool]string{true: "valid", false: "NOT VALID"}[out.Valid]
	fmt.Fprintf(w, "fitted %s, and left out %d outside the range\n%s: NLL %.11g, EDM %.1g, %s\n\n",
		plural(out.Events, "event"), out.Outside, verdict, out.NLL, out.EDM, plural(out.Calls, "call"))
	printTable(w, "parameter\tvalue\terror\t"+map[bool]string{true: "MINOS\t"}[o.Minos]+"most correlated with", func(w io.Writer) {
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
			} else if o.Minos {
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
	printPairs(w, o.Scan+"\trise in NLL", out.Scan)
	printPairs(w, strings.Join(o.Contour, "\t"), out.Contour)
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
