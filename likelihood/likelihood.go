package likelihood

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/likelihood/internal/minimize"
	"github.com/sagitta-hep/sagitta/likelihood/internal/nll"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

const (
	// maxBytes bounds the memory of events and cached shapes.
	maxBytes = 16 << 30
	// A fit of over twice roughEvents estimates its metric from an eighth of its events, or at most that many.
	roughEvents = 8192
	// threadEvents is what one thread takes at a time.
	threadEvents = 32768
)

// A Likelihood is a model with its events on a processor. It serves one goroutine at a time.
type Likelihood struct {
	model        *Model
	events       *sample
	counted      *sample // as the engines have them, with weights over the typical one
	typical      float64
	yields       map[int]float64
	exact, rough *nll.Engine // rough may be nil
	queues       []device.Queue
	given        backends.Backend // to Bind
	own          backends.Backend // nil unless it must be closed
	calls        int
}

// Bind copies the events inside the observables' ranges to a processor. A nil backend is the whole
// CPU. Close the likelihood before the backend.
func (m *Model) Bind(backend backends.Backend, data Data) (*Likelihood, error) {
	l := &Likelihood{model: m, given: backend}
	var err error
	if l.events, err = m.choose(data); err == nil {
		l.counted, l.typical = l.events.counted()
		l.yields = m.yields()
		err = l.open()
	}
	if err != nil {
		return nil, errors.Join(m.failure(err), l.Close())
	}
	return l, nil
}

// runsOn refuses what a device cannot do.
func (m *Model) runsOn(info backends.Info) (err error) {
	name := fmt.Sprintf("%s:%d (%s)", info.Backend, info.Index, info.Name)
	if !info.Float64 {
		return fmt.Errorf("%s has no float64, which fits need; use the backend cpu", name)
	}
	m.tree.Root.Walk(func(t *pdf.Term) {
		for _, l := range t.Leaves {
			if l.Kind == pdf.Custom || l.Inner != "" {
				err = fmt.Errorf("the shape %s is a Go function, which %s cannot run; use the backend cpu", cmp.Or(l.Inner, l.Name), name)
			}
		}
	})
	return err
}

func (l *Likelihood) open() error {
	backend, release, err := cpu.Unless(l.given)
	if err != nil {
		return err
	}
	defer func() { _ = release() }() // what it closes has no queues
	info := backend.Info()
	tree, events, onCPU, queues := l.model.tree, l.counted, info.Backend == "cpu", 1
	if size := nll.Bytes(tree, events.len(), onCPU); size > maxBytes {
		return fmt.Errorf("%d events need %.0f GiB with this model, and the limit is %d", events.len(), size/(1<<30), maxBytes>>30)
	}
	if !onCPU {
		err = l.model.runsOn(info)
	} else if queues = min(info.Threads, device.CeilDiv(events.len(), threadEvents)); l.given == nil || info.Threads > 1 {
		// Launches are too short to share among threads, so each thread has a queue and events of its own.
		if backend, err = cpu.New(cpu.Config{Threads: 1, Level: info.Level}); err == nil {
			l.own = backend
		}
	}
	for err == nil && len(l.queues) < queues {
		var q device.Queue
		if q, err = backend.NewQueue(); err == nil {
			l.queues = append(l.queues, q)
		}
	}
	if err == nil {
		l.exact, err = nll.New(tree, l.queues, onCPU, events.columns, events.weights)
	}
	if err == nil && events.len() > 2*roughEvents {
		few := events.thinned(min(roughEvents, events.len()/8))
		l.rough, err = nll.New(tree, l.queues[:1], onCPU, few.columns, few.weights)
	}
	return err
}

// Close frees the processor's memory. Closing twice is harmless.
func (l *Likelihood) Close() (err error) {
	for _, q := range l.queues {
		err = errors.Join(err, q.Close())
	}
	if l.own != nil {
		err = errors.Join(err, l.own.Close())
	}
	l.queues, l.own = nil, nil
	return l.model.failure(err)
}

// NLL is the sum of the yields, if the model has any, minus the sum over events of weight times
// ln(model), plus the constraints times the typical weight, sum w^2 / sum w. It is +Inf if the model
// is not positive at every event. Nil values are the starting ones. Unless gradient is nil, it is set
// to the exact derivatives.
func (l *Likelihood) NLL(values, gradient []float64) (float64, error) {
	values, err := l.model.orStart(values)
	if err == nil && gradient != nil && len(gradient) != len(values) {
		err = fmt.Errorf("the gradient has room for %d derivatives, not %d", len(gradient), len(values))
	}
	var value float64
	if err == nil {
		value, err = l.evaluate(l.exact, values, gradient, nll.LeastDensity)
	}
	floats.Scale(l.typical, gradient)
	return value * l.typical, l.model.failure(err)
}

// evaluate returns the NLL over the typical weight. That is +Inf where an event has no density, unless
// a higher floor is there to lead away from that.
func (l *Likelihood) evaluate(e *nll.Engine, values, gradient []float64, floor float64) (float64, error) {
	if l.queues == nil {
		return 0, device.ErrClosed
	}
	if e == l.exact {
		l.calls++
	}
	logs, below, err := e.LogSum(values, gradient, floor)
	if err != nil || below && floor == nll.LeastDensity {
		return math.Inf(1), err
	}
	m, rest := l.model, 0.0
	if m.extended {
		rest = m.total(values) / l.typical
	}
	for i, p := range m.free {
		slope := 0.0
		if c := p.Constraint; c != nil {
			pull := (values[i] - c.Mean) / c.Sigma
			rest, slope = rest+float64(pull*pull)/2, pull/c.Sigma
		}
		if gradient != nil {
			if gradient[i] = slope - gradient[i]; m.extended {
				gradient[i] += pdf.Slope(m.tree.Root.Total(pdf.Numbers(values, i))) / l.typical
			}
		}
	}
	return rest - logs, nil
}

func (l *Likelihood) problem(ctx context.Context, floor float64) *minimize.Problem {
	on := func(e *nll.Engine) minimize.Func {
		return func(x, gradient []float64) (float64, error) {
			value, err := l.evaluate(e, x, gradient, floor)
			if _, undefined := errors.AsType[*pdf.Error](err); undefined {
				err = nil
			}
			return value, cmp.Or(err, ctx.Err())
		}
	}
	p := &minimize.Problem{Func: on(l.exact), Unit: l.units()}
	if l.rough != nil {
		p.Rough = on(l.rough)
	}
	for _, parameter := range l.model.free {
		p.Low, p.High = append(p.Low, parameter.Min), append(p.High, parameter.Max)
	}
	return p
}

// leadBack finds values at which every event has a density, from some at which the model is negative.
// It minimises with the logarithm continued below a floor, which it lowers until no event needs it.
func (l *Likelihood) leadBack(ctx context.Context, values []float64) ([]float64, error) {
	floor := 0.03
	if l.model.extended {
		floor *= l.events.total()
	}
	for _, o := range l.model.tree.Observables {
		floor /= o.High - o.Low
	}
	var event int
	for round := range 8 {
		problem := l.problem(ctx, floor*math.Pow(0.01, float64(round/2)))
		if round%2 == 0 {
			// Yields go first and alone. A shape that was free too could turn over to suit a negative one.
			l.model.tree.Root.Walk(func(t *pdf.Term) {
				for _, leaf := range t.Leaves {
					for _, i := range leaf.Uses() {
						problem.Low[i], problem.High[i] = values[i], values[i]
					}
				}
			})
		}
		pt, err := problem.Minimize(values)
		if err != nil {
			return nil, err
		}
		values = pt.X
		densities, err := l.exact.Densities(values)
		if event = slices.IndexFunc(densities, func(f float64) bool { return !(f >= nll.LeastDensity && finite(f)) }); err != nil || event < 0 {
			return values, err
		}
	}
	place := ""
	for k, o := range l.model.tree.Observables {
		place += fmt.Sprintf(", %s = %g", o.Name, l.events.columns[k][event])
	}
	return nil, fmt.Errorf("the model is not positive at the event with %s, neither at the start nor at any values that the search found", place[2:])
}
