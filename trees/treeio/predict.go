package treeio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/trees"
)

// Predict writes the margins and predictions of all rows as CSV, whole or not at all, and
// returns their number. p is a predictor of the reader's model.
func (r *Reader) Predict(ctx context.Context, p *trees.Predictor, path string) (count int64, err error) {
	// Nine digits tell float32 apart.
	m, digits := r.model, -1
	if m.Library() == "XGBoost" {
		digits = 9
	}
	var n int
	var raw, pred []float64
	columns := append(numbered("raw", m.Margins(), &raw, digits), numbered("pred", m.Predictions(), &pred, digits)...)
	w, err := table.Create("csv", path, table.Part{Rows: func() int { return n }, Columns: columns})
	if err != nil {
		return 0, err
	}
	for ; err == nil; count += int64(n) {
		var rows []float64
		if rows, err = r.Next(); errors.Is(err, io.EOF) {
			return count, w.Commit(true)
		}
		n = len(rows) / m.Features()
		raw, pred = resized(raw, n*m.Margins()), resized(pred, n*m.Predictions())
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = p.Predict64(ctx, rows, raw, pred)
		}
		if err == nil {
			err = w.Append()
		}
	}
	return 0, errors.Join(err, w.Discard())
}

// numbered returns a column for each of a row's width values. A lone one has no number.
func numbered(name string, width int, values *[]float64, digits int) (columns []table.Output) {
	for i := range width {
		columns = append(columns, table.Computed(name+strconv.Itoa(i), func(dst []byte, row int) []byte {
			return strconv.AppendFloat(dst, (*values)[row*width+i], 'g', digits, 64)
		}))
	}
	if width == 1 {
		columns[0].Name = name
	}
	return columns
}
