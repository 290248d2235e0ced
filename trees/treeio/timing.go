package treeio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sagitta-hep/sagitta/trees"
)

const (
	// A batch is long enough to hide the cost of a call, and takes at most batchValues of memory.
	leastBatch, mostBatch = 1 << 16, 1 << 20
	batchValues           = 1 << 24
	// singleRows are enough that a processor cannot learn their branches, if they differ.
	singleRows   = 1 << 13
	leastRepeats = 5
	timeBudget   = 400 * time.Millisecond // for each of the two paths
)

// A Timing has medians of some repeats after a warm-up, from row-major float32 to predictions.
type Timing struct {
	// NsPerRow is in one batch of Rows, and SingleRowNs for [trees.Model.PredictRow].
	NsPerRow    float64 `json:"ns_per_row"`
	SingleRowNs float64 `json:"single_row_ns"`
	Rows        int     `json:"rows"`
	RowsRead    int     `json:"rows_read"`
	// Repeats are those of the batch.
	Repeats int `json:"repeats"`
}

// ErrNoRows is matched by the error for a table with nothing to time.
var ErrNoRows = errors.New("the table has no rows")

// Batch reads the rows to be timed, which are the table's first if it is long. If it is short they are
// repeated. distinct is the number that were read.
func (r *Reader) Batch() (rows []float32, distinct int, err error) {
	features := r.model.Features()
	for room := features * rowsWithin(r.model, batchValues, mostBatch); len(rows) < room; {
		more, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, 0, err
		}
		for _, x := range more[:min(len(more), room-len(rows))] {
			rows = append(rows, float32(x))
		}
	}
	if distinct = len(rows) / features; distinct == 0 {
		return nil, 0, fmt.Errorf("%s: %w", r.path, ErrNoRows)
	}
	if least := rowsWithin(r.model, batchValues, leastBatch); distinct < least {
		rows = slices.Repeat(rows, least/distinct+1)[:least*features]
	}
	return rows, distinct, nil
}

// Time gives a [Reader.Batch] to p, which is a predictor of the reader's model, and then its first rows
// one by one to the model.
func (r *Reader) Time(ctx context.Context, p *trees.Predictor) (t Timing, err error) {
	m, features := r.model, r.model.Features()
	rows, read, err := r.Batch()
	if err == nil {
		t.NsPerRow, t.Repeats, err = TimeBatch(ctx, p, m, rows, timeBudget)
	}
	if err != nil {
		return t, err
	}
	t.Rows, t.RowsRead = len(rows)/features, read
	n, raw, pred := min(t.Rows, singleRows), make([]float64, m.Margins()), make([]float64, m.Predictions())
	t.SingleRowNs, _, err = repeat(ctx, n, timeBudget, func() (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = m.PredictRow(rows[i*features:][:features], raw, pred)
		}
		return err
	})
	return t, err
}

// TimeBatch gives one or more rows at once to p, which is a predictor of m, for about the budget.
func TimeBatch(ctx context.Context, p *trees.Predictor, m *trees.Model, rows []float32, budget time.Duration) (nsPerRow float64, repeats int, err error) {
	n := len(rows) / m.Features()
	raw, pred := make([]float64, n*m.Margins()), make([]float64, n*m.Predictions())
	return repeat(ctx, n, budget, func() error { return p.Predict(ctx, rows, raw, pred) })
}

func repeat(ctx context.Context, rows int, budget time.Duration, work func() error) (nsPerRow float64, repeats int, err error) {
	if err := work(); err != nil {
		return 0, 0, err
	}
	var times []time.Duration
	for first := time.Now(); len(times) < leastRepeats || time.Since(first) < budget; {
		start := time.Now()
		if err := cmp.Or(work(), ctx.Err()); err != nil {
			return 0, 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(rows), len(times), nil
}
