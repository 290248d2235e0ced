package validation_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/validation"
)

func TestWrongChargesAreCountedAndWarnedOf(t *testing.T) {
	// The last three are a clone, a fake and a straight track.
	ev, tracks := eventOf("aaaabbbcccaaa...ddd"), tracksOf("1111222333444555666")
	tracks.Status[5] = event.FitStraight
	if r := judge(t, ev, tracks, validation.Config{}); r.Warnings() != nil {
		t.Errorf("got the warnings %q", r.Warnings())
	}
	tracks.Q = []int8{-1, -1, 1, -1, -1, -1}
	var sum validation.TrackReport
	for range 2 {
		sum.Add(judge(t, ev, tracks, validation.Config{}))
	}
	checkRate(t, "wrong charges", sum.WrongCharge, 4, 6)
	text, err := json.Marshal(sum)
	must(t, err)
	for got, want := range map[string]string{
		sum.String():                     "charge      66.67% (4/6) wrong, of the tracks that",
		string(text):                     `"wrong_charges":4,"charges":6`,
		strings.Join(sum.Warnings(), ""): "the sign of the detector's field",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestAnEmptySelectionIsWarnedOf(t *testing.T) {
	ev, bare := eventOf("aaa"), eventOf("aaa")
	bare.Particles = nil
	for _, r := range []*validation.TrackReport{
		judge(t, ev, tracksOf("111"), validation.Config{PtMin: 5}), judge(t, bare, tracksOf("111"), validation.Config{}),
	} {
		if got := r.Warnings(); len(got) != 1 || !strings.Contains(got[0], "0 of 0 particles") {
			t.Errorf("got the warnings %q", got)
		}
	}
}
