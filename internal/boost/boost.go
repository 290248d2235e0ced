// Package boost evaluates forests on any backend.
package boost

import (
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/forest"
)

// Block is the number of rows that a vector unit takes at once. A part of a block costs nearly as
// much as a whole one.
const Block = 512

// A Plan is a forest made ready for evaluation. Any number of workers may share it.
type Plan struct{ Forest *forest.Forest }

// NewPlan returns the plan of a forest, which must not change afterwards.
func NewPlan(f *forest.Forest) *Plan { return &Plan{f} }

// Row sets raw to the sums of one row, on the CPU.
func (p *Plan) Row(row []float32, raw []float64) {
	wide := make([]float64, len(row))
	for i, x := range row {
		wide[i] = float64(x)
	}
	p.Forest.Walk(wide, raw)
}

// Row64 is [Plan.Row] for float64.
func (p *Plan) Row64(row, raw []float64) { p.Forest.Walk(row, raw) }

// A Worker evaluates any number of plans for one goroutine: on the CPU on that goroutine alone, and
// otherwise on a queue of its own.
type Worker struct{}

// NewWorker returns a worker that is valid until it or its backend is closed.
func NewWorker(b backends.Backend) (*Worker, error) { return &Worker{}, nil }

// Sums takes whole rows of the forest's features, and sets raw to as many rows of its outputs.
// [forest.Forest.Finish] makes margins and predictions of them.
func (w *Worker) Sums(p *Plan, rows []float32, raw []float64) error {
	f := p.Forest
	for i := range len(rows) / f.Features {
		p.Row(rows[i*f.Features:][:f.Features], raw[i*f.Outputs():][:f.Outputs()])
	}
	return nil
}

// Sums64 is [Worker.Sums] for float64.
func (w *Worker) Sums64(p *Plan, rows, raw []float64) error {
	f := p.Forest
	for i := range len(rows) / f.Features {
		p.Row64(rows[i*f.Features:][:f.Features], raw[i*f.Outputs():][:f.Outputs()])
	}
	return nil
}

// Close frees the worker's buffers.
func (w *Worker) Close() error { return nil }
