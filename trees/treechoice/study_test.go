package treechoice

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/internal/boost"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

func concluded(t *testing.T, metric Metric, required float64) *Study {
	s := &Study{Metric: metric, Required: required}
	for i, m := range [][3]float64{{0.1, 1, 5}, {0.2, 4, 4}, {0.2, 3, 9}, {0.3, 4, 20}, {0.4, 8, 16}} {
		rates := []Rate{{Threads: 1, RowsPerSecond: m[1]}, {Threads: 2, RowsPerSecond: m[2]}}
		s.Models = append(s.Models, &Candidate{File: "m", Shape: Shape{i + 1, 4}, Accuracy: m[0], Rates: rates})
	}
	s.conclude(t.Context(), nil)
	return s
}

func TestFrontAndChoice(t *testing.T) {
	for _, c := range []struct {
		metric   Metric
		required float64
		want     string // for each number of threads, the front and the choice
	}{{MAE, 4, "**..*1 *.**.0 "}, {MAE, 9, "**..*- *.**.2 "}, {Exact, 17, "....*- ...**3 "}} {
		s, got := concluded(t, c.metric, c.required), ""
		for column, choice := range s.Choices {
			for _, m := range s.Models {
				got += map[bool]string{true: "*", false: "."}[m.Rates[column].Front]
			}
			if choice.Model == nil {
				got += "- "
			} else {
				got += fmt.Sprint(*choice.Model, " ")
			}
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPassesShareOutDriftAndDropSpikes(t *testing.T) {
	const n = 40
	calls := 0
	// The machine halves its speed during the study, and stalls once.
	medians, noise, err := interleave(n, func(int, int) {}, func(int) (float64, error) {
		if calls++; calls == 7 {
			return 100, nil
		}
		return 1 + float64(calls)/(n*Passes), nil
	})
	if err != nil || calls != n*Passes || slices.Min(medians) < 1.4 || slices.Max(medians) > 1.8 || noise < 0.2 || slices.IsSorted(medians[n-5:]) {
		t.Errorf("%d calls gave %v, noise %v, %v", calls, medians, noise, err)
	}
}

func TestMetrics(t *testing.T) {
	type rows = [][]float64 // predictions, and then the label
	for _, c := range []struct {
		metric Metric
		link   forest.Function
		rows   rows
		want   float64
	}{
		{MAE, forest.Identity, rows{{1, 4}, {5, 4}}, 2},
		{RMSE, forest.Identity, rows{{1, 2}, {9, 2}}, 5},
		{Exact, forest.Identity, rows{{-3, 0}, {31, 29}, {4.5, 5}, {4.4, 5}}, 0.75},
		{ErrorRate, forest.Sigmoid, rows{{0.4, 0}, {0.5, 0}, {0.6, 1}, {0.6, 0}}, 0.25},
		{ErrorRate, forest.Identity, rows{{0.4, 1}, {-1, 0}, {-1, 1}, {2, 1}}, 0.25},
		{ErrorRate, forest.ArgMax, rows{{2, 2}, {2, 1}}, 0.5},
		{ErrorRate, forest.Softmax, rows{{0.2, 0.3, 0.5, 2}, {0.4, 0.4, 0.2, 1}}, 0.5},
		{LogLoss, forest.Sigmoid, rows{{0.75, 0}, {0.25, 1}}, math.Log(4)},
		{LogLoss, forest.Softmax, rows{{0.9, 0, 0.1, 2}, {0.9, 0, 0.1, 1}}, 8 * math.Ln10},
	} {
		s := scorer{metric: c.metric, link: c.link, high: 29}
		for _, row := range c.rows {
			s.add(row[:len(row)-1], row[len(row)-1])
		}
		if !near(s.value(), c.want) {
			t.Errorf("%+v: got %v", c, s.value())
		}
	}
}

func TestWork(t *testing.T) {
	// Each split of a ladder sends rows below its number to a leaf.
	ladder := func(feature int32, splits int) (tree forest.Tree) {
		for i := range int32(splits) {
			split := forest.Node{Kind: forest.Numeric, Feature: feature, Value: float64(i), Left: 2*i + 1, Right: 2*i + 2}
			tree.Nodes = append(tree.Nodes, split, forest.Node{})
		}
		tree.Nodes = append(tree.Nodes, forest.Node{})
		return tree
	}
	b, err := cpu.New(cpu.Config{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	count := func(ladders ...forest.Tree) (boost.Work, int) {
		g := Grid{{model: (*trees.Model)(boost.NewPlan(&forest.Forest{Features: 3, Base: []float64{0}, Trees: ladders}))}}
		if err := g.countWork(t.Context(), b, []float32{-1, 0, 0, 2.5, 0, 0}); err != nil {
			t.Fatal(err)
		}
		return g[0].Work, depthOf(g[0].forest())
	}
	once, depth := count(ladder(0, 3), ladder(2, 9))
	// The short ladder is one twig of 8 leaves, and the long one keeps its 10.
	if once.Keys != 2 || once.Leaves != 18 || once.Choices < 12 || once.Bytes < 64*(12+11) || once.Steps != 0 || depth != 9 {
		t.Errorf("got %+v, depth %d", once, depth)
	}
	if twice, _ := count(ladder(0, 3), ladder(2, 9), ladder(2, 9)); twice.Leaves != 28 || twice.Choices != once.Choices {
		t.Errorf("repeated splits gave %+v after %+v", twice, once)
	}
	if walked, _ := count(ladder(0, 5000)); walked != (boost.Work{Steps: 2.5, Bytes: 10001 * 16}) {
		t.Errorf("a tree too large to slice gave %+v", walked)
	}
	if err := b.Close(); err != nil {
		t.Error(err)
	}
}

func TestPlotHoldsNamesAsText(t *testing.T) {
	s, path := concluded(t, MAE, 9), filepath.Join(t.TempDir(), "front.svg")
	s.Models[0].File = "<b>$x_1$&\x01"
	for _, models := range []Grid{s.Models, s.Models[:1]} {
		s.Models = models
		if err := s.WritePlot(path, "title"); err != nil {
			t.Fatal(err)
		}
		svg, err := os.ReadFile(path)
		var texts []string
		for d := xml.NewDecoder(strings.NewReader(string(svg))); err == nil; {
			var token xml.Token
			token, err = d.Token()
			if text, ok := token.(xml.CharData); ok {
				texts = append(texts, string(text))
			}
		}
		if !errors.Is(err, io.EOF) || !slices.Contains(texts, "<b>$x_1$&?") || !slices.Contains(texts, "1x4") || slices.Contains(texts, "2x4") {
			t.Errorf("the plot holds %q, %v", texts, err)
		}
	}
}
