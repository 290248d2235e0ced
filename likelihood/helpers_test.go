package likelihood_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/likelihood"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	must(0, err)(t)
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// model loads an expression in x, from 1 to 5, with the rest of a file from [parameters] on.
func model(t testing.TB, expression string, parameters ...string) *likelihood.Model {
	t.Helper()
	text := "model = '''" + expression + "'''\n[observables]\nx = [1, 5]\n[parameters]\n" + strings.Join(parameters, "\n")
	return must(likelihood.Load(write(t, "model.toml", text)))(t)
}

func bind(t testing.TB, m *likelihood.Model, b backends.Backend, d likelihood.Data) *likelihood.Likelihood {
	t.Helper()
	l := must(m.Bind(b, d))(t)
	t.Cleanup(func() { check(t, l.Close()) })
	return l
}

func fit(t testing.TB, m *likelihood.Model, d likelihood.Data) (*likelihood.Likelihood, *likelihood.Result) {
	t.Helper()
	l := bind(t, m, nil, d)
	return l, must(l.Fit(t.Context()))(t)
}

func toy(t testing.TB, m *likelihood.Model, events int) likelihood.Data {
	t.Helper()
	return must(m.Toy(likelihood.ToyConfig{Events: events, Seed: 1}))(t)
}

func column(x ...float64) likelihood.Data {
	return likelihood.Data{Columns: map[string][]float64{"x": x}}
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.15g, want %.15g within %.2g", what, got, want, tolerance)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func wantWarning(t testing.TB, r *likelihood.Result, valid bool, part string) {
	t.Helper()
	if r.Valid != valid || !strings.Contains(strings.Join(r.Warnings, "\n"), part) {
		t.Errorf("valid is %v with %q, want %v with %q", r.Valid, r.Warnings, valid, part)
	}
}
