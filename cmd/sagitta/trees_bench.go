package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

// treesBudget is how long each of the two paths is timed.
const treesBudget = 400 * time.Millisecond

type treesTiming struct {
	FormatVersion int           `json:"format_version"`
	NsPerRow      float64       `json:"ns_per_row"`
	SingleRowNs   float64       `json:"single_row_ns"`
	Rows          int           `json:"rows"`
	RowsRead      int           `json:"rows_read"`
	Repeats       int           `json:"repeats"`
	Rounds        string        `json:"rounds"`
	Device        backends.Info `json:"device"`
}

func newTreesBench() *cobra.Command {
	var f treesFlags
	var asJSON bool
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
				t, err := job.time(cmd)
				if errors.Is(err, treeio.ErrNoRows) {
					return fmt.Errorf("%s: %w", args[1], err)
				} else if err != nil {
					return err
				}
				return printResult(cmd, asJSON, t, t.print)
			})
		},
	}
	f.addTo(cmd)
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (job *treesJob) time(cmd *cobra.Command) (*treesTiming, error) {
	rows, read, err := treeio.Batch(job.model, job.in)
	if err != nil {
		return nil, err
	}
	batch, err := treeio.TimeBatch(cmd.Context(), job.predictor, job.model, rows, treesBudget)
	if err != nil {
		return nil, err
	}
	single, err := treeio.TimeSingleRows(cmd.Context(), job.model, rows, treesBudget)
	return &treesTiming{
		FormatVersion: 1, NsPerRow: batch.NsPerRow, SingleRowNs: single.NsPerRow,
		Rows: batch.Rows, RowsRead: read, Repeats: batch.Repeats, Rounds: job.rounds.String(), Device: job.device,
	}, err
}

func (t *treesTiming) print(w io.Writer) {
	fmt.Fprintf(w, "rounds %s on %s (%s)\n", t.Rounds, backendName(t.Device), describeDevice(t.Device))
	fmt.Fprintf(w, "%.1f ns a row in a batch of %d, made of the table's first %d; the median of %d\n", t.NsPerRow, t.Rows, t.RowsRead, t.Repeats)
	fmt.Fprintf(w, "%.1f ns for a single row on the CPU\n", t.SingleRowNs)
}
