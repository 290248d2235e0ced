package treechoice

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A law gives a row's time in ns as the sum of each term times its cost, over (threads/fewest)^exponent.
type law struct {
	terms    []term
	costs    []float64
	fewest   int // of the threads that were measured
	exponent float64
}

func (l *law) sum(c *Candidate) (ns float64) {
	for i, t := range l.terms {
		ns += l.costs[i] * t.of(c)
	}
	return ns
}

func (l *law) logThreads(threads int) float64 { return math.Log(float64(threads) / float64(l.fewest)) }

func (l *law) rowsPerSecond(c *Candidate, threads int) float64 {
	return 1e9 / l.sum(c) * math.Exp(l.exponent*l.logThreads(threads))
}

func (l *law) squares(g Grid) (sum float64) {
	for _, c := range g {
		for _, r := range c.Rates {
			miss := math.Log(l.rowsPerSecond(c, r.Threads) / r.RowsPerSecond)
			sum += miss * miss
		}
	}
	return sum
}

// separable returns the terms that the models can tell apart. A model weighs in by its rate, as in a fit.
func separable(terms []term, g Grid) (kept []term) {
	columns := make([][]float64, len(terms))
	for i, t := range terms {
		for _, c := range g {
			columns[i] = append(columns[i], t.of(c)*c.Rates[0].RowsPerSecond)
		}
	}
	for _, i := range independent(columns) {
		kept = append(kept, terms[i])
	}
	return kept
}

// fitLaw finds the least squares of the logarithm of throughput, by Gauss and Newton's method, with no cost
// below 0.
func fitLaw(terms []term, g Grid) (*law, error) {
	start := &law{terms: separable(terms, g), fewest: g[0].Rates[0].Threads}
	l, err := start.linearised(g, func(c *Candidate) float64 { return 1e9 / c.Rates[0].RowsPerSecond })
	if err != nil {
		return nil, err
	}
	const mostSteps, mostHalvings, settled = 50, 20, 1e-8
	for range mostSteps {
		next, err := l.linearised(g, l.sum)
		if err != nil {
			return nil, err
		}
		before := l.squares(g)
		for i := 0; i < mostHalvings && !(next.squares(g) <= before); i++ {
			floats.Add(next.costs, l.costs)
			floats.Scale(0.5, next.costs)
			next.exponent = (next.exponent + l.exponent) / 2
		}
		if !(next.squares(g) < before*(1-settled)) {
			break
		}
		l = next
	}
	return l, nil
}

// linearised returns the best law if each model's sum is near S, where log(sum) = log S + sum/S - 1.
func (l *law) linearised(g Grid, near func(*Candidate) float64) (*law, error) {
	n := len(l.terms)
	// The exponent may have either sign, so it is the difference of two numbers that may not.
	columns := make([][]float64, n+2)
	var y []float64
	for _, c := range g {
		s := near(c)
		for _, r := range c.Rates {
			for i, t := range l.terms {
				columns[i] = append(columns[i], t.of(c)/s)
			}
			columns[n] = append(columns[n], -l.logThreads(r.Threads))
			columns[n+1] = append(columns[n+1], l.logThreads(r.Threads))
			y = append(y, math.Log(1e9/r.RowsPerSecond/s)+1)
		}
	}
	if len(g[0].Rates) == 1 {
		columns = columns[:n]
	}
	x, err := nonNegative(columns, y)
	if err != nil {
		return nil, err
	}
	next := &law{terms: l.terms, costs: x[:n], fewest: l.fewest}
	if len(x) > n {
		next.exponent = x[n] - x[n+1]
	}
	return next, nil
}
