package geometry

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// exact is the point at an arc along a helix, in float64.
func exact(h Helix, arc float64) Point {
	k, phi := float64(h.Curvature), math.Atan2(float64(h.DY), float64(h.DX))
	chord := arc
	if k != 0 {
		chord = 2 * math.Sin(k*arc/2) / k
	}
	sin, cos := math.Sincos(phi + k*arc/2)
	return Point{h.X + float32(chord*cos), h.Y + float32(chord*sin), h.Z + float32(float64(h.Cot)*arc)}
}

func near(a, b, within float32) bool { return a-b <= within && b-a <= within }

func randomHelices(yield func(Helix) bool) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 300 {
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		h := Helix{
			X: float32(100*cos - 20*sin), Y: float32(100*sin + 20*cos), Z: float32(50 * random.NormFloat64()),
			DX: float32(cos), DY: float32(sin), Cot: float32(1 + 3*random.Float64()),
			Curvature: float32(i%3-1) * float32(3e-3*random.Float64()),
		}
		if !yield(h) {
			return
		}
	}
}

func TestStepsEndOnTheLayerAndOnTheHelix(t *testing.T) {
	for h := range randomHelices {
		for _, l := range []Layer{{Position: 60}, {Position: 250}, {Shape: Disc, Position: h.Z + 300}, {Shape: Disc, Position: h.Z - 40}} {
			arc, ok := h.To(&l)
			got, want := h.After(arc), exact(h, float64(arc.Length))
			depth := got.Z
			if l.Shape == Cylinder {
				depth = float32(math.Hypot(float64(got.X), float64(got.Y)))
			}
			if !ok || !near(depth, l.Position, 1e-3) || !near(got.X, want.X, 1e-3) || !near(got.Y, want.Y, 1e-3) || !near(got.Z, want.Z, 1e-3) {
				t.Fatalf("%+v to %+v ends at %+v, want %+v", h, l, got, want)
			}
		}
	}
}

func TestSoftTrackNeverReachesAnOuterLayer(t *testing.T) {
	h := Helix{X: 10, DX: 1, Curvature: 0.01}
	if arc, ok := h.To(&Layer{Position: 300}); ok {
		t.Errorf("a circle 200 mm wide reaches r = 300 mm after %g mm", arc.Length)
	}
}

func TestInwardStepStopsAtTheBeam(t *testing.T) {
	h := Helix{X: 100, Z: 600, DX: 1, Cot: 6}
	if _, inside, _ := h.Meets(&Layer{Shape: Disc, Position: -600, Min: 30, Max: 170}, -1); inside > 0 {
		t.Error("a track came from the disc on the far side of the beam spot")
	}
}

func TestThreePointsGiveBackTheHelix(t *testing.T) {
	for h := range randomHelices {
		a, b, c := exact(h, 0), exact(h, 70), exact(h, 200)
		circle, chord := Riemann(a, b, c), Between(a, b)
		again := chord.Helix(a, Tail, circle.Curvature())
		if !near(again.Curvature, h.Curvature, 1e-8) || !near(again.DX, h.DX, 1e-5) || !near(again.DY, h.DY, 1e-5) || !near(again.Cot, h.Cot, 1e-4) {
			t.Fatalf("got %+v, want %+v", again, h)
		}
		x, y := h.X-7*h.DY, h.Y+7*h.DX
		there := h.After(h.Nearest(c.X, c.Y))
		if left := circle.Distance(x, y); !near(left, 7, 1e-3) || !near(there.Z, c.Z, 1e-3) {
			t.Fatalf("%+v: a point 7 mm to the left is at %g; the step to z = %g ends at %g", h, left, c.Z, there.Z)
		}
	}
}

func TestRaysMeetLayersInTheirOrder(t *testing.T) {
	det := detgeom.TrackML()
	slices.Reverse(det.Layers)
	for _, ray := range New(det, 1).Rays {
		if !slices.IsSortedFunc(ray.Stops, func(a, b Stop) int { return a.Layer - b.Layer }) {
			t.Fatalf("%+v", ray)
		}
	}
}
