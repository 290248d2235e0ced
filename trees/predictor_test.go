package trees

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/trees/internal/boost"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/internal/foresttest"
)

func randomPredictor(t *testing.T, b backends.Backend, c foresttest.Case) *Predictor {
	t.Helper()
	m, err := newModel(c.Forest, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPredictor(b, m)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func TestManyGoroutinesShareAPredictor(t *testing.T) {
	const features, outputs, rows = 5, 2, 7*boost.Block + 3
	c := foresttest.New(1, forest.LightGBM, features, outputs, rows, 20, 20, 20)
	want := foresttest.Want(c.Forest, c.Rows)
	devicetest.EachBackend(t, func(t *testing.T, b backends.Backend) {
		p := randomPredictor(t, b, c)
		p.batch = min(p.batch, 2*boost.Block)
		var calls sync.WaitGroup
		for _, n := range []int{0, 1, boost.Block, rows - 100, rows} {
			calls.Go(func() {
				raw, pred := make([]float64, n*outputs), make([]float64, n*outputs)
				err := p.Predict64(t.Context(), c.Rows[:n*features], raw, pred)
				if err := errors.Join(err, foresttest.Differ(raw, want[:n*outputs]), foresttest.Differ(pred, raw)); err != nil {
					t.Errorf("%d rows: %v", n, err)
				}
			})
		}
		calls.Wait()
	})
}

func TestAPredictorRefuses(t *testing.T) {
	c := foresttest.New(1, forest.XGBoost, 3, 2, 4, 5)
	b := devicetest.CPU(t)
	p, rows, out := randomPredictor(t, b, c), c.Narrow(), make([]float64, 8)
	_, noModel := NewPredictor(b, new(Model))
	for want, err := range map[string]error{
		"a row has 3 features": p.Predict(t.Context(), rows[1:], out, nil),
		"raw has length 7":     p.Predict(t.Context(), rows, out[1:], nil),
		"pred has length 7":    p.Predict(t.Context(), rows, out, out[1:]),
		"was not loaded":       noModel,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.Predict(ctx, rows, out, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	if err := errors.Join(p.Close(), p.Predict(t.Context(), rows, out, nil)); !errors.Is(err, device.ErrClosed) {
		t.Errorf("closed: got %v", err)
	}
}

func TestJoinedModelsTakeTurnsOnTheWholeCPU(t *testing.T) {
	const features, rows = 5, 3*Block + 7
	model := func(f *forest.Forest) *Model { return (*Model)(boost.NewPlan(f)) }
	a, b := foresttest.New(1, forest.LightGBM, features, 1, rows, 20), foresttest.New(2, forest.LightGBM, features, 2, 1, 9, 30)
	both, err := Join(model(a.Forest), model(b.Forest))
	if err != nil {
		t.Fatal(err)
	}
	p := randomPredictor(t, nil, a)
	if want := runtime.GOMAXPROCS(0); p.workers != want {
		t.Errorf("a nil backend has %d threads, want %d", p.workers, want)
	}
	raw, want := make([]float64, 3*rows), make([]float64, 0, 3*rows)
	for row := range slices.Chunk(a.Narrow(), features) {
		margins := make([]float64, 3)
		err = errors.Join(err, model(a.Forest).PredictRow(row, margins[:1], nil), model(b.Forest).PredictRow(row, margins[1:], nil))
		want = append(want, margins...)
	}
	err = errors.Join(err, p.Predict(t.Context(), a.Narrow(), raw[:rows], nil), p.PredictWith(t.Context(), both, a.Narrow(), raw, nil))
	if err := errors.Join(err, foresttest.Differ(raw, want)); err != nil {
		t.Error(err)
	}

	for want, spoil := range map[string]func(*forest.Forest){
		"cannot join one of LightGBM": func(f *forest.Forest) { f.Library = forest.XGBoost },
		"different features":          func(f *forest.Forest) { f.Features++ },
		"plain sum":                   func(f *forest.Forest) { f.Link.Function = forest.Sigmoid },
	} {
		other := *b.Forest
		spoil(&other)
		if _, err := Join(both, model(&other)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := both.Slice(0, 2); !errors.Is(err, backends.ErrConfig) {
		t.Errorf("rounds out of range gave %v", err)
	}
}
