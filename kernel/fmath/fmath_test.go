package fmath

import (
	"math"
	"testing"
)

func TestAgainstFloat64(t *testing.T) {
	ratio := func(f func(float64) float64) func(float64) float64 {
		return func(y float64) float64 { return f(math.Sqrt(y)) / math.Sqrt(y) }
	}
	for _, c := range []struct {
		name            string
		got             func(float32) float32
		want            func(float64) float64
		from, to, error float64
	}{
		{"AtanRatio", AtanRatio, ratio(math.Atan), 1e-9, 1, 3e-7},
		{"TanRatio", TanRatio, ratio(math.Tan), 1e-9, 1, 1e-6},
		{"AsinRatio", AsinRatio, ratio(math.Asin), 1e-9, 0.25, 2e-5},
		{"AsinRatio", AsinRatio, ratio(math.Asin), 0.25, 0.81, 0.002},
		{"SinRatio", SinRatio, ratio(math.Sin), 1e-9, 1, 5e-6},
		{"SinRatio", SinRatio, ratio(math.Sin), 1, math.Pi * math.Pi / 4, 2e-4},
		{"Wrap", Wrap, func(x float64) float64 { return math.Remainder(x, 2*math.Pi) }, -10, 10, 2e-6},
		{"RoughLog", RoughLog, math.Log, 0.01, 10, 0.006},
		{"RoughLog", RoughLog, math.Log, 1e-30, 1e30, 0.006},
		{"Log", Log, math.Log, 0.01, 10, 1e-6},
		{"Log", Log, math.Log, 1e-30, 1e30, 1e-5},
		{"Asinh", Asinh, math.Asinh, -100, 100, 1e-6},
	} {
		for i := range 10_001 {
			x := float32(c.from + (c.to-c.from)*float64(i)/10_000)
			if got, want := c.got(x), c.want(float64(x)); !(math.Abs(float64(got)-want) <= c.error) {
				t.Errorf("%s(%g) = %g, want %g", c.name, x, got, want)
				break
			}
		}
	}
}

func TestAtan2(t *testing.T) {
	for i := -5000; i <= 5000; i++ {
		sin, cos := math.Sincos(math.Pi * float64(i) / 5000)
		y, x := float32(37*sin), float32(37*cos)
		if got, want := Atan2(y, x), math.Atan2(float64(y), float64(x)); !(math.Abs(float64(got)-want) <= 6e-7) {
			t.Fatalf("Atan2(%g, %g) = %g, want %g", y, x, got, want)
		}
	}
	if got := Atan2(0, 0); got != 0 {
		t.Errorf("Atan2(0, 0) = %g", got)
	}
}

func TestNaNDoesNotPass(t *testing.T) {
	nan := float32(math.NaN())
	if got := Clamp(nan, -1, 1); got != -1 {
		t.Errorf("Clamp(NaN) = %g", got)
	}
	if got := Log(nan); !(got < -80) {
		t.Errorf("Log(NaN) = %g", got)
	}
}
