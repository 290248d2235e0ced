package minimize

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var inf = math.Inf(1)

// within is a problem whose function fails the test if it is called outside the limits.
func within(t *testing.T, low, high []float64, f func(x, gradient []float64) float64) *Problem {
	return &Problem{Low: low, High: high, Func: func(x, gradient []float64) (float64, error) {
		for i := range x {
			if !(x[i] >= low[i] && x[i] <= high[i]) {
				t.Fatalf("called at %v, outside %v to %v", x, low, high)
			}
		}
		return f(x, gradient), nil
	}}
}

func unbounded(t *testing.T, n int, f func(x, gradient []float64) float64) *Problem {
	return within(t, slices.Repeat([]float64{-inf}, n), slices.Repeat([]float64{inf}, n), f)
}

func minimum(t *testing.T, p *Problem, start ...float64) Point {
	t.Helper()
	best, err := p.Minimize(start)
	if err != nil || !best.Converged {
		t.Fatalf("from %v: %+v, %v", start, best, err)
	}
	return best
}

func check(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %g, want %g within %g", name, got, want, tolerance)
	}
}

func keepAll(int) bool { return false }

// A gaussian has correlated parameters, whose errors span six orders of magnitude.
type gaussian struct {
	mean, sigma        []float64
	covariance, weight mat.SymDense
}

func newGaussian(t *testing.T, random *rand.Rand, n int) *gaussian {
	g, root := &gaussian{}, mat.NewDense(n, n+2, nil)
	for i := range n {
		scale := math.Pow(10, 6*random.Float64()-3)
		for j := range n + 2 {
			root.Set(i, j, scale*random.NormFloat64())
		}
		g.mean, g.sigma = append(g.mean, 10*scale*random.NormFloat64()), append(g.sigma, floats.Norm(root.RawRowView(i), 2))
	}
	g.covariance.SymOuterK(1, root)
	var factor mat.Cholesky
	if !factor.Factorize(&g.covariance) || factor.InverseTo(&g.weight) != nil {
		t.Fatal("the covariance is singular")
	}
	return g
}

func (g *gaussian) at(x, gradient []float64) float64 {
	d := floats.SubTo(make([]float64, len(x)), x, g.mean)
	mat.NewVecDense(len(x), gradient).MulVec(&g.weight, mat.NewVecDense(len(x), d))
	return floats.Dot(d, gradient) / 2
}

func TestGaussianGivesItsMeanCovarianceAndIntervals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		n := 1 + round%6
		g := newGaussian(t, random, n)
		p := unbounded(t, n, g.at)
		best := minimum(t, p, make([]float64, n)...)
		covariance, ok := best.Covariance(keepAll)
		if !ok {
			t.Fatal("no covariance")
		}
		for i, sigma := range g.sigma {
			check(t, "a parameter", best.X[i], g.mean[i], 0.007*sigma)
			for j := range n {
				check(t, "a covariance", covariance.At(i, j), g.covariance.At(i, j), 1e-5*sigma*g.sigma[j])
			}
			// The profile of a Gaussian rises by 2 at two of its marginal errors.
			at, outcome, err := p.Cross(best, []int{i}, []float64{-sigma}, 2)
			if outcome != Crossed || err != nil {
				t.Fatalf("outcome %d, %v", outcome, err)
			}
			check(t, "a crossing", at, 2, 0.01)
		}
	}
}

// At a minimum within limits the gradient is 0, or else presses a parameter against its limit.
func TestLimitsGiveTheConstrainedMinimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 100 {
		const n = 4
		g := newGaussian(t, random, n)
		var low, high, start []float64
		for i, sigma := range g.sigma {
			low = append(low, g.mean[i]+sigma*(2*random.NormFloat64()-1))
			high = append(high, low[i]+3*sigma)
			start = append(start, [...]float64{low[i], high[i], low[i] + sigma}[random.IntN(3)])
		}
		best, gradient := minimum(t, within(t, low, high, g.at), start...), make([]float64, n)
		g.at(best.X, gradient)
		for i, x := range best.X {
			free := min(max(x-gradient[i]/g.weight.At(i, i), low[i]), high[i])
			check(t, "a parameter", x, free, 0.007/math.Sqrt(g.weight.At(i, i)))
		}
	}
}

func TestRosenbrocksValley(t *testing.T) {
	p := unbounded(t, 2, func(x, gradient []float64) float64 {
		across := x[1] - x[0]*x[0]
		gradient[0], gradient[1] = 2*(x[0]-1)-400*x[0]*across, 200*across
		return (x[0]-1)*(x[0]-1) + 100*across*across
	})
	for _, start := range [][]float64{{-1.2, 1}, {0, 0}, {30, -50}} {
		best := minimum(t, p, start...)
		x, y := best.X[0], best.X[1]
		check(t, "x", x, 1, 0.005)
		check(t, "y", y, 1, 0.01)
		if want := mat.NewSymDense(2, []float64{2 - 400*y + 1200*x*x, -400 * x, -400 * x, 200}); !mat.EqualApprox(best.Hessian, want, 1e-6) {
			t.Errorf("the Hessian is %v, want %v", best.Hessian, want)
		}
		// Along the curved floor the function is (x-1)^2.
		pt, err := p.Profile(best, best, []int{0}, []float64{-0.5})
		if err != nil {
			t.Fatal(err)
		}
		check(t, "the profile", pt.Value, 2.25, 1e-5)
	}
}

// poisson is the likelihood of a mean, given a count of 3. It is not defined below 0.
func poisson(x, gradient []float64) float64 {
	gradient[0] = 1 - 3/x[0]
	return x[0] - 3*math.Log(x[0])
}

func TestPoissonInterval(t *testing.T) {
	for name, c := range map[string]struct {
		low, direction, end float64
		outcome             Outcome
	}{
		// The ends solve x - 3 - 3 ln(x/3) = 1/2.
		"upper":                 {0, 1, 5.08024, Crossed},
		"lower":                 {0, -1, 1.58397, Crossed},
		"from beyond its reach": {-inf, -10, 1.58397, Crossed},
		"cut by a limit":        {2, -0.3, 2, AtLimit},
	} {
		t.Run(name, func(t *testing.T) {
			p := within(t, []float64{c.low}, []float64{inf}, poisson)
			best := minimum(t, p, 50)
			check(t, "the mean", best.X[0], 3, 0.01)
			check(t, "the Hessian", best.Hessian.At(0, 0), 1.0/3, 0.003)
			at, outcome, err := p.Cross(best, []int{0}, []float64{c.direction}, 0.5)
			if outcome != c.outcome || err != nil {
				t.Fatalf("outcome %d, %v", outcome, err)
			}
			check(t, "the end", best.X[0]+at*c.direction, c.end, 1e-3)
		})
	}
}

func TestFailuresAreReported(t *testing.T) {
	wells := unbounded(t, 1, func(x, gradient []float64) float64 {
		gradient[0] = 4*x[0]*(x[0]*x[0]-1) + 0.2
		return (x[0]*x[0]-1)*(x[0]*x[0]-1) + 0.2*x[0]
	})
	if _, outcome, _ := wells.Cross(minimum(t, wells, 1), []int{0}, []float64{-2}, 0.5); outcome != Lower {
		t.Errorf("a deeper well gives outcome %d", outcome)
	}

	trough := unbounded(t, 2, func(x, gradient []float64) float64 {
		gradient[0], gradient[1] = x[0]+x[1], x[0]+x[1]
		return gradient[0] * gradient[0] / 2
	})
	best := minimum(t, trough, 1, 2)
	if _, ok := best.Covariance(keepAll); ok {
		t.Error("two parameters that act as one have a covariance")
	}
	if _, outcome, _ := trough.Cross(best, []int{0}, []float64{1}, 0.5); outcome != Lost {
		t.Errorf("a flat profile gives outcome %d", outcome)
	}

	if pt, err := unbounded(t, 1, poisson).Minimize([]float64{-1}); pt.Converged || err != nil {
		t.Errorf("a start where the function is not defined gives %+v, %v", pt, err)
	}
	trough.Func = func(_, _ []float64) (float64, error) { return 0, errors.ErrUnsupported }
	if _, err := trough.Minimize([]float64{1, 2}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("the function's error became %v", err)
	}
}
