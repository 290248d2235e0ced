package muon_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/muon/segments"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, c sagitta.MuonConfig) *sagitta.MuonFinder {
	t.Helper()
	c.Backend = "cpu"
	f, err := sagitta.NewMuonFinder(c)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func find(t *testing.T, events ...*muon.Hits) [][]muon.Segment {
	t.Helper()
	found, err := open(t, sagitta.MuonConfig{}).Find(t.Context(), events...)
	must(t, err)
	return found
}

func simulate(t *testing.T, c muon.Conditions, n int) (events []*muon.Hits, truths [][]int32) {
	t.Helper()
	for id := range uint64(n) {
		hits, truth, err := muon.Simulate(c, id)
		must(t, err)
		events, truths = append(events, hits), append(truths, truth)
	}
	return events, truths
}

func TestSegmentsAreFoundAndMatched(t *testing.T) {
	for _, points := range []bool{false, true} {
		events, truths := simulate(t, muon.Conditions{Muons: 2, Background: 0.05, Points: points}, 80)
		var s segments.Score
		for e, found := range find(t, events...) {
			segments.Judge(&s, events[e], truths[e], found)
		}
		if s.Efficiency.Value() < 0.98 || s.Fakes.Value() > 0.01 || s.Clones.Count > 0 || s.Matched.Value() < 0.98 {
			t.Errorf("points %v: got %+v", points, s)
		}
	}
}

// cross returns the hits of a line through eight close-packed layers, 60 m from the origin, and the
// bits of those that it passes on the right, and its chi2.
func cross(random *rand.Rand, x, slope float64) (h *muon.Hits, right uint32, chi2 float64) {
	h = new(muon.Hits)
	for layer := range int32(8) {
		z := 26 * float64(layer)
		stagger := 15 * float64(layer%2)
		wire := stagger + 30*math.Round((x+slope*z-stagger)/30)
		pull := random.NormFloat64()
		miss := (x+slope*z-wire)/math.Hypot(1, slope) + 0.1*pull
		chi2 += pull * pull
		if miss > 0 {
			right |= 1 << layer
		}
		h.Station, h.Layer, h.Sigma = append(h.Station, 4), append(h.Layer, layer), append(h.Sigma, 0.1)
		h.X, h.Z, h.Radius = append(h.X, float32(wire)), append(h.Z, float32(60_000+z)), append(h.Radius, float32(math.Abs(miss)))
	}
	return h, right, chi2
}

// The lines sweep across strips' edges and through x = 0.
func TestFitsHaveUnitPullsAndTheRightSides(t *testing.T) {
	const n = 600
	random := rand.New(rand.NewPCG(1, 2))
	var events []*muon.Hits
	var xs, slopes, chi2s []float64
	var sides []uint32
	for i := range n {
		xs, slopes = append(xs, 0.3*float64(i-n/2)), append(slopes, 2.3*(random.Float64()-0.5))
		hits, right, chi2 := cross(random, xs[i], slopes[i])
		events, sides, chi2s = append(events, hits), append(sides, right), append(chi2s, chi2)
	}
	var found, sided, pullX, pullSlope float64
	for i, all := range find(t, events...) {
		if len(all) != 1 {
			continue
		}
		found++
		s := all[0]
		// A side is open where the radius is tiny, or the wires are in a row. The true sides must never fit better.
		if float64(s.Chi2) > chi2s[i]+0.01 {
			t.Errorf("line %d has a chi2 of %.2f, and its segment of %.2f", i, chi2s[i], s.Chi2)
		}
		if s.Right == sides[i] && s.Layers == 0xff {
			sided++
			pullX += math.Pow((float64(s.X)-xs[i]-slopes[i]*(float64(s.Z)-60_000))/float64(s.SigmaX), 2)
			pullSlope += math.Pow((float64(s.Slope)-slopes[i])/float64(s.SigmaSlope), 2)
		}
	}
	pullX, pullSlope = math.Sqrt(pullX/sided), math.Sqrt(pullSlope/sided)
	t.Logf("%v of %d found, %v with all sides right; pulls %.2f and %.2f", found, n, sided, pullX, pullSlope)
	if found < 0.995*n || sided < 0.85*n || math.Abs(pullX-1) > 0.1 || math.Abs(pullSlope-1) > 0.1 {
		t.Error("want 99.5% found, 85% with all sides right, and pulls of 1 +- 0.1")
	}
}

func TestSectorsAreApart(t *testing.T) {
	events, _ := simulate(t, muon.Conditions{Muons: 1}, 1)
	events[0].Sector = slices.Clone(events[0].Station)
	found := find(t, events...)[0]
	if len(found) != 3 || slices.ContainsFunc(found, func(s muon.Segment) bool { return s.Muon != 0 || s.Sector != s.Station }) {
		t.Errorf("got %+v", found)
	}
}

func TestTheOrderOfHitsDoesNotMatter(t *testing.T) {
	events, _ := simulate(t, muon.Conditions{Muons: 10, Background: 0.1}, 1)
	h, want := events[0], find(t, events...)[0]
	slices.Reverse(h.Station)
	slices.Reverse(h.Layer)
	for _, column := range [][]float32{h.X, h.Z, h.Radius, h.Sigma} {
		slices.Reverse(column)
	}
	got := find(t, h)[0]
	for _, s := range got {
		for i, row := range s.Hits {
			s.Hits[i] = int32(h.Len()) - 1 - row
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Error("the segments differ")
	}
}

func TestEveryBackendGivesTheSameSegments(t *testing.T) {
	events, _ := simulate(t, muon.Conditions{Muons: 8, Background: 0.1}, 2)
	events = append(events, new(muon.Hits))
	want := slices.Concat(find(t, events[0]), find(t, events[1]), find(t, events[2]))
	settings := segments.Defaults()
	settings.Budget = 1 << 28
	_, err := segments.New(settings, devicetest.Queue(t, devicetest.Reference(t))).Find(t.Context(), events[1:])
	must(t, err)
	if testing.Short() {
		t.Skip("compiles the kernels for each device")
	}
	devicetest.Each(t, func(t *testing.T, q device.Queue) {
		got, err := segments.New(settings, q).Find(t.Context(), events)
		must(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Error("a batch's segments differ from those of its events alone on the CPU")
		}
	})
}

func TestBadAndDenseEventsAreNamed(t *testing.T) {
	f := open(t, sagitta.MuonConfig{WorkBudget: 2_000_000})
	quiet, _ := simulate(t, muon.Conditions{Muons: 1}, 1)
	dense, _ := simulate(t, muon.Conditions{Background: 1}, 1)
	if _, err := f.Find(t.Context(), quiet[0], dense[0]); !errors.Is(err, sagitta.ErrWorkBudget) || !strings.Contains(err.Error(), "event 1") {
		t.Errorf("got %v for a dense event", err)
	}
	if found, err := f.Find(t.Context(), quiet[0]); err != nil || len(found[0]) != 3 {
		t.Errorf("got %v and %v after it", found, err)
	}
	quiet[0].Radius[3] = float32(math.NaN())
	_, err := f.Find(t.Context(), quiet[0])
	if bad, ok := errors.AsType[*muon.HitError](err); !ok || bad.Row != 3 {
		t.Errorf("got %v for a NaN", err)
	}
	for _, hits := range []*muon.Hits{nil, {X: []float32{1}}} {
		if _, err := f.Find(t.Context(), hits); err == nil {
			t.Errorf("%v was taken", hits)
		}
	}
}
