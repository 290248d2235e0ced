package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/sagitta-hep/sagitta/trees/treechoice"
)

func printStudy(w io.Writer, s *treechoice.Study) {
	fmt.Fprintf(w, "%s: the %s of %q over %s\n", s.Metric, treechoice.Titles[s.Metric], s.Label, plural(s.Rows, "row"))
	fmt.Fprintf(w, "throughput: million rows a second on %s (%s); * marks the Pareto front\n", backendName(s.Device), describeDevice(s.Device))
	fmt.Fprintf(w, "each is the median of %d passes, which differ from it by %.1f%% on average\n\n", treechoice.Passes, 100*s.Noise)
	// A device is timed once, however many units it has.
	on := func(threads int) string {
		if s.Device.Backend != "cpu" {
			return backendName(s.Device)
		}
		return plural(threads, "thread")
	}
	header := "file\trounds\tshape\t" + string(s.Metric)
	for _, r := range s.Models[0].Rates {
		header += "\t" + on(r.Threads)
	}
	printTable(w, header, func(w io.Writer) {
		for _, m := range s.Models {
			fmt.Fprintf(w, "%s\t%d\t%v\t%#.5g", m.File, m.Rounds, m.Shape, m.Accuracy)
			for _, r := range m.Rates {
				if fmt.Fprintf(w, "\t%#.4g", r.RowsPerSecond/1e6); r.Front {
					fmt.Fprint(w, " *")
				}
			}
			fmt.Fprintln(w)
		}
	})
	fewest := on(s.Models[0].Rates[0].Threads)
	printThroughputFit(w, "the work", s.ByWork, fewest, 17)
	printThroughputFit(w, "the hyperparameters", s.ByShape, fewest, 23)

	if len(s.Predictions)+len(s.Choices) > 0 {
		fmt.Fprintln(w)
	}
	for _, p := range s.Predictions {
		if p.Refused != "" {
			fmt.Fprintf(w, "%v is not predicted: %s\n", p.Shape, p.Refused)
			continue
		}
		fmt.Fprintf(w, "%v on %s is predicted at %.3g million rows a second", p.Shape, on(p.Threads), p.RowsPerSecond/1e6)
		if p.Extrapolated {
			fmt.Fprint(w, "; it lies outside the grid, where the error is unknown")
		}
		fmt.Fprintln(w)
	}
	for _, c := range s.Choices {
		fmt.Fprintf(w, "for %.6g million rows a second on %s, ", s.Required/1e6, on(c.Threads))
		if c.Model == nil {
			fmt.Fprintln(w, "no model is fast enough")
			continue
		}
		m := s.Models[*c.Model]
		fmt.Fprintf(w, "choose %s --rounds %d (%v, %s %#.5g)\n", m.File, m.Rounds, m.Shape, s.Metric, m.Accuracy)
	}
}

// printThroughputFit sets the errors beside the percentage that Wassermann et al. give for their like fit.
func printThroughputFit(w io.Writer, source string, f *treechoice.Fit, fewest string, paper int) {
	if f.Refused != "" {
		fmt.Fprintf(w, "\nno fit of throughput to %s: %s\n", source, f.Refused)
		return
	}
	var terms []string
	for _, c := range f.Costs {
		terms = append(terms, strings.TrimSuffix(fmt.Sprintf("%.3g %s", c.Ns, c.Term), " row"))
	}
	fmt.Fprintf(w, "\nfit of throughput to %s\n  ns a row on %s = %s\n", source, fewest, strings.Join(terms, " + "))
	if f.Collinear != nil {
		fmt.Fprintf(w, "  this grid cannot tell %s from these terms, whose costs include theirs\n", strings.Join(f.Collinear, " or "))
	}
	if f.ThreadExponent != nil {
		fmt.Fprintf(w, "  throughput grows as threads^%.2f\n", *f.ThreadExponent)
	}
	fmt.Fprintf(w, "  mean error on a model left out: %.1f%% (Wassermann et al. report %d%% for theirs)\n", 100**f.ModelError, paper)
	if f.DepthError != nil {
		fmt.Fprintf(w, "  mean error on a depth left out: %.1f%%\n", 100**f.DepthError)
	} else {
		fmt.Fprintln(w, "  the grid is too small to leave out a depth, so that error holds only for other rounds of these files")
	}
}
