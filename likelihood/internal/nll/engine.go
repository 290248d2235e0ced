// Package nll sums the logarithm of a model over events, with its exact gradient, on any backend and
// with the same bits on all. A pass up the model's tree gives the density, and one down it the gradient.
package nll

import (
	"errors"
	"math"
	"sync"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// LeastDensity is the lowest floor: a density below it counts as none.
const LeastDensity = 1e-290

// An Engine holds events on a processor. It serves one goroutine at a time.
type Engine struct {
	events  int
	rounder float64

	root           *sum
	terms          []*term
	leaves         []*leaf
	columns, slots int
	shares         int   // a column
	used           []int // the slots that are read
	numbers        []float64

	stripes []*stripe
	workers []*worker
}

// New copies at least one event to the queues, which the caller closes. There is a column for each
// of the model's observables. No weights mean 1. A device has one queue, and a CPU may have one for
// each thread.
func New(m *pdf.Model, queues []device.Queue, onCPU bool, columns [][]float64, weights []float64) (*Engine, error) {
	e := &Engine{events: len(columns[0]), slots: logSlots, used: []int{slotCoarse, slotFine, slotBelow}, numbers: []float64{0}}
	e.root, e.shares = e.plan(m.Root), take(&e.columns, 1)
	e.divide(queues, onCPU, columns)
	return e, e.SetWeights(weights)
}

// Bytes estimates what an engine allocates.
func Bytes(m *pdf.Model, events int, onCPU bool) float64 {
	var e Engine
	e.plan(m.Root)
	columns := float64(len(m.Observables) + 1)
	for _, l := range e.leaves {
		if l.cached {
			columns += float64(1 + len(l.Args))
		}
	}
	if !onCPU {
		columns += float64(e.columns) + float64(e.slots)/rows
	}
	return 8 * columns * float64(events)
}

// SetWeights replaces the events' weights.
func (e *Engine) SetWeights(weights []float64) error {
	size := float64(e.events)
	for _, w := range weights {
		size += math.Abs(w)
	}
	// No logarithm exceeds 1024, so sums of multiples of this number's last place are exact.
	_, exponent := math.Frexp(1024 * size)
	e.rounder = math.Ldexp(1.5, exponent+1)
	return e.parallel(func(w *worker) error {
		w.eachBlock(func(b *block) {
			b.each(func(place, event int) {
				switch {
				case event >= e.events:
					b.weight[place] = 0
				case weights == nil:
					b.weight[place] = 1
				default:
					b.weight[place] = weights[event]
				}
			})
			device.Upload(w.q, b.weight)
		})
		return w.q.Wait()
	})
}

func (e *Engine) parallel(work func(*worker) error) error {
	errs := make([]error, len(e.workers))
	var others sync.WaitGroup
	for i, w := range e.workers[1:] {
		others.Go(func() { errs[i+1] = work(w) })
	}
	errs[0] = work(e.workers[0])
	others.Wait()
	return errors.Join(errs...)
}

// at does work on every queue, with the model set to the parameters.
func (e *Engine) at(parameters []float64, work func(*worker) error) error {
	values := pdf.Numbers(parameters, -1)
	for _, t := range e.terms {
		t.coefficient = real(t.Coefficient.At(values))
	}
	for _, l := range e.leaves {
		if err := l.bind(values, e.numbers); err != nil {
			return err
		}
	}
	err := e.parallel(func(w *worker) error {
		copy(w.table, e.numbers)
		device.Upload(w.q, w.table)
		return work(w)
	})
	for _, l := range e.leaves {
		l.stale = l.stale && err != nil
	}
	return err
}

// LogSum returns the sum of weight times ln(model), and sets its gradient unless that is nil. Below
// floor the logarithm is continued as a straight line, and below says whether any event needed that.
// Parameters that give a shape no density are a [*pdf.Error].
func (e *Engine) LogSum(parameters, gradient []float64, floor float64) (total float64, below bool, err error) {
	if err := e.at(parameters, func(w *worker) error { return w.evaluate(floor, gradient != nil) }); err != nil {
		return 0, false, err
	}
	if gradient != nil {
		e.chain(parameters, gradient)
	}
	return e.total(slotCoarse) + e.total(slotFine), e.total(slotBelow) > 0, nil
}

// chain turns the derivatives by coefficients and arguments into those by parameters.
func (e *Engine) chain(parameters, gradient []float64) {
	clear(gradient)
	values := pdf.Numbers(parameters, -1)
	add := func(s pdf.Scalar, slope float64) {
		for _, i := range s.Uses {
			values[i] = complex(parameters[i], pdf.Tiny)
			gradient[i] += slope * pdf.Slope(s.At(values))
			values[i] = complex(parameters[i], 0)
		}
	}
	for _, t := range e.terms {
		share := e.total(t.slot)
		add(t.Coefficient, share)
		for _, l := range t.leaves {
			for j, arg := range l.Args {
				if varies(arg) {
					add(arg, t.coefficient*(e.total(l.slot+j)-share*pdf.Slope(l.curves[j].Area)*l.launch.Scale))
				}
			}
		}
	}
}

// Densities returns the model at each event.
func (e *Engine) Densities(parameters []float64) ([]float64, error) {
	densities := make([]float64, e.events+rows)
	return densities[:e.events], e.at(parameters, func(w *worker) (err error) {
		w.eachBlock(func(b *block) {
			w.forward(e.root, b)
			column := w.columns[e.root.value][:b.lanes*rows]
			device.Download(w.q, column)
			if err = errors.Join(err, w.q.Wait()); err == nil {
				b.each(func(place, event int) { densities[event] = column[place] })
			}
		})
		return err
	})
}
