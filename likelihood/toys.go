package likelihood

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

const maxToys = 1_000_000

// A ToyConfig says how events are drawn from a model.
type ToyConfig struct {
	// Values are the true parameters. Nil means the starting ones.
	Values []float64
	// Events is the exact number to draw. If it is 0, the number is Poisson around the sum of the yields.
	Events int
	Seed   uint64
	// Efficiency, if not nil, is the chance that an event is kept, above 0 and at most 1. Its inverse
	// is the event's weight. The event has the observables in the order of the model.
	Efficiency func(event []float64) float64
}

type generator struct {
	ToyConfig
	model   *Model
	sampler *pdf.Sampler
	mean    float64
}

func (m *Model) generator(c ToyConfig) (g generator, err error) {
	if c.Values, err = m.orStart(c.Values); err != nil {
		return g, err
	}
	values := pdf.Numbers(c.Values, -1)
	g = generator{ToyConfig: c, model: m, mean: m.total(c.Values)}
	if c.Events < 0 || c.Events > maxEvents || c.Events == 0 && !m.extended {
		return g, backends.BadSetting("a toy needs a number of events from 1 to %d, or 0 if the model has yields, not %d", maxEvents, c.Events)
	}
	if n := cmp.Or(float64(c.Events), g.mean); !(n > 0 && n <= maxEvents && g.mean > 0) {
		return g, fmt.Errorf("a toy needs a positive model and up to %d events; it would have %g", maxEvents, n)
	}
	g.sampler, err = pdf.NewSampler(m.tree.Root, values)
	return g, err
}

func (g *generator) draw(r *rand.Rand) (Data, error) {
	observables, n := g.model.tree.Observables, g.Events
	if n == 0 {
		n = int(distuv.Poisson{Lambda: g.mean, Src: r}.Rand())
	}
	d, columns, event := Data{Columns: map[string][]float64{}}, make([][]float64, len(observables)), make([]float64, len(observables))
	for range n {
		if err := g.sampler.Draw(r, event); err != nil {
			return Data{}, err
		}
		if g.Efficiency != nil {
			chance := g.Efficiency(event)
			if !(chance > 0 && chance <= 1) {
				return Data{}, fmt.Errorf("the efficiency at %v is %g; want above 0 and at most 1", event, chance)
			}
			if r.Float64() >= chance {
				continue
			}
			d.Weights = append(d.Weights, 1/chance)
		}
		for k, x := range event {
			columns[k] = append(columns[k], x)
		}
	}
	for k, o := range observables {
		d.Columns[o.Name] = columns[k]
	}
	return d, nil
}

func (g *generator) random(toy int) *rand.Rand { return rand.New(rand.NewPCG(g.Seed, uint64(toy))) }

// Toy draws events from the model.
func (m *Model) Toy(c ToyConfig) (Data, error) {
	g, err := m.generator(c)
	var d Data
	if err == nil {
		d, err = g.draw(g.random(0))
	}
	return d, m.failure(err)
}

// A Study is the outcome of fitting toys.
type Study struct {
	Toys int `json:"toys"`
	// Failed counts the toys that are left out: those with no events, or with no valid fit.
	Failed int             `json:"failed"`
	Pulls  map[string]Pull `json:"pulls"`
}

// A Pull sums up (fitted - true)/error of one parameter. The errors are standard errors.
type Pull struct {
	Mean       float64 `json:"mean"`
	MeanError  float64 `json:"mean_error"`
	Width      float64 `json:"width"`
	WidthError float64 `json:"width_error"`
}

func checkToys(toys int) error {
	if toys < 2 || toys > maxToys {
		return backends.BadSetting("a study has 2 to %d toys, not %d", maxToys, toys)
	}
	return nil
}

// Study draws toys and fits each, from the true values, on a backend as in [Model.Bind].
// A constraint's mean is drawn anew for each
// toy, as its measurement would be. A parameter that has an error in fewer than two toys has no pull.
func (m *Model) Study(ctx context.Context, backend backends.Backend, toys int, c ToyConfig) (*Study, error) {
	g, err := m.generator(c)
	if err = cmp.Or(checkToys(toys), err); err != nil {
		return nil, m.failure(err)
	}
	s, pulls := &Study{Toys: toys, Pulls: map[string]Pull{}}, map[string][]float64{}
	for toy := range toys {
		r, err := g.fit(ctx, backend, toy)
		if err != nil {
			return nil, err
		}
		if r == nil || !r.Valid {
			s.Failed++
			continue
		}
		for i, p := range m.free {
			if e := r.Parameters[p.Name]; e.Error > 0 {
				pulls[p.Name] = append(pulls[p.Name], (e.Value-g.Values[i])/e.Error)
			}
		}
	}
	for name, all := range pulls {
		if n := float64(len(all)); n > 1 {
			mean, width := stat.MeanStdDev(all, nil)
			s.Pulls[name] = Pull{mean, width / math.Sqrt(n), width, width / math.Sqrt(2*(n-1))}
		}
	}
	return s, nil
}

// fit returns nil for a toy with no events.
func (g *generator) fit(ctx context.Context, backend backends.Backend, toy int) (*Result, error) {
	random, m := g.random(toy), *g.model
	data, err := g.draw(random)
	if err != nil || len(data.Columns[m.tree.Observables[0].Name]) == 0 {
		return nil, m.failure(err)
	}
	m.free = m.Parameters()
	for i := range m.free {
		p := &m.free[i]
		if p.Start = min(max(g.Values[i], p.Min), p.Max); p.Constraint != nil {
			p.Constraint.Mean = g.Values[i] + p.Constraint.Sigma*random.NormFloat64()
		}
	}
	l, err := m.Bind(backend, data)
	if err != nil {
		return nil, err
	}
	r, err := l.Fit(ctx)
	return r, errors.Join(err, l.Close())
}
