package treeio

import (
	"context"
	"errors"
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
)

// A Timing is the median of some repeats after a warm-up, from row-major float32 to predictions.
type Timing struct {
	Rows, Repeats int
	NsPerRow      float64
}

// Batch reads the rows to be timed, which are the table's first if it is long. If it is short they are
// repeated. distinct is the number that were read.
func Batch(m *trees.Model, in *Reader) (rows []float32, distinct int, err error) {
	if rows, err = in.Float32s(rowsWithin(m, batchValues, mostBatch)); err != nil {
		return nil, 0, err
	}
	if len(rows) == 0 {
		return nil, 0, ErrNoRows
	}
	distinct = len(rows) / m.Features()
	if least := rowsWithin(m, batchValues, leastBatch); distinct < least {
		rows = slices.Repeat(rows, least/distinct+1)[:least*m.Features()]
	}
	return rows, distinct, nil
}

// ErrNoRows is the error for a table with nothing to time.
var ErrNoRows = errors.New("the table has no rows")

// TimeBatch gives all rows at once to p, which is a predictor of m, for about the budget.
func TimeBatch(ctx context.Context, p *trees.Predictor, m *trees.Model, rows []float32, budget time.Duration) (Timing, error) {
	n := len(rows) / m.Features()
	raw, pred := make([]float64, n*m.Margins()), make([]float64, n*m.Predictions())
	return repeat(ctx, n, budget, func() error { return p.Predict(ctx, rows, raw, pred) })
}

// TimeSingleRows gives the first rows one by one to [trees.Model.PredictRow], for about the budget.
func TimeSingleRows(ctx context.Context, m *trees.Model, rows []float32, budget time.Duration) (Timing, error) {
	features := m.Features()
	n := min(len(rows)/features, singleRows)
	raw, pred := make([]float64, m.Margins()), make([]float64, m.Predictions())
	return repeat(ctx, n, budget, func() error {
		for i := range n {
			if err := m.PredictRow(rows[i*features:][:features], raw, pred); err != nil {
				return err
			}
		}
		return nil
	})
}

func repeat(ctx context.Context, rows int, budget time.Duration, work func() error) (Timing, error) {
	if rows == 0 {
		return Timing{}, ErrNoRows
	}
	if err := work(); err != nil {
		return Timing{}, err
	}
	var times []time.Duration
	for first := time.Now(); len(times) < leastRepeats || time.Since(first) < budget; {
		if err := ctx.Err(); err != nil {
			return Timing{}, err
		}
		start := time.Now()
		if err := work(); err != nil {
			return Timing{}, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return Timing{rows, len(times), float64(times[len(times)/2]) / float64(rows)}, nil
}
