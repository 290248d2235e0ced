package treechoice

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/trees/internal/boost"
)

// madeUp is a grid whose rows take ns on 2 threads, and whose throughput grows as threads^0.8.
func madeUp(depths, counts, threads []int, ns func(*Candidate) float64) (g Grid) {
	for _, depth := range depths {
		for _, n := range counts {
			leaves := n << depth * 3 / 4
			choices := int(40 * math.Pow(float64(leaves), 0.6))
			c := &Candidate{
				File: fmt.Sprint("depth", depth), Rounds: n, Shape: Shape{n, depth},
				Work: boost.Work{Keys: min(leaves/9, 84), Choices: choices, Leaves: leaves, Bytes: 24 * choices},
			}
			time := ns(c)
			for _, k := range threads {
				c.Rates = append(c.Rates, Rate{Threads: k, RowsPerSecond: 1e9 / time * math.Pow(float64(k)/2, 0.8)})
			}
			g = append(g, c)
		}
	}
	return g
}

var someDepths, someCounts, someThreads = []int{4, 6, 8, 10}, []int{10, 30, 100, 300}, []int{2, 8}

func byWork(c *Candidate) float64 {
	w := c.Work
	doublings := max(math.Log2(float64(w.Bytes)/32768), 0)
	return 9 + 0.1*float64(c.Trees) + 0.5*float64(w.Keys) + 0.004*float64(w.Choices) + float64(w.Leaves)*(0.005+0.001*doublings)
}

func byShape(c *Candidate) float64 {
	full := float64(c.Trees << c.Depth)
	return 5 + 0.2*float64(c.Trees) + 0.002*full + math.Sqrt(full)
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-5*math.Abs(want) }

func checkCosts(t *testing.T, f *Fit, want ...Cost) {
	t.Helper()
	if !slices.EqualFunc(f.Costs, want, func(a, b Cost) bool { return a.Term == b.Term && near(a.Ns, b.Ns) }) {
		t.Fatalf("got %+v, want the costs %v", f, want)
	}
}

func TestFitsFindKnownCosts(t *testing.T) {
	work := newFit(t.Context(), workTerms, madeUp(someDepths, someCounts, someThreads, byWork))
	checkCosts(t, work, Cost{"row", 9}, Cost{"trees", 0.1}, Cost{"leaves", 0.005}, Cost{"keys", 0.5}, Cost{"choices", 0.004}, Cost{"cache", 0.001})
	shape := newFit(t.Context(), shapeTerms(true), madeUp(someDepths, someCounts, someThreads, byShape))
	checkCosts(t, shape, Cost{"row", 5}, Cost{"trees", 0.2}, Cost{"trees*2^depth", 0.002}, Cost{"sqrt(trees*2^depth)", 1})
	for _, f := range []*Fit{work, shape} {
		if !near(*f.ThreadExponent, 0.8) || !(*f.ModelError < 1e-4) || f.Collinear != nil {
			t.Errorf("exponent %v, error %v, collinear %q", *f.ThreadExponent, *f.ModelError, f.Collinear)
		}
	}
}

func TestFitsOfWalkedTrees(t *testing.T) {
	g := madeUp(someDepths, someCounts, []int{2}, func(c *Candidate) float64 {
		c.Work = boost.Work{Steps: 0.9 * float64(c.Trees*c.Depth), Bytes: c.Trees << c.Depth * 32}
		return 20 + 0.3*float64(c.Trees) + 2*c.Work.Steps
	})
	f := newFit(t.Context(), workTerms, g)
	if len(f.Costs) != 4 || !near(f.Costs[2].Ns, 2) || f.Costs[3].Ns > 1e-9 || f.Collinear != nil || f.ThreadExponent != nil {
		t.Errorf("got %+v", f)
	}
	if p := newFit(t.Context(), shapeTerms(false), g).predict(g, Shape{50, 7}); !near(p[0].RowsPerSecond, 1e9/(20+15+1.8*350)) {
		t.Errorf("got %+v", p)
	}
}

func TestALawIsTheLeastSquaresOfLogThroughput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Unbounded, the cost of a tree would be negative. More threads are slower.
	g := madeUp(someDepths, someCounts, someThreads, func(c *Candidate) float64 {
		return (byShape(c) - 0.4*float64(c.Trees)) * math.Exp(0.1*random.NormFloat64())
	})
	for _, c := range g {
		c.Rates[1].RowsPerSecond = c.Rates[0].RowsPerSecond / 2
	}
	l, err := fitLaw(shapeTerms(true), g)
	if err != nil || slices.Min(l.costs) != 0 || !near(l.exponent, -0.5) {
		t.Fatalf("got %+v, %v", l, err)
	}
	least := l.squares(g)
	for i, cost := range l.costs {
		for _, other := range []float64{cost * 0.998, cost*1.002 + 1e-6} {
			if l.costs[i] = other; l.squares(g) < least {
				t.Errorf("%s fits better at %v than at %v", l.terms[i].name, other, cost)
			}
		}
		l.costs[i] = cost
	}
}

// The law's terms are a constant for all, and one for the odd models alone. So it fits them exactly when
// it sees one of them, and otherwise predicts twice their rate.
func TestErrorsAreOfModelsLeftOut(t *testing.T) {
	errorsOf := func(odd func(*Candidate) bool, copies int) (model, depth float64) {
		extra := term{"odd", func(c *Candidate) float64 { return map[bool]float64{true: 1}[odd(c)] }}
		g := madeUp(someDepths, someCounts, someThreads, func(c *Candidate) float64 { return 10 + 10*extra.of(c) })
		f := newFit(t.Context(), []term{perRow, extra}, slices.Repeat(g, copies))
		return *f.ModelError, *f.DepthError
	}
	for copies := 1; copies <= 2; copies++ {
		if model, depth := errorsOf(func(c *Candidate) bool { return c.Shape == Shape{30, 6} }, copies); !near(model, 1.0/16) || !near(depth, 1.0/16) {
			t.Errorf("one odd model, %d copies: errors %v and %v", copies, model, depth)
		}
	}
	if model, depth := errorsOf(func(c *Candidate) bool { return c.Depth == 6 }, 1); !(model < 1e-6) || !near(depth, 0.25) {
		t.Errorf("one odd depth: errors %v and %v", model, depth)
	}
}

func TestSmallGridsGiveNoFit(t *testing.T) {
	few := madeUp([]int{4, 8}, []int{10, 50, 300}, []int{1, 2, 3, 4}, byShape)
	alike := madeUp([]int{4}, []int{1000, 1001, 1002, 1003, 1004, 1005}, someThreads, byShape)
	for want, g := range map[string]Grid{
		"at least 6 different models, and the grid has 1": few[:1],
		"at least 8 different models, and the grid has 6": slices.Repeat(few, 3),
		"too much alike": alike,
	} {
		f := newFit(t.Context(), shapeTerms(true), g)
		if !strings.Contains(f.Refused, want) || f.Costs != nil || f.ModelError != nil || f.predict(g, Shape{20, 4})[0].Refused == "" {
			t.Errorf("got %+v, want %q", f, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if f := newFit(ctx, workTerms, madeUp(someDepths, someCounts, someThreads, byWork)); f.Refused == "" {
		t.Error("a cancelled fit went on")
	}
}

func TestOneDepthSpeaksOnlyForItself(t *testing.T) {
	g := madeUp([]int{6}, []int{10, 20, 50, 100, 200, 500}, someThreads, byShape)
	f := newFit(t.Context(), shapeTerms(true), g)
	checkCosts(t, f, Cost{"row", 5}, Cost{"trees", 0.2 + 0.002*64}, Cost{"sqrt(trees*2^depth)", 1})
	if !slices.Equal(f.Collinear, []string{"trees*2^depth"}) || f.DepthError != nil {
		t.Errorf("got %+v", f)
	}
	if same, other := f.predict(g, Shape{70, 6}), f.predict(g, Shape{70, 7}); same[0].Refused != "" || other[0].Refused == "" || other[0].RowsPerSecond != 0 {
		t.Errorf("got %+v and %+v", same, other)
	}
}

func TestPredictions(t *testing.T) {
	g := madeUp(someDepths, someCounts, someThreads, byShape)
	f := newFit(t.Context(), shapeTerms(true), g)
	for shape, outside := range map[Shape]bool{{77, 5}: false, {300, 10}: false, {301, 5}: true, {77, 3}: true} {
		got, want := f.predict(g, shape), madeUp([]int{shape.Depth}, []int{shape.Trees}, someThreads, byShape)[0].Rates
		if !slices.EqualFunc(got, want, func(p Prediction, r Rate) bool {
			return p.Threads == r.Threads && near(p.RowsPerSecond, r.RowsPerSecond) && p.Extrapolated == outside
		}) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
