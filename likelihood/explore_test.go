package likelihood

import (
	"errors"
	"math"
	"runtime"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
)

func boundBell(t *testing.T, events int) *Likelihood {
	t.Helper()
	m, err := New(Spec{
		Model: "gaussian(x, mean, sigma)", Observables: []Observable{{"x", -9, 9}},
		Parameters: []Parameter{{Name: "mean"}, {Name: "sigma", Start: 1, Min: 0.1, Max: 3}},
	})
	if err != nil {
		t.Fatal(err)
	}
	data, err := m.Toy(ToyConfig{Events: events})
	l, unbound := m.Bind(nil, data)
	if err := errors.Join(err, unbound); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Close(); err != nil {
			t.Error(err)
		}
	})
	return l
}

func TestNilIsTheWholeCPU(t *testing.T) {
	if got, want := len(boundBell(t, 2*threadEvents).queues), min(runtime.GOMAXPROCS(0), 2); got != want {
		t.Errorf("got %d queues, want %d", got, want)
	}
}

func TestExplore(t *testing.T) {
	l := boundBell(t, 2000)
	r, err := l.Fit(t.Context())
	if err := errors.Join(err, l.Explore(t.Context(), r, Exploration{Minos: true, Scan: "mean", Contour: []string{"mean", "sigma"}, Toys: 3})); err != nil {
		t.Fatal(err)
	}
	if len(r.Parameters["mean"].Minos) != 2 || len(r.Scan) != scanPoints || len(r.Contour) != contourPoints || len(r.Study.Pulls) != 2 {
		t.Fatalf("got %+v", r)
	}
	// At three errors a parabola has risen by 9/2.
	if first, middle := r.Scan[0][1], r.Scan[scanPoints/2][1]; math.Abs(first-4.5) > 0.05 || math.Abs(middle) > 1e-3 {
		t.Errorf("the scan is %v", r.Scan)
	}

	second := func(_ any, err error) error { return err }
	for i, err := range []error{
		l.Explore(t.Context(), r, Exploration{Scan: "width"}),
		Exploration{Contour: []string{"mean"}}.Check(l.model),
		Exploration{Contour: []string{"mean", ""}}.Check(l.model),
		Exploration{Toys: 1}.Check(l.model),
		second(l.model.Toy(ToyConfig{})),
		second(l.model.Toy(ToyConfig{Events: -1})),
		second(l.Scan(t.Context(), r, "sigma", []float64{4})),
		second(l.Contour(t.Context(), r, "mean", "sigma", 0, 9)),
		second(l.Project(nil, 0)),
	} {
		if !errors.Is(err, backends.ErrConfig) {
			t.Errorf("setting %d gave %v", i, err)
		}
	}
}
