// Package caloio clusters files of calorimeter cells, and writes and draws the results.
package caloio

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/calo"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// A file is held in memory, with its results.
const maxRows = 1 << 25

// Columns are those that a file must have.
var Columns = []string{"cell_id", "energy"}

// An Event is one event's cells, in the order of its file.
type Event struct {
	ID     uint64
	Cells  []uint64
	Energy []float32
	Result *calo.Result // set by [Input.Cluster]

	rows *table.Rows
}

// Input is a file of cells. Its events come in the order of their first rows.
type Input struct {
	Events []*Event

	path string
}

// Options give a table's own Tree and Columns, and who to Warn, as in an eventio.Layout.
type Options = table.Options

// Read reads the columns cell_id and energy. Without a column of events, the file is event 0.
func Read(path string, options Options) (*Input, error) {
	sheet, err := options.Open(path, Columns...)
	if err != nil {
		return nil, err
	}
	defer sheet.Close()
	var e Event
	in := &Input{path: path}
	columns := sheet.Mapped(table.Uint64("cell_id", &e.Cells), table.Float32("energy", &e.Energy))
	err = sheet.EachEvent(maxRows, columns, func(id uint64, rows *table.Rows) error {
		in.Events = append(in.Events, &Event{ID: id, Cells: e.Cells, Energy: e.Energy, rows: rows})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Simulate writes events 0 to n-1 as a file that [Read] reads, and calls step after each.
func Simulate(ctx context.Context, path string, g *calo.Geometry, s calo.Simulation, n int, step func(error)) error {
	if n < 1 || n > maxRows/g.Len() {
		return fmt.Errorf("%w: a file holds from 1 to %d events of %d cells, not %d", backends.ErrConfig, maxRows/g.Len(), g.Len(), n)
	}
	ids := make([]uint64, g.Len())
	for i := range ids {
		ids[i] = g.Cell(i).ID
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		fmt.Fprintln(w, "event_id,cell_id,energy")
		for s.Event = range uint64(n) {
			energy, err := g.Simulate(s)
			if err != nil {
				return err
			}
			for i, e := range energy {
				fmt.Fprintf(w, "%d,%d,%s\n", s.Event, ids[i], strconv.FormatFloat(float64(e), 'g', -1, 32))
			}
			if step(nil); ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
		return nil
	})
}
