package treechoice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

// mostRows bounds a table, whose labels are held in memory. Its features are not.
const mostRows = 1 << 26

// readLabels refuses a column that is also one of the features.
func readLabels(c Config, features []string, outputs int) ([]float64, error) {
	sheet, places, err := table.OpenFeatures(c.Data.Path, c.Data.Tree, []string{c.Label}, 1)
	if err != nil {
		return nil, err
	}
	defer sheet.Close()
	sheet.Warn = c.Data.Warn
	heading := sheet.Heading(places[0])
	if slices.Contains(features, heading) {
		return nil, fmt.Errorf("%s: the label %q is one of the %d columns that the models take as features", c.Data.Path, heading, len(features))
	}
	var labels []float64
	rows, err := sheet.Read(0, mostRows+1, mostRows, sheet.Feature(places[0], nil, &labels))
	if err != nil {
		return nil, err
	}
	if len(labels) == 0 {
		return nil, fmt.Errorf("%s: %w", c.Data.Path, treeio.ErrNoRows)
	}
	for row, label := range labels {
		if err := c.Metric.checkLabel(label, outputs); err != nil {
			return nil, rows.Errorf(row, "the label %q %w", heading, err)
		}
	}
	return labels, nil
}

// withPredictor frees a predictor's buffers after each use, as a grid's would together be large.
func withPredictor(b backends.Backend, c *Candidate, use func(*trees.Predictor) error) error {
	p, err := trees.NewPredictor(b, c.model)
	if err == nil {
		err = errors.Join(use(p), p.Close())
	}
	if err != nil {
		return fmt.Errorf("%s, %d rounds: %w", c.File, c.Rounds, err)
	}
	return nil
}

// score sets every model's accuracy, and returns the number of rows.
func (g Grid) score(ctx context.Context, c Config, b backends.Backend) (int, error) {
	in, err := treeio.Open(g.Model(), c.Data)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	features, margins := g.Model().Features(), g.Model().Margins()
	labels, err := readLabels(c, in.Headings, margins)
	if err != nil {
		return 0, err
	}
	scorers := slices.Repeat([]scorer{{metric: c.Metric, low: slices.Min(labels), high: slices.Max(labels)}}, len(g))
	for rest := labels; ; {
		rows, err := in.Next()
		n := len(rows) / features
		if ended := errors.Is(err, io.EOF); ended && len(rest) == 0 {
			break
		} else if ended || n > len(rest) {
			return 0, fmt.Errorf("%s: the %d labels are not one for each row of features", c.Data.Path, len(labels))
		} else if err != nil {
			return 0, err
		}
		raw, room := make([]float64, n*margins), make([]float64, n*margins)
		for i, m := range g {
			width := m.model.Predictions()
			pred := room[:n*width]
			if err := withPredictor(b, m, func(p *trees.Predictor) error { return p.Predict64(ctx, rows, raw, pred) }); err != nil {
				return 0, err
			}
			scorers[i].link = m.forest().Link.Function
			for row, label := range rest[:n] {
				scorers[i].add(pred[row*width:][:width], label)
			}
		}
		rest = rest[n:]
	}
	for i, m := range g {
		if m.Accuracy = scorers[i].value(); !(m.Accuracy <= math.MaxFloat64) {
			return 0, fmt.Errorf("%s, %d rounds: the %s on %s is %v", m.File, m.Rounds, Titles[c.Metric], c.Data.Path, m.Accuracy)
		}
	}
	return len(labels), nil
}
