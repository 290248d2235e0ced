package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

type treesTiming struct {
	FormatVersion int `json:"format_version"`
	treeio.Timing
	Rounds string        `json:"rounds"`
	Device backends.Info `json:"device"`
}

func newTreesBench() *cobra.Command {
	var f treesFlags
	cmd := &cobra.Command{
		Use:   "bench MODEL DATA",
		Short: "Time a model on a table's rows",
		Long: `Time a model on a table's rows, from row-major float32 in memory to predictions.

The rows go in one batch, and then one at a time on one thread of the CPU. A short table is repeated to
fill the batch. Each time is the median of repeats after a warm-up.

` + treesInputHelp,
		Example: "  sagitta trees bench model.json rows.csv --threads 1 --json",
		Args:    cobra.MatchAll(needArgs("MODEL", "DATA"), cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(cmd, args[0], args[1], func(job *treesJob) error {
				timing, err := job.in.Time(cmd.Context(), job.predictor)
				if err != nil {
					return err
				}
				t := treesTiming{1, timing, job.rounds.String(), f.backend.Info()}
				return printResult(cmd, t, t.print)
			})
		},
	}
	f.addTo(cmd)
	addJSONFlag(cmd)
	return cmd
}

func (t *treesTiming) print(w io.Writer) {
	fmt.Fprintf(w, "rounds %s on %s (%s)\n", t.Rounds, backendName(t.Device), describeDevice(t.Device))
	fmt.Fprintf(w, "%.1f ns a row in a batch of %d, made of the table's first %d; the median of %d\n", t.NsPerRow, t.Rows, t.RowsRead, t.Repeats)
	fmt.Fprintf(w, "%.1f ns for a single row on the CPU\n", t.SingleRowNs)
}
