package sagitta_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

func simulateHits(t testing.TB, det *detgeom.Detector, config sim.Config, events int) (all []*event.Hits) {
	t.Helper()
	for _, ev := range simulate(t, det, config, events) {
		all = append(all, ev.Hits)
	}
	return all
}

func TestEventsTogetherGiveWhatEachDoesAlone(t *testing.T) {
	det := detgeom.TrackML()
	// More than one batch, with empty events and one event twice.
	events := simulateHits(t, det, sim.Config{Particles: 2, EtaMax: 3, Seed: 61}, 135)
	events[0], events[77] = &event.Hits{}, &event.Hits{}
	copy(events[5:], simulateHits(t, det, sim.Config{Sample: sim.Pileup, Pileup: 2, Seed: 62}, 3))
	events[9] = events[5]
	region := event.Region{Eta: 1, DEta: 1.5, DPhi: 2, DZ: math.Inf(1)}

	alone := open(t, det, sagitta.Config{Threads: 1})
	var whole, part []*event.Tracks
	for _, hits := range events {
		whole = append(whole, reconstruct(t, alone, hits))
		part = append(part, must(alone.Reconstruct(t.Context(), hits, region))(t))
	}
	check := func(t *testing.T, r *sagitta.Reconstructor) {
		if !reflect.DeepEqual(must(r.ReconstructAll(t.Context(), events))(t), whole) {
			t.Error("the tracks differ")
		}
		if !reflect.DeepEqual(must(r.ReconstructAll(t.Context(), events, region))(t), part) {
			t.Error("the tracks in the region differ")
		}
	}
	eachBackend(t, det, check)
	t.Run("two devices", func(t *testing.T) {
		devicetest.OpenCL(t)
		check(t, open(t, det, sagitta.Config{Backend: "opencl:0,opencl:0", Queues: 1}))
	})
}

func TestFailedEventsLeaveTheirBatchUnharmed(t *testing.T) {
	det := detgeom.CMSBarrel()
	// Together, the small events are over the budget too.
	events := slices.Repeat(simulateHits(t, det, sim.Config{Particles: 10, Seed: 63}, 1), 128)
	events[3] = nil
	events[40] = simulateHits(t, det, sim.Config{Particles: 3000}, 1)[0]
	r := open(t, det, sagitta.Config{WorkBudget: 12_000})
	want := reconstruct(t, r, events[0])

	got, err := r.ReconstructAll(t.Context(), events)
	if !errors.Is(err, sagitta.ErrWorkBudget) {
		t.Fatalf("got %v", err)
	}
	if lines := strings.Split(err.Error(), "\n"); len(lines) != 2 || !strings.Contains(lines[0], "event 3:") || !strings.Contains(lines[1], "event 40:") {
		t.Errorf("got %v", err)
	}
	for i, tracks := range got {
		if failed := i == 3 || i == 40; failed && tracks != nil || !failed && !reflect.DeepEqual(tracks, want) {
			t.Errorf("event %d has the wrong tracks", i)
		}
	}
}

func TestReconstructAllOfNothingOrCancelled(t *testing.T) {
	r := open(t, detgeom.Barrel12(), sagitta.Config{})
	if got := must(r.ReconstructAll(t.Context(), nil))(t); len(got) != 0 {
		t.Errorf("got %v", got)
	}
	if _, err := r.ReconstructAll(t.Context(), nil, event.Region{}); !errors.Is(err, sagitta.ErrConfig) {
		t.Errorf("a bad region: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.ReconstructAll(ctx, []*event.Hits{{}, {}}); !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "\n") {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestBadListsOfDevices(t *testing.T) {
	for _, config := range []sagitta.Config{{Backend: "cpu,opencl"}, {Backend: "auto,auto"}, {Backend: ",opencl"}, {Queues: -1}} {
		if _, err := sagitta.New(detgeom.Barrel12(), config); !errors.Is(err, sagitta.ErrConfig) {
			t.Errorf("%+v: got %v", config, err)
		}
	}
}
