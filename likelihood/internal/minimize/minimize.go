// Package minimize finds the minimum of a negative log-likelihood whose gradient is known, and the
// errors around it.
//
// As MIGRAD does, it updates a metric from the gradients on its way, stops on the estimated distance
// to the minimum, and checks that against the true second derivatives. Limits bound each step, and
// are not transformed away, so a parameter can start on a limit, reach one and leave it again.
package minimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Func returns its value at x and sets the gradient. Where it is not defined, it returns +Inf.
// An error ends the search.
type Func func(x, gradient []float64) (float64, error)

// A Problem is a function within limits, which may be infinite.
type Problem struct {
	Func Func
	// Rough, if not nil, is a cheaper function with about the same second derivatives.
	Rough     Func
	Low, High []float64
	// Unit, if not nil, is what counts as a modest value of each parameter, in place of 1.
	Unit []float64
}

// A Point is where a search ended.
type Point struct {
	X, Gradient []float64
	Value       float64
	// Distance is how much further the function is expected to fall.
	Distance  float64
	Converged bool
	// Remaining is the step that the measured Hessian would still take, after Minimize.
	Remaining []float64
	// Hessian is measured after Minimize, and otherwise an estimate.
	Hessian *mat.SymDense
}

const (
	// tolerance on Distance leaves each parameter within 0.002 of its error.
	tolerance = 2e-6
	// stalled is the Distance that is accepted where no step goes down, as on a kink. It is MIGRAD's goal in RooFit.
	stalled = 1e-3
	// maxSteps bounds a descent, and maxHalvings one step of it.
	maxSteps, maxHalvings = 1000, 40
)

func (p *Problem) at(f Func, x []float64) (pt Point, err error) {
	pt = Point{X: x, Gradient: make([]float64, len(x))}
	pt.Value, err = f(x, pt.Gradient)
	if sum := pt.Value + floats.Sum(pt.Gradient); math.IsNaN(sum) || math.IsInf(sum, 0) {
		pt.Value = math.Inf(1)
	}
	return pt, err
}

// Minimize searches from start, where the function must be finite.
func (p *Problem) Minimize(start []float64) (Point, error) {
	pt, err := p.at(p.Func, slices.Clone(start))
	if err != nil || math.IsInf(pt.Value, 1) || len(start) == 0 {
		pt.Converged = len(start) == 0
		return pt, err
	}
	if pt.Hessian, err = p.seed(pt); err != nil {
		return pt, err
	}
	for range 5 {
		before := pt.Value
		if pt, err = p.descend(pt, true); err != nil {
			return pt, err
		}
		if pt.Hessian, err = p.measure(pt); err != nil {
			return pt, err
		}
		if pt.Remaining, pt.Distance = p.direction(pt, p.metric(pt.Hessian, pt.X)); pt.Distance < 10*tolerance {
			break
		}
		if before-pt.Value < tolerance && pt.Distance < stalled {
			break
		}
	}
	// The metric stiffens a parameter whose error dwarfs its value, and so can hide a distant minimum.
	if _, positive := pt.Covariance(func(int) bool { return false }); positive {
		if step, fall := p.direction(pt, pt.Hessian); fall > pt.Distance {
			pt.Remaining, pt.Distance = step, fall
		}
	}
	pt.Converged = pt.Distance < stalled
	return pt, nil
}

// seed estimates the Hessian cheaply.
func (p *Problem) seed(pt Point) (*mat.SymDense, error) {
	if p.Rough != nil {
		rough, err := p.at(p.Rough, pt.X)
		if err != nil {
			return nil, err
		}
		if rough.Hessian = pt.Hessian; !math.IsInf(rough.Value, 1) {
			return p.differences(p.Rough, rough, false)
		}
	}
	return p.differences(p.Func, pt, false)
}

// descend takes variable-metric steps from a point that has an estimate of the Hessian. With reseed,
// that is estimated afresh now and then while the minimum is far, as it changes faster than updates learn.
func (p *Problem) descend(pt Point, reseed bool) (Point, error) {
	metric, age := p.metric(pt.Hessian, pt.X), 0
	for range maxSteps {
		var step []float64
		pt.Hessian = metric
		if step, pt.Distance = p.direction(pt, metric); pt.Distance < tolerance {
			break
		}
		next, moved, err := p.search(pt, step)
		if err != nil {
			return pt, err
		}
		if !moved && age == 0 {
			break
		}
		if moved {
			update(metric, pt, next)
			next.Hessian, next.Distance = metric, pt.Distance
			pt = next
		}
		if age++; !moved || reseed && (age >= 3 && pt.Distance > 50 || age > 10+2*len(pt.X)) {
			h, err := p.seed(pt)
			if err != nil {
				return pt, err
			}
			metric, age = p.metric(h, pt.X), 0
		}
	}
	pt.Converged = pt.Distance < stalled
	return pt, nil
}

// search shortens a step until the function falls enough.
func (p *Problem) search(from Point, step []float64) (best Point, moved bool, err error) {
	slope, length := floats.Dot(from.Gradient, step), 1.0
	noise := 4e-16 * math.Abs(from.Value)
	for range maxHalvings {
		x := make([]float64, len(step))
		for i := range x {
			x[i] = min(max(from.X[i]+length*step[i], p.Low[i]), p.High[i])
		}
		if slices.Equal(x, from.X) {
			break
		}
		pt, err := p.at(p.Func, x)
		if err != nil {
			return pt, false, err
		}
		rise := pt.Value - from.Value
		if rise <= 1e-4*length*slope+noise {
			return pt, true, nil
		}
		// The minimum of the parabola through both ends, within reason.
		shorter := 0.3
		if !math.IsInf(rise, 1) {
			shorter = min(max(-slope*length/(2*(rise-slope*length)), 0.1), 0.5)
		}
		length *= shorter
	}
	return from, false, nil
}

// update is that of Broyden, Fletcher, Goldfarb and Shanno, with Powell's damping, which keeps the
// metric positive where the function bends the wrong way.
func update(metric *mat.SymDense, from, to Point) {
	n := len(from.X)
	s := mat.NewVecDense(n, floats.SubTo(make([]float64, n), to.X, from.X))
	y := mat.NewVecDense(n, floats.SubTo(make([]float64, n), to.Gradient, from.Gradient))
	var bs mat.VecDense
	bs.MulVec(metric, s)
	expected, found := mat.Dot(s, &bs), mat.Dot(s, y)
	if !(expected > 0) {
		return
	}
	if found < 0.2*expected {
		keep := 0.8 * expected / (expected - found)
		y.ScaleVec(keep, y)
		y.AddScaledVec(y, 1-keep, &bs)
		found = 0.2 * expected
	}
	metric.SymRankOne(metric, -1/expected, &bs)
	metric.SymRankOne(metric, 1/found, y)
}

// direction minimises the quadratic model within the limits, and returns the fall that it promises.
// A step goes only halfway to a limit that is many errors away, since a yield that is set to 0 in
// passing would take all knowledge of its shape with it.
func (p *Problem) direction(pt Point, metric *mat.SymDense) (step []float64, fall float64) {
	n := len(pt.X)
	low, high := make([]float64, n), make([]float64, n)
	for i, x := range pt.X {
		sigma := 1 / math.Sqrt(metric.At(i, i))
		reach := func(room float64) float64 { return max(room/2, min(room, sigma)) }
		low[i], high[i] = -reach(x-p.Low[i]), reach(p.High[i]-x)
	}
	step, ok := boxed(metric, pt.Gradient, low, high)
	if !ok {
		return make([]float64, n), math.Inf(1)
	}
	s := mat.NewVecDense(n, step)
	return step, max(-floats.Dot(pt.Gradient, step)-mat.Inner(s, metric, s)/2, 0)
}

// boxed minimises g.s + s.B.s/2 for low <= s <= high, by the active-set method.
func boxed(b *mat.SymDense, g, low, high []float64) (s []float64, ok bool) {
	s = make([]float64, len(g))
	held := make([]bool, len(g))
	for i := range held {
		held[i] = low[i] == 0 && g[i] >= 0 || high[i] == 0 && g[i] <= 0
	}
	slope := func(i int) float64 {
		v := g[i]
		for j := range s {
			v += b.At(i, j) * s[j]
		}
		return v
	}
	for range 10 + 4*len(g) {
		var free []int
		var downhill []float64
		for i := range g {
			if !held[i] {
				free, downhill = append(free, i), append(downhill, -slope(i))
			}
		}
		move, ok := solve(b, free, downhill)
		if !ok {
			return s, false
		}
		length, blocker := 1.0, -1
		for k, i := range free {
			if room := max((low[i]-s[i])/move[k], (high[i]-s[i])/move[k]); move[k] != 0 && room < length {
				length, blocker = max(room, 0), k
			}
		}
		for k, i := range free {
			s[i] += length * move[k]
		}
		if blocker >= 0 {
			i := free[blocker]
			if held[i], s[i] = true, high[i]; move[blocker] < 0 {
				s[i] = low[i]
			}
			continue
		}
		release, gain := -1, 1e-12
		for i := range g {
			v := slope(i)
			if held[i] && (v < 0 && s[i] < high[i] || v > 0 && s[i] > low[i]) && v*v/b.At(i, i) > gain {
				release, gain = i, v*v/b.At(i, i)
			}
		}
		if release < 0 {
			break
		}
		held[release] = false
	}
	return s, true
}

// solve takes only the given rows and columns of b.
func solve(b *mat.SymDense, subset []int, right []float64) ([]float64, bool) {
	if len(subset) == 0 {
		return nil, true
	}
	unit, scale := scaled(b, subset)
	var factor mat.Cholesky
	var x mat.VecDense
	floats.Mul(right, scale)
	if !factor.Factorize(unit) || factor.SolveVecTo(&x, mat.NewVecDense(len(right), right)) != nil {
		return nil, false
	}
	return floats.MulTo(right, x.RawVector().Data, scale), true
}
