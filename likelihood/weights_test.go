package likelihood_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/sagitta-hep/sagitta/likelihood"
)

func TestTheScaleOfTheWeightsOnlyScalesTheYields(t *testing.T) {
	data := must(model(t, "400 * gaussian(x, 3, 0.2) + 800 * exponential(x, -0.5)").Toy(likelihood.ToyConfig{Efficiency: weighted}))(t)
	const shapes = "mean = { start = 2.9 }\nsigma = { start = 0.3, min = 0.01, max = 2 }\nc = { start = -0.3, constraint = { mean = -0.4, sigma = 0.05 } }"
	for expression, parameters := range map[string]string{
		"f * G + (1 - f) * E":   "f = { start = 0.5, min = 0, max = 1 }",
		"n * G + nb * E":        "n = { start = 300, min = 0 }\nnb = { start = 1000, min = 0 }",
		"nb * E + n * G":        "n = { start = 300 }\nnb = { start = 1000 }",
		"r * n * G + n * E":     "r = { start = 0.3 }\nn = { start = 1000 }",
		"e * n * G + nb * E":    "e = { start = 0.8, constraint = { mean = 0.8, sigma = 0.05 } }\nn = { start = 300 }\nnb = { start = 1000 }",
		"n * (f*G + (1-f) * E)": "f = { start = 0.5, min = 0, max = 1 }\nn = { start = 1000, min = 0 }",
	} {
		t.Run(expression, func(t *testing.T) {
			m := model(t, strings.NewReplacer("G", "gaussian(x, mean, sigma)", "E", "exponential(x, c)").Replace(expression), shapes, parameters)
			var want *likelihood.Result
			for _, scale := range []float64{1, 1e-3, 1e-7, 1e-9, 1e-80, 20, 1e12, 1e80} {
				scaled := likelihood.Data{Columns: data.Columns, Weights: slices.Clone(data.Weights)}
				floats.Scale(scale, scaled.Weights)
				l, got := fit(t, m, scaled)
				if check(t, l.Minos(t.Context(), got)); !got.Valid || len(got.Warnings) > 0 {
					t.Fatalf("times %g: %q", scale, got.Warnings)
				}
				want = cmp.Or(want, got)
				for name, w := range want.Parameters {
					g, unit, what := got.Parameters[name], 1.0, fmt.Sprintf("times %g, %s", scale, name)
					if name[0] == 'n' {
						unit = scale
					}
					near(t, what, g.Value/unit, w.Value, 0.01*w.Error)
					near(t, what+"'s error", g.Error/unit, w.Error, 0.01*w.Error)
					near(t, what+"'s lower end", g.Minos[0]/unit, w.Minos[0], 0.01*w.Error)
					near(t, what+"'s scan", must(l.Scan(t.Context(), got, name, []float64{g.Value + g.Minos[1]}))(t)[0], 0.5, 0.01)
				}
			}
		})
	}
}

func TestEqualWeightsGiveTheFitWithoutAny(t *testing.T) {
	m := model(t, "gaussian(x, mean, sigma)", "mean = { start = 2.8 }", "sigma = { start = 0.3, min = 0 }")
	data := column(slices.Repeat([]float64{2.9, 3.1}, 20)...)
	for _, w := range []float64{1e-200, 1e-7, 1e90} {
		data.Weights = slices.Repeat([]float64{w}, 40)
		_, r := fit(t, m, data)
		near(t, "the width", r.Parameters["sigma"].Value, 0.1, 1e-4)
		near(t, "the mean's error", r.Parameters["mean"].Error, 0.1/math.Sqrt(40), 1e-4)
		near(t, "the NLL", r.NLL/w, 40*(math.Log(0.1*math.Sqrt(2*math.Pi))+0.5), 1e-5)
	}
}

func TestYieldsThatALimitKeepsFromTheDataAreNotValid(t *testing.T) {
	m := model(t, peakOverSlope, "s = { start = 400, min = 1, max = 2000 }", "b = { start = 800, min = 1, max = 2000 }", "c = { start = -0.5 }")
	data := toy(t, m, 1200)
	for _, w := range []float64{1e-9, 1e6} {
		data.Weights = slices.Repeat([]float64{w}, 1200)
		_, r := fit(t, m, data)
		wantWarning(t, r, false, "holds the yields at")
	}
}

func TestAFitIsRightOrNotValid(t *testing.T) {
	data := column(slices.Repeat([]float64{2.9, 3.1}, 20)...)
	for _, unit := range []float64{1e-15, 1e-12, 1e-9, 1e-6, 1e6, 1e9, 1e12} {
		for _, start := range []float64{0, 0.05 / unit} {
			_, r := fit(t, model(t, fmt.Sprintf("gaussian(x, 2.9 + %g * p, 0.1)", unit), fmt.Sprintf("p = { start = %g }", start)), data)
			if p := r.Parameters["p"]; r.Valid {
				near(t, fmt.Sprint("in units of ", unit, ", the shift"), p.Value*unit, 0.1, 1e-3)
				near(t, fmt.Sprint("in units of ", unit, ", its error"), p.Error*unit, 0.1/math.Sqrt(40), 1e-3)
			}
		}
	}
}
