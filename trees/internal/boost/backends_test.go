package boost_test

import (
	"errors"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/trees/internal/boost"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/internal/foresttest"
)

// One worker serves all the forests in turn, and each twice.
func TestTrees(t *testing.T) {
	var cases []foresttest.Case
	for _, library := range []forest.Library{forest.XGBoost, forest.LightGBM} {
		cases = append(cases,
			foresttest.New(1, library, 18, 3, boost.Block+1, 1, 2, 16, 31, 64, 100, 300, 9, 9),
			foresttest.New(7, library, 1, 1, 100, 40, 40),
			foresttest.New(0, library, 2, 2, 70))
	}
	test := func(t *testing.T, b backends.Backend) {
		w, err := boost.NewWorker(b)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			if c.Forest.Library == forest.LightGBM && !b.Info().Float64 {
				continue
			}
			plan, want := boost.NewPlan(c.Forest), foresttest.Want(c.Forest, c.Rows)
			got := make([]float64, len(want))
			if err := errors.Join(w.Sums64(plan, c.Rows, got), foresttest.Differ(got, want)); err != nil {
				t.Errorf("%s, float64: %v", c.Name, err)
			}
			clear(got)
			want = foresttest.Want(c.Forest, c.Narrow())
			if err := errors.Join(w.Sums(plan, c.Narrow(), got), foresttest.Differ(got, want)); err != nil {
				t.Errorf("%s, float32: %v", c.Name, err)
			}
		}
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	}
	t.Run("reference", func(t *testing.T) { test(t, devicetest.Reference(t)) })
	devicetest.EachBackend(t, test)
}
