package treeio

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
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
	var fault error // which is not the output file's
	err = atomicfile.Write(path, func(w *bufio.Writer) error {
		text := appendNames(appendNames(nil, "raw", m.Margins()), "pred", m.Predictions())
		text[len(text)-1] = '\n'
		var rows, raw, pred []float64
		for {
			if _, err := w.Write(text); err != nil {
				return err
			}
			if rows, fault = r.Next(); errors.Is(fault, io.EOF) {
				fault = nil
				return nil
			}
			n := len(rows) / m.Features()
			raw, pred = resized(raw, n*m.Margins()), resized(pred, n*m.Predictions())
			if fault = cmp.Or(fault, ctx.Err()); fault == nil {
				fault = p.Predict64(ctx, rows, raw, pred)
			}
			if fault != nil {
				return fault
			}
			text, count = text[:0], count+int64(n)
			for row := range n {
				text = appendNumbers(text, raw[row*m.Margins():][:m.Margins()], digits)
				text = appendNumbers(text, pred[row*m.Predictions():][:m.Predictions()], digits)
				text[len(text)-1] = '\n'
			}
		}
	})
	return count, cmp.Or(fault, err)
}

func appendNames(text []byte, name string, n int) []byte {
	for i := range n {
		if text = append(text, name...); n > 1 {
			text = strconv.AppendInt(text, int64(i), 10)
		}
		text = append(text, ',')
	}
	return text
}

func appendNumbers(text []byte, values []float64, digits int) []byte {
	for _, x := range values {
		text = append(strconv.AppendFloat(text, x, 'g', digits, 64), ',')
	}
	return text
}
