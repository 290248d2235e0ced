package sagitta_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

func TestRegionsOfInterest(t *testing.T) {
	det := detgeom.TrackML()
	hits := simulate(t, det, sim.Config{Sample: sim.Pileup, Pileup: 60, Seed: 51}, 1)[0].Hits
	regions := []event.Region{
		{Eta: 0.5, DEta: 0.8, Phi: math.Pi, DPhi: 0.5, DZ: math.Inf(1)},
		{Eta: -2.6, DEta: 0.7, Phi: 1, DPhi: 1, Z: 20, DZ: 40},
	}
	inside := func(tracks *event.Tracks, i int) bool {
		return slices.ContainsFunc(regions, func(r event.Region) bool { return r.Contains(tracks.Eta[i], tracks.Phi[i], tracks.Z0[i]) })
	}
	r := open(t, det, sagitta.Config{})
	whole, part := reconstruct(t, r, hits), must(r.Reconstruct(t.Context(), hits, regions...))(t)

	used := map[int32]bool{}
	for i := range part.Len() {
		if !inside(part, i) {
			t.Errorf("track %d is in no region", i)
		}
		for _, row := range part.HitsOf(i) {
			used[row] = true
		}
	}
	var wanted, found int
	for i := range whole.Len() {
		if rows := whole.HitsOf(i); inside(whole, i) && len(rows) > 3 {
			wanted++
			if used[rows[len(rows)/2]] {
				found++
			}
		}
	}
	t.Logf("%d tracks; %d of the %d that the whole event has there", part.Len(), found, wanted)
	if wanted < 100 || 100*found < 98*wanted || 100*part.Len() > 110*wanted {
		t.Error("want nearly the same tracks")
	}
	eachBackend(t, det, func(t *testing.T, r *sagitta.Reconstructor) {
		if !reflect.DeepEqual(must(r.Reconstruct(t.Context(), hits, regions...))(t), part) {
			t.Error("the tracks differ")
		}
	})
	if !reflect.DeepEqual(reconstruct(t, r, hits), whole) {
		t.Error("the regions outlasted their event")
	}
}

func TestBadRegions(t *testing.T) {
	r := open(t, detgeom.Barrel12(), sagitta.Config{})
	good := event.Region{DEta: 1, DPhi: 1, DZ: 1}
	for name, regions := range map[string][]event.Region{
		"no width": {{}},
		"NaN":      {good, {Phi: math.NaN(), DEta: 1, DPhi: 1, DZ: 1}},
		"too many": slices.Repeat([]event.Region{good}, 257),
	} {
		if _, err := r.Reconstruct(t.Context(), &event.Hits{}, regions...); !errors.Is(err, sagitta.ErrConfig) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
