package minimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

func (p *Problem) unit(i int) float64 {
	if p.Unit == nil {
		return 1
	}
	return p.Unit[i]
}

// size is a parameter's order of magnitude, for want of an error.
func (p *Problem) size(i int, x float64) float64 {
	width := p.High[i] - p.Low[i]
	return min(width, max(math.Abs(x), 0.01*min(width, p.unit(i))))
}

// differences takes second derivatives from the gradient, at a thousandth of each error from pt.
// That costs one call for each parameter, or two if central, and none leaves the limits.
func (p *Problem) differences(f Func, pt Point, central bool) (*mat.SymDense, error) {
	n := len(pt.X)
	h := mat.NewSymDense(n, nil)
	for i, x := range pt.X {
		step := 1e-6 * p.size(i, x)
		if pt.Hessian != nil && pt.Hessian.At(i, i) > 0 {
			step = min(1e-3/math.Sqrt(pt.Hessian.At(i, i)), 1e-3*p.size(i, x))
		}
		ends, found := [2]Point{pt, pt}, false
		for side, moved := range [2]float64{x + step, x - step} {
			if found && !central || moved == x || moved > p.High[i] || moved < p.Low[i] {
				continue
			}
			at := slices.Clone(pt.X)
			at[i] = moved
			end, err := p.at(f, at)
			if err != nil {
				return nil, err
			}
			if !math.IsInf(end.Value, 1) {
				ends[side], found = end, true
			}
		}
		for j := 0; j < n && found; j++ {
			v := (ends[0].Gradient[j] - ends[1].Gradient[j]) / (ends[0].X[i] - ends[1].X[i])
			if i != j {
				v /= 2
			}
			h.SetSym(i, j, h.At(i, j)+v)
		}
	}
	return h, nil
}

// measure is HESSE. It takes central differences where strong correlations would magnify the error
// of one-sided ones.
func (p *Problem) measure(pt Point) (*mat.SymDense, error) {
	h, err := p.differences(p.Func, pt, false)
	if err != nil {
		return nil, err
	}
	if unit, _ := scaled(h, indices(len(pt.X))); leastEigenvalue(unit) > 3e-3 {
		return h, nil
	}
	pt.Hessian = p.metric(h, pt.X)
	return p.differences(p.Func, pt, true)
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// scaled returns a part of h with 1, 0 or -1 on the diagonal, and the factors that made it so.
func scaled(h *mat.SymDense, subset []int) (*mat.SymDense, []float64) {
	unit, scale := mat.NewSymDense(len(subset), nil), make([]float64, len(subset))
	for a, i := range subset {
		scale[a] = 1 / math.Sqrt(max(math.Abs(h.At(i, i)), 1e-290))
		for b, j := range subset[:a+1] {
			unit.SetSym(a, b, h.At(i, j)*scale[a]*scale[b])
		}
	}
	return unit, scale
}

func eigen(h *mat.SymDense, vectors bool) (e *mat.EigenSym, ok bool) {
	e = new(mat.EigenSym)
	return e, mat.Norm(h, 1) < math.MaxFloat64 && e.Factorize(h, vectors)
}

func leastEigenvalue(h *mat.SymDense) float64 {
	if e, ok := eigen(h, false); ok {
		return e.Values(nil)[0]
	}
	return math.Inf(-1)
}

// metric returns a positive definite matrix near h. A direction that bends down counts as bending up.
func (p *Problem) metric(h *mat.SymDense, x []float64) *mat.SymDense {
	n := len(x)
	m := mat.NewSymDense(n, nil)
	m.CopySym(h)
	for i := range n {
		span := min(p.High[i]-p.Low[i], 1e3*max(math.Abs(x[i]), p.unit(i)))
		if least := 0.01 / (span * span); span == 0 {
			// A parameter that is held must not disturb the others.
			for j := range n {
				m.SetSym(i, j, 0)
			}
			m.SetSym(i, i, 1)
		} else if !(math.Abs(m.At(i, i)) > least) {
			m.SetSym(i, i, least)
		}
	}
	unit, scale := scaled(m, indices(n))
	m.Zero()
	e, ok := eigen(unit, true)
	if !ok {
		for i, s := range scale {
			m.SetSym(i, i, 1/(s*s))
		}
		return m
	}
	var vectors mat.Dense
	e.VectorsTo(&vectors)
	v := mat.NewVecDense(n, nil)
	for k, value := range e.Values(nil) {
		for i, s := range scale {
			v.SetVec(i, vectors.At(i, k)/s)
		}
		m.SymRankOne(m, max(math.Abs(value), 1e-9), v)
	}
	return m
}

// Covariance inverts the Hessian, with 0 for the parameters that are left out. It fails unless the
// rest is clearly positive definite.
func (pt Point) Covariance(leaveOut func(i int) bool) (covariance *mat.SymDense, ok bool) {
	covariance = mat.NewSymDense(len(pt.X), nil)
	subset := slices.DeleteFunc(indices(len(pt.X)), leaveOut)
	if len(subset) == 0 {
		return covariance, true
	}
	unit, scale := scaled(pt.Hessian, subset)
	var factor mat.Cholesky
	var inverse mat.SymDense
	if !(leastEigenvalue(unit) > 1e-8) || !factor.Factorize(unit) || factor.InverseTo(&inverse) != nil {
		return covariance, false
	}
	for a, i := range subset {
		for b, j := range subset[:a+1] {
			covariance.SetSym(i, j, inverse.At(a, b)*scale[a]*scale[b])
		}
	}
	return covariance, true
}
