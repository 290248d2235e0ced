package validation_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/validation"
)

func TestRulesOfHits(t *testing.T) {
	for _, c := range []struct {
		rule, owners, assigned string
		found, fakes, clones   int
	}{
		{"acts", "aaabbb", "111111", 1, 0, 0},
		{"acts", "aaaaaa", "111222", 1, 0, 1},
		{"acts", "aaaaaaa", "1112222", 1, 1, 0},
		{"acts", "aaaaaaabbb", "1110000111", 1, 0, 0},
		{"cms", "aaa.", "1111", 0, 1, 0},
		{"cms", "aaaa.", "11111", 1, 0, 0},
		{"cms", "aaaaaaaaa", "111000000", 1, 0, 0},
		{"cms", "aaa", "110", 0, 0, 0},
	} {
		ev, tracks := eventOf(c.owners), tracksOf(c.assigned)
		r := judge(t, ev, tracks, validation.Config{Matching: c.rule})
		if r.Efficiency.Count != c.found || r.Fakes.Count != c.fakes || r.Clones.Count != c.clones {
			t.Errorf("%+v: got %+v", c, r.Rates)
		}
		if want := judge(t, ev, tracks, validation.Config{}); r.Score() != want.Score() || r.Matching == want.Matching {
			t.Errorf("%+v: score %g by the rule %q, want TrackML's %g", c, r.Score(), r.Matching, want.Score())
		}
	}
	if _, err := validation.Tracks(eventOf(""), tracksOf(""), validation.Config{Matching: "lhcb"}); err == nil {
		t.Error("an unknown rule was taken")
	}
}

func TestRuleOfDirectionWrapsInPhi(t *testing.T) {
	ev, tracks, config := eventOf("aaa......"), tracksOf("111222333"), validation.Config{Matching: "atlas"}
	ev.Particles.PX[0] = -2
	tracks.Phi = []float32{math.Pi - 0.06, math.Pi - 0.03, -math.Pi + 0.01}
	r, details, err := validation.Explain(ev, tracks, config)
	must(t, err)
	checkRate(t, "efficiency", r.Efficiency, 1, 1)
	checkRate(t, "at pi", binAt(r.ByPhi, 3.1).Efficiency, 1, 1)
	if v := details.Tracks; !v[0].Fake || !v[1].Clone || v[2].Fake || v[2].Clone {
		t.Errorf("got %+v", v)
	}
	tracks.Status = []event.FitStatus{event.FitFailed, event.FitFailed, event.FitFailed}
	if _, err := validation.Tracks(ev, tracks, config); err == nil {
		t.Error("tracks without directions were matched by them")
	}
}

func TestAJudgedTrackHasOneVerdict(t *testing.T) {
	_, details, err := validation.Explain(eventOf("aaaaaaa...bb?"), tracksOf("1112222333444"), validation.Config{})
	must(t, err)
	for i, want := range [][3]bool{{false, false, true}, {true, false, false}, {false, true, false}, {}} {
		if v := details.Tracks[i]; [3]bool{v.Matched, v.Fake, v.Clone} != want {
			t.Errorf("track %d: got %+v, want matched, fake and clone %v", i+1, v, want)
		}
	}
}

func TestMissedParticlesAndOccupancy(t *testing.T) {
	ev := eventOf("aaabbbcc")
	for row := range ev.Hits.X {
		ev.Hits.X[row] = 100
	}
	r, details, err := validation.Explain(ev, tracksOf("11100000"), validation.Config{})
	must(t, err)
	if want := [][]int32{{3, 4, 5}}; !reflect.DeepEqual(details.Missed, want) {
		t.Errorf("missed %v, want %v", details.Missed, want)
	}
	checkRate(t, "among 8 hits", binAt(r.ByOccupancy, 8).Efficiency, 1, 2)
}
