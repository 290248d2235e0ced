package bench

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/likelihood"
)

const fitEvents = 100_000

// In these models each number that ends in a point is the start of a free parameter, in hundredths.
const fourSpecies = `
	  15. * (70. * gaussian(x0, 80., 3.) + 0.3 * gaussian(x0, 80., 8.)) * bifurcated_gaussian(x1, 50., 8., 5.) * bifurcated_gaussian(x2, 35., 8., 12.)
	+ 10. * gaussian(x0, 70., 7.) * breit_wigner(x1, 30., 10.) * gaussian(x2, 45., 10.)
	+ 55. * argus(x0, 1.01, -200., 0.5) * polynomial(x1, -50.) * polynomial(x2, -40., 90.)
	+ 20. * chebyshev(x0, -20., 5., -3., 2.) * gaussian(x1, 72., 8.) * bifurcated_gaussian(x2, 63., 11., 7.)`

var freeNumber = regexp.MustCompile(`(\d+)\.\B`)

// evaluation is one NLL and its gradient, with every parameter changed, on a toy of the model. The
// whole counts as one event, and its rows as hits.
func evaluation(expression string, observables, events int) (workload, error) {
	var spec likelihood.Spec
	spec.Model = likelihood.Expr(freeNumber.ReplaceAllStringFunc(expression, func(number string) string {
		hundredths, _ := strconv.ParseFloat(number, 64) // the pattern matches only numbers
		p := likelihood.Parameter{Name: fmt.Sprint("p", len(spec.Parameters)), Start: hundredths / 100}
		spec.Parameters = append(spec.Parameters, p)
		return p.Name
	}))
	for k := range observables {
		spec.Observables = append(spec.Observables, likelihood.Observable{Name: fmt.Sprint("x", k), Max: 1})
	}
	model, err := likelihood.New(spec)
	if err != nil {
		return workload{}, err
	}
	data, err := model.Toy(likelihood.ToyConfig{Events: events})
	return workload{events: 1, hits: events, start: func(q device.Queue) round {
		l, err := model.Bind(oneQueue{q.(*meter)}, data)
		values, gradient, nudge := make([]float64, len(spec.Parameters)), make([]float64, len(spec.Parameters)), 1e-6
		return func(context.Context) (func() (*Quality, error), error) {
			nudge = -nudge
			for i, p := range spec.Parameters {
				values[i] = p.Start + nudge
			}
			if err == nil {
				_, err = l.NLL(values, gradient)
			}
			return nil, err
		}
	}}, err
}

// oneQueue is a backend whose only queue is being metered.
type oneQueue struct{ *meter }

func (b oneQueue) NewQueue() (device.Queue, error) { return b.meter, nil }

// Info claims one thread, or the likelihood would open queues of its own. A driver refuses float64 itself.
func (b oneQueue) Info() backends.Info {
	if _, isDevice := b.Queue.(device.Profiler); isDevice {
		return backends.Info{Backend: "device", Float64: true}
	}
	return backends.Info{Backend: "cpu", Threads: 1}
}

func fitOf(expression string, observables int) func(*session) (workload, error) {
	return func(*session) (workload, error) { return evaluation(expression, observables, fitEvents) }
}

func atGaussians(_ *session, n int) (workload, error) {
	product := "1"
	for k := range n {
		product += fmt.Sprintf(" * gaussian(x%d, 50., 15.)", k)
	}
	return evaluation(product, n, fitEvents)
}

func atFitEvents(_ *session, events int) (workload, error) { return evaluation(fourSpecies, 3, events) }
