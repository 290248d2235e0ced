package sagitta_test

import (
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
	"github.com/sagitta-hep/sagitta/validation"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// open returns a reconstructor that lasts for the test, on the CPU unless config says otherwise.
func open(t testing.TB, det *detgeom.Detector, config sagitta.Config) *sagitta.Reconstructor {
	t.Helper()
	if config.Backend == "" {
		config.Backend = "cpu"
	}
	r := must(sagitta.New(det, config))(t)
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// reconstruct also checks what must hold of any result.
func reconstruct(t testing.TB, r *sagitta.Reconstructor, hits *event.Hits) *event.Tracks {
	t.Helper()
	tracks := must(r.Reconstruct(t.Context(), hits))(t)
	if err := tracks.Validate(hits.Len()); err != nil {
		t.Fatal(err)
	}
	for i := range tracks.Len() {
		sum := float64(tracks.Pt[i] + tracks.Eta[i] + tracks.Phi[i] + tracks.D0[i] + tracks.Z0[i] + tracks.Chi2[i])
		for _, c := range tracks.Cov[i] {
			sum += float64(c)
		}
		if math.IsNaN(sum) || math.IsInf(sum, 0) || len(tracks.HitsOf(i)) < 3 || max(tracks.Phi[i], -tracks.Phi[i]) > math.Pi {
			t.Fatalf("track %d has %d hits, phi %g, and parameters that sum to %g", i, len(tracks.HitsOf(i)), tracks.Phi[i], sum)
		}
	}
	return tracks
}

func simulate(t testing.TB, det *detgeom.Detector, config sim.Config, events int) []*event.Event {
	t.Helper()
	s := must(sim.New(det, config))(t)
	var all []*event.Event
	for id := range events {
		all = append(all, s.Event(uint64(id)))
	}
	return all
}

// judge reconstructs events, and validates those of their particles that are above 0.95 GeV.
func judge(t testing.TB, det *detgeom.Detector, config sagitta.Config, events ...*event.Event) *validation.TrackReport {
	t.Helper()
	r := open(t, det, config)
	var total validation.TrackReport
	for _, ev := range events {
		total.Add(must(validation.Tracks(ev, reconstruct(t, r, ev.Hits), validation.Config{Detector: det, PtMin: 0.95}))(t))
	}
	return &total
}

func wantRates(t testing.TB, r validation.Rates, efficiency, fakes float64) {
	t.Helper()
	t.Logf("efficiency %v, fakes %v, clones %v", r.Efficiency, r.Fakes, r.Clones)
	if r.Efficiency.Value() < efficiency || r.Fakes.Value() > fakes {
		t.Errorf("want an efficiency of at least %g, and fakes of at most %g", efficiency, fakes)
	}
}

var parameterNames = [...]string{"d0", "z0", "phi", "eta", "q/pT"}

func wantPulls(t testing.TB, pulls []validation.Moments) {
	t.Helper()
	for i, pull := range pulls {
		t.Logf("pull of %s: mean %.3f, width %.3f, of %d", parameterNames[i], pull.Mean(), pull.Width(), pull.N)
		if !(math.Abs(pull.Mean()) <= 0.1 && math.Abs(pull.Width()-1) <= 0.15) {
			t.Errorf("want the pull of %s to have mean 0 +- 0.1 and width 1 +- 0.15", parameterNames[i])
		}
	}
}

// A muon starts at its perigee about the z axis.
type muon struct {
	q                    int8
	pt, eta, phi, d0, z0 float64
}

// trace returns an event of these muons, without noise.
func trace(t testing.TB, det *detgeom.Detector, id uint64, muons ...muon) *event.Event {
	t.Helper()
	var p event.Particles
	for _, m := range muons {
		sin, cos := math.Sincos(m.phi)
		p.Q, p.Type = append(p.Q, m.q), append(p.Type, -13*int32(m.q))
		p.VX, p.VY, p.VZ = append(p.VX, -m.d0*sin), append(p.VY, m.d0*cos), append(p.VZ, m.z0)
		p.PX, p.PY, p.PZ = append(p.PX, m.pt*cos), append(p.PY, m.pt*sin), append(p.PZ, m.pt*math.Sinh(m.eta))
	}
	return must(must(sim.New(det, sim.Config{Seed: 1, Noise: sim.NoNoise}))(t).Trace(id, &p))(t)
}

// perfect makes every crossing of a detector leave one hit.
func perfect(det *detgeom.Detector) *detgeom.Detector {
	for i := range det.Layers {
		if l := &det.Layers[i]; !l.Passive {
			l.Efficiency, l.Overlap = 1, 0
		}
	}
	return det
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("reconstructs large events")
	}
}
