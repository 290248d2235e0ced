package treechoice

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/boost"
)

const (
	// A fit needs leastModels, and two for each of its terms.
	leastModels = 6
	// leastDepths leave two, and so a trend, when one is left out.
	leastDepths = 3
)

// A Fit is a law of throughput, and how well it predicts. Its errors are means of |predicted/measured - 1|.
type Fit struct {
	// Refused says why there is no fit, in which case all else is empty.
	Refused string `json:"refused,omitempty"`
	// Costs add up to a row's time on the fewest threads that were measured.
	Costs []Cost `json:"costs,omitempty"`
	// Collinear names the terms that the grid cannot tell from those with a cost, which then include them.
	Collinear []string `json:"collinear,omitempty"`
	// ThreadExponent is the power of the threads that throughput grows with, or nil if they did not vary.
	ThreadExponent *float64 `json:"thread_exponent,omitempty"`
	// ModelError is for each model when it is left out of the fit, with all its numbers of threads.
	ModelError *float64 `json:"error_model_left_out,omitempty"`
	// DepthError is for each model when all of its depth are left out, or nil if too few would remain.
	DepthError *float64 `json:"error_depth_left_out,omitempty"`

	law   *law
	terms []term
}

// A Cost is the time that a row takes for each unit of a term.
type Cost struct {
	Term string  `json:"term"`
	Ns   float64 `json:"ns"`
}

// An identity is equal for copies of a model, which count as one.
type identity struct {
	Shape
	boost.Work
}

func identify(c *Candidate) identity { return identity{c.Shape, c.Work} }

// distinct lists the keys that models have, each once.
func distinct[K comparable](g Grid, key func(*Candidate) K) (keys []K) {
	for _, c := range g {
		if !slices.Contains(keys, key(c)) {
			keys = append(keys, key(c))
		}
	}
	return keys
}

func newFit(ctx context.Context, terms []term, g Grid) *Fit {
	kept := separable(terms, g)
	if have, need := len(distinct(g, identify)), max(leastModels, 2*len(kept)); have < need {
		return &Fit{Refused: fmt.Sprintf("it needs at least %d different models, and the grid has %d", need, have)}
	}
	if len(kept) == 1 {
		return &Fit{Refused: "the models are too much alike to tell any term from a constant"}
	}
	l, err := fitLaw(terms, g)
	if err != nil {
		return &Fit{Refused: err.Error()}
	}
	modelError, err := leftOut(ctx, terms, g, identify)
	if err != nil {
		return &Fit{Refused: err.Error()}
	}
	f := &Fit{law: l, terms: terms, ModelError: &modelError}
	depth := func(c *Candidate) int { return c.Depth }
	if len(distinct(g, depth)) >= leastDepths {
		if depthError, err := leftOut(ctx, terms, g, depth); err == nil {
			f.DepthError = &depthError
		}
	}
	if len(g[0].Rates) > 1 {
		f.ThreadExponent = &l.exponent
	}
	for _, t := range terms {
		if i := slices.IndexFunc(l.terms, func(k term) bool { return k.name == t.name }); i >= 0 {
			f.Costs = append(f.Costs, Cost{t.name, l.costs[i]})
		} else if slices.ContainsFunc(g, func(c *Candidate) bool { return t.of(c) != 0 }) {
			f.Collinear = append(f.Collinear, t.name)
		}
	}
	return f
}

// leftOut is the mean error of each rate, by a law that was fitted without the models that share its key.
func leftOut[K comparable](ctx context.Context, terms []term, g Grid, key func(*Candidate) K) (mean float64, err error) {
	for _, out := range distinct(g, key) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		others := slices.DeleteFunc(slices.Clone(g), func(c *Candidate) bool { return key(c) == out })
		l, err := fitLaw(terms, others)
		if err != nil {
			return 0, err
		}
		if len(distinct(others, identify)) <= len(l.terms) {
			return 0, errors.New("too few models remain when some are left out")
		}
		for _, c := range g {
			for _, r := range c.Rates {
				if key(c) == out {
					mean += math.Abs(l.rowsPerSecond(c, r.Threads)/r.RowsPerSecond-1) / float64(len(g)*len(c.Rates))
				}
			}
		}
	}
	if !(mean <= math.MaxFloat64) {
		return 0, errors.New("it predicts no time at all for a model that is left out")
	}
	return mean, nil
}

// A Prediction is the rate of a shape, from its hyperparameters alone.
type Prediction struct {
	Shape
	// Refused says why there is no rate.
	Refused       string  `json:"refused,omitempty"`
	Threads       int     `json:"threads,omitempty"`
	RowsPerSecond float64 `json:"rows_per_second,omitempty"`
	// Extrapolated says that the trees or the depth lie outside the grid's, where the fit's errors do not hold.
	Extrapolated bool `json:"extrapolated,omitempty"`
}

// predict gives one for each number of threads in the grid that was fitted, or else one refusal. The
// shape's trees and depth are above 0.
func (f *Fit) predict(g Grid, shape Shape) (all []Prediction) {
	if f.law == nil {
		return []Prediction{{Shape: shape, Refused: "there is no fit"}}
	}
	c := &Candidate{Shape: shape}
	for _, r := range g[0].Rates {
		c.Rates = append(c.Rates, Rate{Threads: r.Threads, RowsPerSecond: f.law.rowsPerSecond(c, r.Threads)})
	}
	// If this model would tell more terms apart, its rate depends on how their cost is shared.
	if slices.ContainsFunc(separable(f.terms, append(slices.Clone(g), c)), func(t term) bool { return slices.Contains(f.Collinear, t.name) }) {
		return []Prediction{{Shape: shape, Refused: "it depends on terms that this grid cannot tell apart; add other depths or rounds"}}
	}
	outside := func(of func(*Candidate) int) bool {
		values := distinct(g, of)
		return of(c) < slices.Min(values) || of(c) > slices.Max(values)
	}
	extrapolated := outside(func(c *Candidate) int { return c.Trees }) || outside(func(c *Candidate) int { return c.Depth })
	for _, r := range c.Rates {
		all = append(all, Prediction{Shape: shape, Threads: r.Threads, RowsPerSecond: r.RowsPerSecond, Extrapolated: extrapolated})
	}
	return all
}
