package boost

import (
	"errors"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/internal/foresttest"
	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

func newWorker(t *testing.T, b backends.Backend) *Worker {
	t.Helper()
	w, err := NewWorker(b)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func checkSums(t *testing.T, w *Worker, c foresttest.Case) {
	t.Helper()
	want := foresttest.Want(c.Forest, c.Rows)
	got := make([]float64, len(want))
	if err := errors.Join(w.Sums64(NewPlan(c.Forest), c.Rows, got), foresttest.Differ(got, want)); err != nil {
		t.Errorf("%s: %v", c.Name, err)
	}
}

func TestSingleRows(t *testing.T) {
	walks := map[bool]bool{}
	for seed := range 36 {
		for _, library := range []forest.Library{forest.XGBoost, forest.LightGBM} {
			features, outputs := 1+seed/9*seed/9, 1+seed%3
			c := foresttest.New(uint64(seed), library, features, outputs, 300, []int{9, 1, 30, 2, 70, 5, 5, 5, 20, 3}[:seed%11]...)
			p, narrow := NewPlan(c.Forest), c.Narrow()
			got32, got64 := make([]float64, 300*outputs), make([]float64, 300*outputs)
			for i := range 300 {
				p.Row(narrow[i*features:][:features], got32[i*outputs:][:outputs])
				p.Row64(c.Rows[i*features:][:features], got64[i*outputs:][:outputs])
			}
			if err := errors.Join(
				foresttest.Differ(got32, foresttest.Want(c.Forest, narrow)),
				foresttest.Differ(got64, foresttest.Want(c.Forest, c.Rows)),
			); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
			walks[p.single().paths().lists == nil] = true
		}
	}
	if len(walks) != 2 {
		t.Error("only one of the two walks was tested")
	}
}

func TestTheBusierChildsChildrenComeFirst(t *testing.T) {
	edge := []float32{0}
	nodes := []treeform.Node{{Edges: edge, Left: 1, Right: 2}, {Edges: edge, Left: 3, Right: 4, Cover: 1}, {Edges: edge, Left: 5, Right: 6, Cover: 9}, {}, {}, {}, {}}
	if places := placeByCover(nodes, 0, func(*treeform.Node) bool { return false }); places[5] != 3 || places[3] != 5 {
		t.Errorf("got the places %v", places)
	}
}

func TestATreeTooLargeToSliceIsWalked(t *testing.T) {
	c := foresttest.New(7, forest.XGBoost, 1, 1, Block, 5, 4200)
	w := newWorker(t, devicetest.CPU(t))
	if NewPlan(c.Forest).single().sliced[w.level]() != nil {
		t.Fatal("the tree is not too large")
	}
	checkSums(t, w, c)
}

func TestMoreSumsThanOneLaunchTakes(t *testing.T) {
	const outputs = 1 << 14
	c := foresttest.New(0, forest.XGBoost, 3, outputs, deviceNumbers/outputs+3, 9, 9, 9)
	checkSums(t, newWorker(t, devicetest.Reference(t)), c)
}

type singlePrecision struct{ backends.Backend }

func (b singlePrecision) Info() backends.Info {
	info := b.Backend.Info()
	info.Float64 = false
	return info
}

func TestADeviceWithoutDoublePrecision(t *testing.T) {
	w := newWorker(t, singlePrecision{devicetest.Reference(t)})
	checkSums(t, w, foresttest.New(0, forest.XGBoost, 3, 1, 9, 9))
	c := foresttest.New(0, forest.LightGBM, 3, 1, 9, 9)
	if err := w.Sums(NewPlan(c.Forest), c.Narrow(), make([]float64, 9)); err == nil || !strings.Contains(err.Error(), "double precision") {
		t.Errorf("got %v", err)
	}
}
