package likelihood

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// counted returns the events with their weights over the typical one, sum w^2 / sum w. They then add
// up to the effective number of events, so that 1/2 in the NLL is about one standard deviation, as
// the search's tolerances and the constraints assume.
func (s *sample) counted() (counted *sample, typical float64) {
	if s.weights == nil {
		return s, 1
	}
	counted = new(*s)
	counted.weights = make([]float64, len(s.weights))
	// Squares are taken near 1, where they cannot underflow.
	largest, sum, squares := floats.Norm(s.weights, math.Inf(1)), 0.0, 0.0
	for _, w := range s.weights {
		w /= largest
		sum, squares = sum+w, squares+float64(w*w)
	}
	typical = largest * (squares / sum)
	for i, w := range s.weights {
		counted.weights[i] = w / typical
	}
	return counted, typical
}

func (m *Model) total(values []float64) float64 {
	return real(m.tree.Root.Total(pdf.Numbers(values, -1)))
}

// yields returns, by index, the free parameters that carry the weights' scale, each with how fast
// the model's integral rises with it. The integral is linear in a factor common to them all, which
// tells n from r in n * f + r * n * g.
func (m *Model) yields() map[int]float64 {
	values, slopes := m.start(), make([]float64, len(m.free))
	for i := range values {
		values[i] = cmp.Or(values[i], 1)
	}
	var candidates []int
	for i := range values {
		slopes[i] = pdf.Slope(m.tree.Root.Total(pdf.Numbers(values, i)))
		if m.extended && math.Abs(slopes[i]*values[i]) > 1e-12*math.Abs(m.total(values)) {
			candidates = append(candidates, i)
		}
	}
	share := func(i int) float64 {
		if m.free[i].Constraint != nil {
			return 0 // an efficiency, rather than the yield that it multiplies
		}
		return math.Abs(slopes[i] * values[i])
	}
	slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(share(j), share(i)) })
	yields := map[int]float64{}
	for _, i := range candidates {
		yields[i] = slopes[i]
		var at [3]float64
		for k := range at {
			scaled := slices.Clone(values)
			for j := range yields {
				scaled[j] *= float64(k + 1)
			}
			at[k] = m.total(scaled)
		}
		if !(math.Abs(at[0]-2*at[1]+at[2]) <= 1e-12*(math.Abs(at[0])+math.Abs(at[2]))) {
			delete(yields, i)
		}
	}
	return yields
}

// units gives each yield the value that stands for one typical event.
func (l *Likelihood) units() []float64 {
	if l.events.weights == nil {
		return nil
	}
	units := slices.Repeat([]float64{1}, len(l.model.free))
	for i, slope := range l.yields {
		units[i] = l.typical / math.Abs(slope)
	}
	return units
}

// inProportion scales starting yields that are far from the sum of the weights by one factor, as far
// as their limits allow. Those that are constrained stay.
func (l *Likelihood) inProportion(values []float64) []float64 {
	const far = 30
	m, factor := l.model, l.events.total()/math.Abs(l.model.total(values))
	if l.events.weights == nil || !finite(factor) || factor < far && factor > 1.0/far {
		return values
	}
	values = slices.Clone(values)
	for i := range l.yields {
		if p := m.free[i]; p.Constraint == nil {
			values[i] = min(max(values[i]*factor, p.Min), p.Max)
		}
	}
	return values
}

// checkYields fails a fit whose yields a limit keeps from the data, which bends their ratios and so the shapes.
func (l *Likelihood) checkYields(r *Result) {
	sum, fitted := l.events.total(), l.model.total(r.best.X)
	if math.Abs(fitted-sum) <= 5*math.Sqrt(sum)*math.Sqrt(l.typical) {
		return
	}
	for i, p := range l.model.free {
		x := r.best.X[i]
		if _, yield := l.yields[i]; yield && r.Parameters[p.Name].AtLimit && (fitted < sum) == (p.Max-x < x-p.Min) && (fitted < sum || p.Min > 0) {
			r.failf("a limit of %s holds the yields at %g, but the data add up to %g", p.Name, fitted, sum)
		}
	}
}
