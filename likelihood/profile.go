package likelihood

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/likelihood/internal/minimize"
	"github.com/sagitta-hep/sagitta/likelihood/internal/nll"
)

// around returns the problem of which r is the minimum, and the indices of parameters.
func (l *Likelihood) around(ctx context.Context, r *Result, names ...string) (*minimize.Problem, []int, error) {
	if r == nil || r.of != l || !r.best.Converged {
		return nil, nil, errors.New("want a converged fit of this likelihood to start from")
	}
	var held []int
	for _, name := range names {
		i, err := l.model.index(name)
		if err != nil {
			return nil, nil, err
		}
		held = append(held, i)
	}
	return l.problem(ctx, nll.LeastDensity), held, nil
}

// guess is a parameter's error, or failing that a first step in its direction.
func (r *Result) guess(i int) float64 {
	if e := r.Parameters[r.of.model.free[i].Name]; e != nil && e.Error > 0 {
		return e.Error
	}
	return 1 / max(math.Abs(r.best.Gradient[i]), math.Sqrt(math.Abs(r.best.Hessian.At(i, i))), 1e-6)
}

// Minos sets the intervals of r's parameters: where the NLL, minimised over the others, has risen by
// 1/2. With weights the rise is scaled as the parameter's variance was. No names mean all. A search
// that fails leaves its interval nil, and r no longer Valid.
func (l *Likelihood) Minos(ctx context.Context, r *Result, names ...string) error {
	if len(names) == 0 {
		for _, p := range l.model.free {
			names = append(names, p.Name)
		}
	}
	problem, indices, err := l.around(ctx, r, names...)
	for k, i := range indices {
		var ends []float64
		for side, step := range [2]float64{-r.guess(i), r.guess(i)} {
			t, outcome, err := problem.Cross(r.best, []int{i}, []float64{step}, r.scale[i]/2)
			if err != nil {
				return l.model.failure(err)
			}
			end := [2]string{"lower", "upper"}[side]
			switch outcome {
			case minimize.Lower:
				r.failf("MINOS found a lower minimum at %s = %g; start the fit from there", names[k], r.best.X[i]+t*step)
			case minimize.Lost:
				r.failf("MINOS found no %s end for %s", end, names[k])
			case minimize.AtLimit:
				r.warnf("the %s end of the MINOS interval of %s is its limit", end, names[k])
				fallthrough
			default:
				ends = append(ends, t*step+0) // adding 0 turns -0 into 0
			}
		}
		if e := r.Parameters[names[k]]; e != nil && len(ends) == 2 {
			e.Minos = ends
		}
	}
	return l.model.failure(err)
}

// Scan returns the NLL above r's minimum with a parameter held at each of the values, and minimised
// over the others. With weights it is scaled to be 1/2 at the ends of the MINOS interval. It is NaN
// where that search fails.
func (l *Likelihood) Scan(ctx context.Context, r *Result, name string, values []float64) ([]float64, error) {
	problem, held, err := l.around(ctx, r, name)
	if err != nil {
		return nil, l.model.failure(err)
	}
	rises := make([]float64, len(values))
	for k, v := range values {
		if p := l.model.free[held[0]]; !(finite(v) && v >= p.Min && v <= p.Max) {
			return nil, l.model.failure(backends.BadSetting("cannot scan %s at %g, outside [%g, %g]", name, v, p.Min, p.Max))
		}
		pt, err := problem.Profile(r.best, r.best, held, []float64{v})
		if err != nil {
			return nil, l.model.failure(err)
		}
		if rises[k] = (pt.Value - r.best.Value) / r.scale[held[0]]; !pt.Converged {
			rises[k] = math.NaN()
		}
	}
	return rises, nil
}

// Contour returns points, anticlockwise, at which the NLL has risen by rise when minimised over all
// but two parameters. A rise of 1/2 reaches out to the MINOS intervals, and 1.15 holds 68%. With
// weights it is scaled as the two variances were, on average. The contour follows a limit that it meets.
func (l *Likelihood) Contour(ctx context.Context, r *Result, x, y string, rise float64, points int) ([][2]float64, error) {
	problem, held, err := l.around(ctx, r, x, y)
	if err != nil {
		return nil, l.model.failure(err)
	}
	if x == y || !(rise > 0 && finite(rise)) || points < 3 || points > 10_000 {
		return nil, l.model.failure(backends.BadSetting("a contour needs two different parameters, a rise above 0, and 3 to 10000 points"))
	}
	i, j, tilt := held[0], held[1], math.Pi/2
	if r.Correlation != nil {
		tilt = math.Acos(r.Correlation[i][j])
	}
	contour := make([][2]float64, points)
	for k := range contour {
		// Each search starts on the ellipse of the covariance.
		angle, radius := 2*math.Pi*float64(k)/float64(points), math.Sqrt(2*rise)
		step := []float64{radius * r.guess(i) * math.Cos(angle), radius * r.guess(j) * math.Cos(angle-tilt)}
		t, outcome, err := problem.Cross(r.best, held, step, rise*(r.scale[i]+r.scale[j])/2)
		if err == nil && outcome != minimize.Crossed && outcome != minimize.AtLimit {
			err = fmt.Errorf("point %d of the contour of %s and %s was not found: the NLL stays flat, or falls, that way", k+1, x, y)
		}
		if err != nil {
			return nil, l.model.failure(err)
		}
		contour[k] = [2]float64{r.best.X[i] + t*step[0], r.best.X[j] + t*step[1]}
	}
	return contour, nil
}
