package minimize

import (
	"math"
	"slices"
)

// Profile minimises with some parameters held at values. It starts from a point nearby, moved as far
// as the Hessian at the minimum best predicts. If the function is not defined there, Value is +Inf.
func (p *Problem) Profile(best, near Point, held []int, values []float64) (Point, error) {
	inner := Problem{Func: p.Func, Rough: p.Rough, Low: slices.Clone(p.Low), High: slices.Clone(p.High), Unit: p.Unit}
	plain, metric := slices.Clone(near.X), p.metric(best.Hessian, best.X)
	for k, i := range held {
		plain[i], inner.Low[i], inner.High[i] = values[k], values[k], values[k]
	}
	predicted := Point{X: plain, Gradient: slices.Clone(near.Gradient)}
	for j := range plain {
		for _, i := range held {
			predicted.Gradient[j] += metric.At(i, j) * (plain[i] - near.X[i])
		}
	}
	start, _ := inner.direction(predicted, metric)
	for i := range start {
		start[i] = min(max(plain[i]+start[i], inner.Low[i]), inner.High[i])
	}
	pt, err := p.at(p.Func, start)
	if err == nil && math.IsInf(pt.Value, 1) {
		pt, err = p.at(p.Func, plain)
	}
	if err != nil || math.IsInf(pt.Value, 1) {
		return pt, err
	}
	pt.Hessian = metric
	return inner.descend(pt, false)
}

// An Outcome says how the search for a crossing ended.
type Outcome uint8

// The outcomes.
const (
	Crossed Outcome = iota
	AtLimit         // a limit came first
	Lower           // the function is lower on the way than at its supposed minimum
	Lost            // no crossing was found
)

// Cross is MINOS: it finds the t at which the profile has risen by rise, with the held parameters at
// their best values plus t times direction. The search starts at t = 1.
func (p *Problem) Cross(best Point, held []int, direction []float64, rise float64) (float64, Outcome, error) {
	limit := math.Inf(1)
	for k, i := range held {
		if d := direction[k]; d != 0 {
			limit = min(limit, max((p.Low[i]-best.X[i])/d, (p.High[i]-best.X[i])/d))
		}
	}
	inside, outside, near := 0.0, math.Inf(1), best
	values := make([]float64, len(held))
	t := min(1, limit)
	for range 40 {
		for k, i := range held {
			values[k] = min(max(best.X[i]+t*direction[k], p.Low[i]), p.High[i])
		}
		pt, err := p.Profile(best, near, held, values)
		if err != nil {
			return 0, Lost, err
		}
		risen, slope := pt.Value-best.Value, 0.0
		for k, i := range held {
			slope += pt.Gradient[i] * direction[k]
		}
		// Newton's step on the square root, which is nearly a straight line.
		next := t + 2*(math.Sqrt(rise*risen)-risen)/slope
		switch {
		case risen < -0.01:
			return t, Lower, nil
		case pt.Converged && math.Abs(risen-rise) < 0.01*rise && math.Abs(next-t) < 0.02*t:
			return min(next, limit), Crossed, nil
		case risen < rise && t == limit:
			return t, AtLimit, nil
		case risen < rise:
			inside, near = t, pt
		default:
			outside = t
		}
		if !(next > inside && next < min(outside, 4*t)) {
			next = min((inside+outside)/2, 4*t)
		}
		t = min(next, limit)
	}
	return t, Lost, nil
}
