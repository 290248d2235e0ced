package forest

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestElementaryFunctionsAreAccurate(t *testing.T) {
	near := func(got, want float64) bool { return got == want || math.Abs(got-want) <= 0x1p-50*want+0x1p-1074 }
	for x := -750.0; x < 709; x += 0.0137 {
		if !near(exp(x), math.Exp(x)) {
			t.Fatalf("exp(%v) = %v, want %v", x, exp(x), math.Exp(x))
		}
		if math.Abs(x) < 200 && math.Abs(roughExp(inSteps(x))/math.Exp(x)-1) > 5e-10 {
			t.Fatalf("roughExp for %v is %v, want %v", x, roughExp(inSteps(x)), math.Exp(x))
		}
		if y := math.Exp(-math.Abs(x) / 20); !near(log1p(y), math.Log1p(y)) {
			t.Fatalf("log1p(%v) = %v, want %v", y, log1p(y), math.Log1p(y))
		}
	}
	inf := math.Inf(1)
	for x, want := range map[float64]float64{0: 1, 710: inf, 1e9: inf, inf: inf, -1e9: 0, -inf: 0} {
		if exp(x) != want {
			t.Errorf("exp(%v) = %v", x, exp(x))
		}
	}
	if !math.IsNaN(exp(math.NaN())) {
		t.Error("exp(NaN) is a number")
	}
}

func margins(n int) []float64 {
	raw := make([]float64, n)
	for i := range raw {
		raw[i] = float64(i*7919%2001-1000) / 97
	}
	return raw
}

func withLink(function Function) *Forest {
	return &Forest{Library: LightGBM, Base: make([]float64, 3), RoundEnds: make([]int, 3), Link: Link{Function: function, Scale: 0.7}}
}

func TestFinishHasFixedBitsAndAllocatesNothing(t *testing.T) {
	digest := sha256.New()
	for function := Identity; function <= Sorted; function++ {
		for variant := range 3 {
			f := withLink(function)
			if f.Link.Average = variant == 1; variant == 2 {
				f.Library = XGBoost
			}
			raw, pred := margins(1800), make([]float64, 600*f.Predictions())
			if n := testing.AllocsPerRun(1, func() { f.Finish(raw, pred) }); n > 0 || !slices.Equal(raw, margins(1800)) {
				t.Errorf("function %d allocated %v times, or changed the margins", function, n)
			}
			fmt.Fprint(digest, pred)
		}
	}
	if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != "88753b710ca325f1" {
		t.Errorf("the predictions' digest is %s", got)
	}
}

func TestExtremeMarginsGiveProbabilities(t *testing.T) {
	for function, want := range map[Function][]float64{
		Sigmoid: {1, 0, 1}, Softmax: {0.5, 0, 0.5}, Softplus: {1e4, 0, 1e4}, ArgMax: {0},
	} {
		f, pred := withLink(function), make([]float64, len(want))
		for _, f.Library = range []Library{XGBoost, LightGBM} {
			if f.Finish([]float64{1e4, -1e4, 1e4}, pred); !slices.Equal(pred, want) {
				t.Errorf("function %d gave %v for %v, want %v", function, pred, f.Library, want)
			}
		}
	}
}

func BenchmarkFinish(b *testing.B) {
	for name, function := range map[string]Function{"identity": Identity, "sigmoid": Sigmoid, "exp": Exp, "softmax": Softmax} {
		b.Run(name, func(b *testing.B) {
			f, raw, pred := withLink(function), margins(1536), make([]float64, 1536)
			f.Library = XGBoost
			for b.Loop() {
				f.Finish(raw, pred)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(raw)), "ns/margin")
		})
	}
}
