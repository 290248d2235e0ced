package validation_test

import (
	"math"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/validation"
)

func TestTriplets(t *testing.T) {
	r, err := validation.Triplets(eventOf("aaaabbb...???"), [][3]int32{
		{0, 1, 2}, {1, 2, 3}, // a, and its clone
		{3, 4, 5}, {4, 4, 5}, {7, 8, 9}, {10, 11, 12}, // mixed, a hit twice, noise, no truth
	}, validation.Config{})
	must(t, err)
	checkRate(t, "efficiency", r.Efficiency, 1, 2)
	checkRate(t, "fakes", r.Fakes, 4, 6)
	checkRate(t, "clones", r.Clones, 1, 6)
}

func TestTripletsAreBinnedByTheirHelix(t *testing.T) {
	const pt, eta, bz = 0.31, -2.01, 2
	radius := pt / (0.299792458e-3 * bz)
	ev := eventOf("abc")
	for row, angle := range []float64{0.1, 0.5, 1.6} {
		ev.Hits.X[row], ev.Hits.Y[row] = float32(radius*math.Sin(angle)), float32(radius*(math.Cos(angle)-1))
		ev.Hits.Z[row] = float32(radius * angle * math.Sinh(eta))
	}
	r, err := validation.Triplets(ev, [][3]int32{{0, 1, 2}}, validation.Config{Detector: &detgeom.Detector{Field: detgeom.Field{Bz: bz}}})
	must(t, err)
	checkRate(t, "by pT", binAt(r.ByPt, pt).Fakes, 1, 1)
	checkRate(t, "by eta", binAt(r.ByEta, eta).Fakes, 1, 1)
}

func TestJoins(t *testing.T) {
	ev := eventOf("aaaaabbbb.")
	ev.Particles.PX[1] = 0.5
	triplets := [][3]int32{{0, 1, 2}, {1, 2, 3}, {2, 3, 4}, {1, 2, 4}, {5, 6, 7}, {6, 7, 8}, {1, 2, 9}}
	r, err := validation.Joins(ev, triplets, [][2]int32{
		{0, 1}, {0, 1}, {1, 2}, // true, one of them twice; {0, 3} is missed
		{4, 5},         // true, but of a particle that is not selected
		{0, 6}, {0, 2}, // with noise; sharing one hit
	}, validation.Config{})
	must(t, err)
	var sum validation.JoinReport
	sum.Add(r)
	sum.Add(r)
	checkRate(t, "efficiency", sum.Efficiency, 4, 6)
	checkRate(t, "fakes", sum.Fakes, 4, 12)
	if text := sum.String(); !strings.Contains(text, "pT > 1 GeV") || !strings.Contains(text, "a pair is true") {
		t.Errorf("the rules are missing from\n%s", text)
	}
}

func TestRowsOutOfRangeAreErrors(t *testing.T) {
	ev := eventOf("aaa")
	if _, err := validation.Triplets(ev, [][3]int32{{0, 1, 3}}, validation.Config{}); err == nil {
		t.Error("a triplet may have a hit that the event lacks")
	}
	if _, err := validation.Joins(ev, [][3]int32{{0, 1, 2}}, [][2]int32{{0, 1}}, validation.Config{}); err == nil {
		t.Error("a pair may have a triplet that the list lacks")
	}
}
