package likelihood_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/likelihood"
)

func reference(t *testing.T, name string) string {
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of reference data")
	}
	return filepath.Join(data, name)
}

func TestRooFitsAnswers(t *testing.T) {
	for name, data := range map[string]string{
		"z_bw": "dimuon/Zmumu_Run2011A_masses.csv.gz", "jpsi_gauss": "dimuon/dimuon-Jpsi.csv.gz", "b4": "fits/b4.csv.gz",
	} {
		t.Run(name, func(t *testing.T) {
			m := must(likelihood.Load(reference(t, "fits/"+name+".toml")))(t)
			var want likelihood.Result
			check(t, json.Unmarshal(must(os.ReadFile(reference(t, "fits/"+name+".expected.json")))(t), &want))
			l, got := fit(t, m, must(m.ReadData(reference(t, data), ""))(t))
			names := got.Names
			if testing.Short() {
				names = names[:2]
			}
			check(t, l.Minos(t.Context(), got, names...))
			if !got.Valid || got.Events != want.Events || len(got.Parameters) != len(want.Parameters) {
				t.Fatalf("got %+v", got)
			}
			var values, hesse, minos float64
			for _, name := range names {
				g, w := got.Parameters[name], want.Parameters[name]
				values, hesse = max(values, math.Abs(g.Value-w.Value)/w.Error), max(hesse, math.Abs(g.Error/w.Error-1))
				minos = max(minos, math.Abs(g.Minos[0]/w.Minos[0]-1), math.Abs(g.Minos[1]/w.Minos[1]-1))
			}
			start := *got.NLLStart / *want.NLLStart
			t.Logf("start %.1e, minimum %.1e, values %.4f, HESSE %.2f%%, MINOS %.2f%%", start-1, got.NLL-want.NLL, values, 100*hesse, 100*minos)
			near(t, "the starting NLL over RooFit's", start, 1, 1e-9)
			near(t, "the minimum", got.NLL, want.NLL, 1e-3)
			near(t, "the worst value", values, 0, 0.05)
			near(t, "the worst error", max(hesse, minos), 0, 0.03)
		})
	}
}

func checkPulls(t *testing.T, m *likelihood.Model, toys int, c likelihood.ToyConfig) {
	s := must(m.Study(t.Context(), nil, toys, c))(t)
	if s.Failed > 0 || len(s.Pulls) != len(m.Parameters()) {
		t.Fatalf("got %+v", s)
	}
	for name, p := range s.Pulls {
		t.Logf("%s: mean %+.3f +- %.3f, width %.3f +- %.3f", name, p.Mean, p.MeanError, p.Width, p.WidthError)
		near(t, "the mean pull of "+name, p.Mean, 0, 3*p.MeanError)
		near(t, "the width of "+name, p.Width, 1, 3*p.WidthError)
	}
}

func TestPullsOfTheZ(t *testing.T) {
	if testing.Short() {
		t.Skip("fits 1,000 toys")
	}
	m := must(likelihood.Load(reference(t, "fits/z_bw.toml")))(t)
	t.Run("plain", func(t *testing.T) { checkPulls(t, m, 500, likelihood.ToyConfig{}) })
	t.Run("weighted", func(t *testing.T) {
		checkPulls(t, m, 500, likelihood.ToyConfig{Efficiency: func(mass []float64) float64 { return 0.1 + 0.8*(mass[0]-60)/60 }})
	})
}

const peakOverSlope = "s * gaussian(x, 3, 0.2) + b * exponential(x, c)"

func TestPullsWithWeightsAndAConstraint(t *testing.T) {
	m := model(t, peakOverSlope, "s = { start = 400 }", "b = { start = 800 }", "c = { start = -0.5, constraint = { mean = -0.5, sigma = 0.05 } }")
	checkPulls(t, m, 100, likelihood.ToyConfig{Efficiency: weighted})
}

func TestWeightsCorrectTheExtendedTerm(t *testing.T) {
	data := column(1.5, 2, 3, 4, 4.5, 7)
	data.Weights = []float64{30, 10, -5, 20, 0, 1}
	l, r := fit(t, model(t, "n * polynomial(x)", "n = { start = 20 }"), data)
	n := r.Parameters["n"]
	near(t, "the yield", n.Value, 55, 0.05)
	near(t, "its error", n.Error, math.Sqrt(900+100+25+400), 0.05)
	if r.Events != 5 || r.Outside != 1 {
		t.Errorf("got %d events and %d outside", r.Events, r.Outside)
	}
	check(t, l.Minos(t.Context(), r))
	near(t, "half its interval", (n.Minos[1]-n.Minos[0])/2, n.Error, 0.05*n.Error)
}

func TestALimitIsFlagged(t *testing.T) {
	data := column(slices.Repeat([]float64{3}, 100)...)
	for limit, flagged := range map[float64]bool{80: true, 100: true, 100.001: true, 103: true, 120: false} {
		for _, start := range []float64{10, limit} {
			l, r := fit(t, model(t, "n * polynomial(x)", fmt.Sprintf("n = { start = %g, min = 0, max = %g }", start, limit)), data)
			n := r.Parameters["n"]
			if near(t, "the yield", n.Value, min(limit, 100), 0.03); n.AtLimit != flagged {
				t.Errorf("with a limit of %g, got %+v", limit, n)
			}
			if check(t, l.Minos(t.Context(), r)); flagged {
				wantWarning(t, r, true, "its error is unreliable")
				near(t, "the upper end", n.Value+n.Minos[1], limit, 1e-9)
			}
		}
	}
}

func TestANegativeModelIsLedBack(t *testing.T) {
	const expression = "s * gaussian(x, 3, 0.2) + b * chebyshev(x, c)"
	build := func(s, b, c float64) *likelihood.Model {
		return model(t, expression, fmt.Sprintf("s = { start = %g }\nb = { start = %g }\nc = { start = %g }", s, b, c))
	}
	data := toy(t, build(-40, 1000, 0.93), 0)
	_, want := fit(t, build(-40, 1000, 0.93), data)
	for _, start := range [][3]float64{{900, 10, 0}, {0, 1e5, -0.9}, {-2000, 1000, 0}, {100, -500, 0}, {10, 1000, 4}, {0, 0, 0}} {
		t.Run(fmt.Sprint(start), func(t *testing.T) {
			if _, got := fit(t, build(start[0], start[1], start[2]), data); !got.Valid || math.Abs(got.NLL-want.NLL) > 1e-3 {
				t.Errorf("got %+v; want the NLL %v", got, want.NLL)
			}
		})
	}
}

func TestAModelThatIsNegativeBetweenEventsSaysSo(t *testing.T) {
	_, r := fit(t, model(t, "chebyshev(x, c)", "c = { start = 0, max = 3 }"), column(4, 4.5, 4.7, 5))
	wantWarning(t, r, true, "negative at x = 1")
}

func TestFailuresAreNotValid(t *testing.T) {
	data := toy(t, model(t, "exponential(x, -1)"), 500)
	for name, m := range map[string]*likelihood.Model{
		"twins":   model(t, "a * exponential(x, -1) + b * exponential(x, -1)", "a = { start = 100 }", "b = { start = 200 }"),
		"product": model(t, "exponential(x, a * b)", "a = { start = -1 }", "b = { start = 2 }"),
		"runaway": model(t, "a * exponential(x, -1) + b * histogram(x, h)", "a = { start = 100 }", "b = { start = 1 }",
			"[templates]", "h = { edges = [4.99999, 5], contents = [1] }"),
	} {
		if _, r := fit(t, m, data); r.Valid || len(r.Warnings) == 0 {
			t.Errorf("%s: got %+v", name, r)
		} else {
			must(json.Marshal(r))(t)
		}
	}
	_, err := bind(t, model(t, "argus(x, 4, c, 0.5)", "c = { start = -1 }"), nil, column(2, 4.5)).Fit(t.Context())
	wantError(t, err, "not positive at the event with x = 4.5")
	_, err = bind(t, model(t, "gaussian(x, 3, s)", "s = { start = -1 }"), nil, data).Fit(t.Context())
	wantError(t, err, "model.toml:1:12: the sigma of gaussian is -1")
}

// The NLL of a Gaussian far from the ends of its range is known in closed form.
func TestProfilesOfAGaussian(t *testing.T) {
	const n = 40
	m := model(t, "gaussian(x, mean, sigma)", "mean = { start = 2.8 }", "sigma = { start = 0.3, min = 0 }")
	rise := func(mean, sigma float64) float64 {
		return n * (math.Log(sigma/0.1) + (0.01+(mean-3)*(mean-3))/(2*sigma*sigma) - 0.5)
	}
	l, r := fit(t, m, column(slices.Repeat([]float64{2.9, 3.1}, n/2)...))
	near(t, "the NLL", r.NLL, n*(math.Log(0.1*math.Sqrt(2*math.Pi))+0.5), 1e-5)
	near(t, "the error", r.Parameters["sigma"].Error, 0.1/math.Sqrt(2*n), 2e-5)
	check(t, l.Minos(t.Context(), r))
	for _, end := range r.Parameters["sigma"].Minos {
		near(t, "the rise at an end", rise(3, r.Parameters["sigma"].Value+end), 0.5, 1e-3)
	}
	means := []float64{2.95, 3, 3.02}
	for i, got := range must(l.Scan(t.Context(), r, "mean", means))(t) {
		near(t, "the profile", got, rise(means[i], math.Hypot(0.1, means[i]-3)), 1e-4)
	}
	for _, p := range must(l.Contour(t.Context(), r, "mean", "sigma", 2, 12))(t) {
		near(t, "the rise on the contour", rise(p[0], p[1]), 2, 4e-3)
	}

	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := l.Fit(stopped); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	check(t, l.Close())
	_, err := l.NLL(nil, nil)
	wantError(t, err, "after Close")
}

func TestToysFollowTheProjections(t *testing.T) {
	m := must(likelihood.Load(write(t, "model.toml", everything)))(t)
	values := starts(m)
	values[0], values[1] = 12_000, 8_000
	l := bind(t, m, nil, must(m.Toy(likelihood.ToyConfig{Values: values}))(t))
	for _, p := range must(l.Project(values, 50))(t) {
		var chi2, total float64
		for i, want := range p.Model {
			chi2, total = chi2+(p.Data[i]-want)*(p.Data[i]-want)/want, total+want
		}
		near(t, "the model's total", total, 12_000+1.75*8_000, 1e-3)
		near(t, "chi2", chi2, 50, 35)
	}
}
