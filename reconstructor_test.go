package sagitta_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

func TestBadSettings(t *testing.T) {
	for want, config := range map[string]sagitta.Config{
		`"tpu"`:       {Backend: "tpu"},
		`"cpu:1"`:     {Backend: "cpu:1"},
		`"-1"`:        {Backend: "opencl:-1"},
		`"slow"`:      {Preset: "slow"},
		"threads":     {Threads: -1},
		"least pT":    {PtMin: math.NaN()},
		"nominal pT":  {NominalPt: -1},
		"work budget": {WorkBudget: -5},
	} {
		if _, err := sagitta.New(detgeom.Barrel12(), config); !errors.Is(err, sagitta.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want ErrConfig naming %s", config, err, want)
		}
	}
}

func TestMissingDeviceIsAnError(t *testing.T) {
	for _, backend := range []string{"opencl:999", "cuda:999"} {
		if r, err := sagitta.New(detgeom.Barrel12(), sagitta.Config{Backend: backend}); err == nil {
			t.Errorf("%s fell back to %+v", backend, r.Backend())
		}
	}
}

func TestUnusableDetectors(t *testing.T) {
	two, broken := detgeom.Barrel12(), detgeom.Barrel12()
	two.Layers = two.Layers[:2]
	broken.Layers[3].SigmaRPhi = math.NaN()
	for name, det := range map[string]*detgeom.Detector{"nil": nil, "two layers": two, "NaN": broken} {
		if _, err := sagitta.New(det, sagitta.Config{Backend: "cpu"}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestBadHits(t *testing.T) {
	r := open(t, detgeom.Barrel12(), sagitta.Config{})
	one, two, many := []float32{1}, []float32{1, 2}, make([]float32, 1<<22+1)
	for want, hits := range map[string]*event.Hits{
		"nil":        nil,
		"column Y":   {X: two, Y: one, Z: two},
		"not finite": {X: one, Y: one, Z: []float32{float32(math.Inf(1))}},
		"hit id 7":   {ID: []uint64{7, 7}, X: two, Y: two, Z: two},
		"limit":      {X: many, Y: many, Z: many},
	} {
		if _, err := r.Reconstruct(t.Context(), hits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestDetectorIsNotKept(t *testing.T) {
	det := detgeom.TrackML()
	hits := simulate(t, det, sim.Config{Particles: 20, EtaMax: 3}, 1)[0].Hits
	want := reconstruct(t, open(t, det, sagitta.Config{}), hits)
	r := open(t, det, sagitta.Config{})
	clear(det.Layers)
	clear(det.Field.Map.Bz)
	if !reflect.DeepEqual(reconstruct(t, r, hits), want) {
		t.Error("changing the detector changed the tracks")
	}
}

func TestCancelledAndClosed(t *testing.T) {
	r := open(t, detgeom.Barrel12(), sagitta.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Reconstruct(ctx, &event.Hits{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Reconstruct(t.Context(), &event.Hits{}); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("closed: got %v", err)
	}
}
