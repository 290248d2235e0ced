package nll

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// Both observables run from 0 to high.
const high = 4

type density = func(x float64) float64

// normalised integrates between the given kinks.
func normalised(f density, kinks ...float64) density {
	cuts, area := append(append([]float64{0}, kinks...), high), 0.0
	for i := range cuts[1:] {
		area += quad.Fixed(f, cuts[i], cuts[i+1], 40, nil, 0)
	}
	return func(x float64) float64 { return f(x) / area }
}

func gauss(mean, sigma float64) density {
	return func(x float64) float64 { return math.Exp(-(x - mean) * (x - mean) / (2 * sigma * sigma)) }
}

func lorentz(mean, width float64) density {
	return func(x float64) float64 { return 1 / ((x-mean)*(x-mean) + width*width/4) }
}

func falling(c float64) density { return func(x float64) float64 { return math.Exp(c * x) } }

// smeared convolves with a Gaussian, by the trapezoid rule.
func smeared(f density, sigma float64) density {
	return func(x float64) (sum float64) {
		for t := -7.0; t <= 7; t += 0.25 {
			sum += f(x+t*sigma) * math.Exp(-t*t/2)
		}
		return sum
	}
}

// shapes has each kind of kernel, beside its formula in terms of the parameters a, b, c and d.
var shapes = map[string]func(a, b, c, d float64) density{
	"gaussian(x, a, b)":                                  func(a, b, _, _ float64) density { return normalised(gauss(a, b)) },
	"gaussian(x, 2, 1)":                                  func(_, _, _, _ float64) density { return normalised(gauss(2, 1)) },
	"breit_wigner(x, a, b)":                              func(a, b, _, _ float64) density { return normalised(lorentz(a, b), a) },
	"exponential(x, -b*c)":                               func(_, b, c, _ float64) density { return normalised(falling(-b * c)) },
	"voigtian(x, a, c, b)":                               func(a, b, c, _ float64) density { return normalised(smeared(lorentz(a, c), b)) },
	"convolve(breit_wigner(x, a, c), gaussian(x, 0, b))": func(a, b, c, _ float64) density { return normalised(smeared(lorentz(a, c), b)) },
	"bifurcated_gaussian(x, a, b, c)": func(a, b, c, _ float64) density {
		return normalised(func(x float64) float64 { return gauss(a, b)(min(x, a)) * gauss(a, c)(max(x, a)) }, a)
	},
	"crystal_ball(x, a, b, c, d)": func(a, b, c, d float64) density {
		return normalised(func(x float64) float64 {
			if t := (x - a) / b; t < -c {
				return math.Pow(d/c, d) * math.Exp(-c*c/2) * math.Pow(d/c-c-t, -d)
			}
			return gauss(a, b)(x)
		}, a-b*c)
	},
	"argus(x, a+d, -c, b)": func(a, b, c, d float64) density {
		return normalised(func(x float64) float64 {
			u := 1 - x*x/((a+d)*(a+d))
			return x * math.Pow(u, b) * math.Exp(-c*u)
		})
	},
	"polynomial(x, a, b)": func(a, b, _, _ float64) density {
		return normalised(func(x float64) float64 { return 1 + a*x + b*x*x })
	},
	"chebyshev(x, a/10, b/10, 0.1, c/10, d/10)": func(a, b, c, d float64) density {
		return normalised(func(x float64) float64 {
			v := 1.0
			for k, coefficient := range []float64{a, b, 1, c, d} {
				v += coefficient / 10 * math.Cos(float64(k+1)*math.Acos(2*x/high-1))
			}
			return v
		})
	},
}

type events struct{ x, y, weights []float64 }

// randomEvents have weights of either sign, after a stretch of equal ones.
func randomEvents(n int) (e events) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		e.x, e.y, e.weights = append(e.x, high*random.Float64()), append(e.y, high*random.Float64()), append(e.weights, 1)
		if i > n/2 {
			e.weights[i] += random.NormFloat64()
		}
	}
	return e
}

func (e events) engine(t *testing.T, model string, queues int, onCPU bool) *Engine {
	m, err := pdf.Compile(model, pdf.Scope{Free: []string{"a", "b", "c", "d", "n"}, Observables: []pdf.Range{{Name: "x", High: high}, {Name: "y", High: high}}})
	if err != nil {
		t.Fatal(err)
	}
	var all []device.Queue
	for range queues {
		all = append(all, devicetest.Queue(t, devicetest.Reference(t)))
	}
	engine, err := New(m, all, onCPU, [][]float64{e.x, e.y}, e.weights)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// around puts a shape into a sum within a product within a sum.
func around(shape string) string {
	return "n * (2*" + shape + " + b*exponential(x, 0.3)) * gaussian(y, c, d) + 5 * gaussian(x, 1, d) * gaussian(y, a, 2)"
}

func (e events) plainSum(shape func(a, b, c, d float64) density, p []float64) (sum float64) {
	a, b, c, d, n := p[0], p[1], p[2], p[3], p[4]
	f, rising, g := shape(a, b, c, d), normalised(falling(0.3)), normalised(gauss(c, d))
	otherX, otherY := normalised(gauss(1, d)), normalised(gauss(a, 2))
	for i, x := range e.x {
		sum += e.weights[i] * math.Log(n*(2*f(x)+b*rising(x))*g(e.y[i])+5*otherX(x)*otherY(e.y[i]))
	}
	return sum
}

func logSum(t *testing.T, e *Engine, p []float64, floor float64) (total float64, gradient []float64, below bool) {
	gradient = make([]float64, len(p))
	total, below, err := e.LogSum(p, gradient, floor)
	if err != nil {
		t.Fatal(err)
	}
	return total, gradient, below
}

func checkSum(t *testing.T, e *Engine, p []float64, floor float64, plain func([]float64) float64) (below bool) {
	t.Helper()
	total, gradient, below := logSum(t, e, p, floor)
	if want := plain(p); !(math.Abs(total-want) < 1e-7) {
		t.Errorf("at %v the sum is %.12g, want %.12g", p, total, want)
	}
	for i, want := range fd.Gradient(nil, plain, p, &fd.Settings{Formula: fd.Central, Step: 1e-5}) {
		if !(math.Abs(gradient[i]-want) < 1e-6*(1+math.Abs(want))) {
			t.Errorf("at %v slope %d is %.10g, want %.10g", p, i, gradient[i], want)
		}
	}
	return below
}

func TestSumAndGradientMatchThePlainFormulas(t *testing.T) {
	e := randomEvents(101) // the last lane is not full
	for text, shape := range shapes {
		t.Run(text, func(t *testing.T) {
			engine := e.engine(t, around(text), 1, true)
			// The second point changes only n, so cached shapes are kept. The third must refresh them.
			for _, p := range [][]float64{{2, 0.6, 1.2, 2.5, 30}, {2, 0.6, 1.2, 2.5, 3}, {1.7, 0.5, 1.4, 3, 3}} {
				if checkSum(t, engine, p, LeastDensity, func(p []float64) float64 { return e.plainSum(shape, p) }) {
					t.Error("a density is said to be below the floor")
				}
			}
		})
	}
}

func TestLogarithmGoesOnAsALineBelowTheFloor(t *testing.T) {
	const floor = 0.01
	e := randomEvents(101)
	engine := e.engine(t, "polynomial(x, a) * exponential(y, 0)", 1, true)
	// The density is negative beyond x = 3.3.
	if !checkSum(t, engine, []float64{-0.3, 0, 0, 0, 0}, floor, func(p []float64) (sum float64) {
		for i, x := range e.x {
			f := (1 + p[0]*x) / (high + p[0]*high*high/2) / high
			sum += e.weights[i] * (math.Log(max(f, floor)) + min(f/floor-1, 0))
		}
		return sum
	}) {
		t.Error("no density is said to be below the floor")
	}
}

func TestBitsDoNotDependOnHowEventsAreDivided(t *testing.T) {
	const text = "gaussian(x, a, b)"
	e, p := randomEvents(2*rows*device.ReduceTile+1001), []float64{2, 0.6, 1.2, 2.5, 30}
	want, wantGradient, _ := logSum(t, e.engine(t, around(text), 1, false), p, LeastDensity)
	if plain := e.plainSum(shapes[text], p); !(math.Abs(want/plain-1) < 1e-11) {
		t.Errorf("the sum is %v, want %v", want, plain)
	}
	for queues := 1; queues <= 3; queues++ {
		if got, gradient, _ := logSum(t, e.engine(t, around(text), queues, true), p, LeastDensity); got != want || !slices.Equal(gradient, wantGradient) {
			t.Errorf("%d queues give %v and %v, and one block %v and %v", queues, got, gradient, want, wantGradient)
		}
	}
}
