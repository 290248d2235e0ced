// Package treeio takes a model of boosted trees through a table: it reads the features, writes the
// predictions, and times the evaluation.
package treeio

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/trees"
)

// Data names a table of features.
type Data struct {
	Path string
	// Tree picks a table, in a ROOT file where several would do.
	Tree string
	// Values says that categorical columns hold the values in [trees.Model.Categories], not their codes.
	Values bool
	Warn   table.Warner
}

// A Reader yields a table's rows as a model takes them.
type Reader struct {
	// Headings are those of the features' columns.
	Headings []string
	// Empty counts the rows so far in which every feature is missing.
	Empty int

	model   *trees.Model
	path    string
	sheet   *table.Sheet
	columns []table.Column
	cells   [][]float64 // what the columns read
	rows    []float64
	next    int64
	piece   int // rows
}

// rowsWithin is the number of a model's rows, up to most, whose features or margins are so many values.
func rowsWithin(m *trees.Model, values, most int) int {
	return min(max(values/max(m.Features(), m.Margins()), 1), most)
}

// Open matches the model's features to columns by name or, if it has no names, takes the leading ones.
func Open(m *trees.Model, d Data) (*Reader, error) {
	var values map[int][]string
	if d.Values {
		values = m.Categories()
		maps.DeleteFunc(values, func(_ int, list []string) bool { return list == nil })
		if len(values) == 0 {
			return nil, fmt.Errorf("%w: the model's file does not say which values belong to which feature's categories, "+
				"so the table must hold codes", backends.ErrConfig)
		}
	}
	sheet, places, err := table.OpenFeatures(d.Path, d.Tree, m.FeatureNames(), m.Features())
	if err != nil {
		return nil, err
	}
	sheet.Warn = d.Warn
	r := &Reader{model: m, path: d.Path, sheet: sheet, cells: make([][]float64, len(places)), piece: rowsWithin(m, 1<<19, 1<<15)}
	for feature, place := range places {
		r.columns = append(r.columns, sheet.Feature(place, values[feature], &r.cells[feature]))
		r.Headings = append(r.Headings, sheet.Heading(place))
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() { r.sheet.Close() }

// Next returns some more rows, one after another, or io.EOF. They are valid until the next call.
func (r *Reader) Next() ([]float64, error) {
	read, err := r.sheet.Read(r.next, r.next+int64(r.piece), r.piece, r.columns...)
	if err != nil {
		return nil, err
	}
	if read.Len() == 0 {
		return nil, io.EOF
	}
	r.next += int64(r.piece)
	r.rows = resized(r.rows, read.Len()*len(r.cells))
	for feature, cells := range r.cells {
		for row, x := range cells {
			r.rows[row*len(r.cells)+feature] = x
		}
	}
	for row := range slices.Chunk(r.rows, len(r.cells)) {
		if !slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) }) {
			r.Empty++
		}
	}
	return r.rows, nil
}

func resized(s []float64, n int) []float64 { return slices.Grow(s[:0], n)[:n] }
