package sagitta_test

// Each test here is a fault that users of other trackers have reported.

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

// wantEach checks that each muon, alone in an event, is found whole and fitted within its errors.
func wantEach(t *testing.T, det *detgeom.Detector, muons ...muon) {
	t.Helper()
	r := open(t, det, sagitta.Config{})
	for id, m := range muons {
		ev := trace(t, det, uint64(id), m)
		tracks := reconstruct(t, r, ev.Hits)
		if tracks.Len() != 1 || len(tracks.Hits) < ev.Hits.Len()-1 || tracks.Status[0] != event.FitOK {
			t.Errorf("%+v: %d tracks have %d of its %d hits", m, tracks.Len(), len(tracks.Hits), ev.Hits.Len())
			continue
		}
		for p, residual := range [...]float64{
			float64(tracks.D0[0]) - m.d0, float64(tracks.Z0[0]) - m.z0, math.Remainder(float64(tracks.Phi[0])-m.phi, 2*math.Pi),
			float64(tracks.Eta[0]) - m.eta, float64(tracks.Q[0])/float64(tracks.Pt[0]) - float64(m.q)/m.pt,
		} {
			sigma := math.Sqrt(float64(tracks.Cov[0].At(event.Parameter(p), event.Parameter(p))))
			if !(math.Abs(residual) < 5*sigma) {
				t.Errorf("%+v: %s is off by %g, with an error of %g", m, parameterNames[p], residual, sigma)
			}
		}
	}
}

func TestTracksAcrossThePhiSeam(t *testing.T) {
	var muons []muon
	for step := -20; step <= 20; step++ {
		for _, q := range []int8{-1, 1} {
			for _, eta := range []float64{0.3, -3} {
				muons = append(muons, muon{q: q, pt: 0.8, eta: eta, phi: math.Pi + 0.008*float64(step)})
			}
		}
	}
	wantEach(t, perfect(detgeom.TrackML()), muons...)
}

func TestUpdatesKeepPhiInRange(t *testing.T) {
	det := perfect(detgeom.CMSBarrel())
	muons := make([]muon, 60)
	for i := range muons {
		muons[i] = muon{q: 1, pt: 5, eta: 0.01 * float64(i), phi: math.Pi}
	}
	wantEach(t, det, muons...)

	tracks := reconstruct(t, open(t, det, sagitta.Config{}), trace(t, det, 0, muons...).Hits)
	sides := map[bool]int{}
	for _, phi := range tracks.Phi {
		sides[phi > 0]++
	}
	if sides[true] < 10 || sides[false] < 10 {
		t.Errorf("%d fits ended just below pi and %d just above -pi; want both", sides[true], sides[false])
	}
}

func TestImpactCutReachesTheInnerRadius(t *testing.T) {
	// Three standard deviations of this beam's width reach beyond the first layer.
	det := perfect(detgeom.Barrel12())
	det.BeamSpot.SigmaXY = 20
	var muons []muon
	for i := range 24 {
		muons = append(muons, muon{q: 1, pt: 3, eta: 0.2, phi: 0.26 * float64(i), d0: 3 * float64(i-12)})
	}
	wantEach(t, det, muons...)
}

func TestBeamSpotOffTheOrigin(t *testing.T) {
	det := detgeom.CMSBarrel()
	det.BeamSpot.X, det.BeamSpot.Y, det.BeamSpot.Z, det.BeamSpot.SigmaZ = 6, -9, 80, 5
	events := simulate(t, det, sim.Config{Particles: 300, Seed: 21}, 6)
	report := judge(t, det, sagitta.Config{}, events...)
	wantRates(t, report.Rates, 0.995, 0.01)
	wantPulls(t, report.Pulls[:])
	if width := report.Residuals[event.D0].Width(); width > 0.1 {
		t.Errorf("d0 has a resolution of %g mm", width)
	}
}

func TestFieldOff(t *testing.T) {
	det := detgeom.Barrel12()
	det.Field = detgeom.Field{}
	config := sagitta.Config{NominalPt: 2}
	events := simulate(t, det, sim.Config{Particles: 300, PtMin: 1.99, PtMax: 2.01, Seed: 22}, 5)
	report := judge(t, det, config, events...)
	wantRates(t, report.Rates, 0.99, 0.01)
	wantPulls(t, report.Pulls[:event.QOverPt])

	tracks := reconstruct(t, open(t, det, config), events[0].Hits)
	for i := range tracks.Len() {
		if tracks.Status[i] != event.FitStraight || tracks.Pt[i] != 2 || tracks.Q[i] != 0 || int(tracks.NDF[i]) != 2*len(tracks.HitsOf(i))-4 {
			t.Fatalf("track %d is %v, with q %d, pT %g and ndf %d", i, tracks.Status[i], tracks.Q[i], tracks.Pt[i], tracks.NDF[i])
		}
	}
}

func TestOneMuonFromFarOutInZ(t *testing.T) {
	for _, det := range []*detgeom.Detector{perfect(detgeom.TrackML()), perfect(detgeom.CMSBarrel())} {
		var muons []muon
		for sigmas := -4.8; sigmas < 5; sigmas += 0.8 {
			for _, eta := range []float64{-0.9, 0, 0.9} {
				for _, pt := range []float64{1, 100} {
					muons = append(muons, muon{q: -1, pt: pt, eta: eta, phi: sigmas, z0: sigmas * det.BeamSpot.SigmaZ})
				}
			}
		}
		t.Run(det.Name, func(t *testing.T) { wantEach(t, det, muons...) })
	}
}

func TestWindowsFollowTheDetector(t *testing.T) {
	tiny := &detgeom.Detector{Name: "tiny", Field: detgeom.Field{Bz: -0.5}, BeamSpot: detgeom.BeamSpot{SigmaXY: 0.005, SigmaZ: 1}}
	coarse := &detgeom.Detector{Name: "coarse", Field: detgeom.Field{Bz: 0.8}, BeamSpot: detgeom.BeamSpot{SigmaXY: 1, SigmaZ: 300}}
	forward := &detgeom.Detector{Name: "forward", Field: detgeom.Field{Bz: 3}, BeamSpot: detgeom.BeamSpot{SigmaXY: 0.02, SigmaZ: 20}}
	for i := range 7 {
		f := float64(i)
		tiny.Layers = append(tiny.Layers, detgeom.Layer{
			Position: 8 + 7*f, Min: -90, Max: 90, SigmaRPhi: 0.003, SigmaAlong: 0.003, Material: 0.0005, Efficiency: 0.99, LayerID: int32(i),
		})
		coarse.Layers = append(coarse.Layers, detgeom.Layer{
			Position: 600 + 350*f, Min: -5000, Max: 5000, Thickness: 20, SigmaRPhi: 0.5, SigmaAlong: 5, Material: 0.1, Efficiency: 0.95, LayerID: int32(i),
		})
		for _, side := range []float64{-1, 1} {
			forward.Layers = append(forward.Layers, detgeom.Layer{
				Shape: detgeom.Disc, Position: side * (200 + 90*f), Min: 10, Max: 900, Thickness: 2, SigmaRPhi: 0.02, SigmaAlong: 0.1,
				Material: 0.01, Efficiency: 0.99, Overlap: 0.2, LayerID: int32(i), VolumeID: int32(2 + side),
			})
		}
	}
	for det, etaMax := range map[*detgeom.Detector]float64{tiny: 1, coarse: 1, forward: 3} {
		t.Run(det.Name, func(t *testing.T) {
			events := simulate(t, det, sim.Config{Particles: 200, EtaMax: etaMax, Seed: 23}, 3)
			wantRates(t, judge(t, det, sagitta.Config{}, events...).Rates, 0.98, 0.02)
		})
	}
}

func TestEmptyStages(t *testing.T) {
	cases := map[string]*event.Hits{
		"no hits":     {},
		"no layers":   {X: []float32{1, 3e38}, Y: []float32{0, -3e38}, Z: []float32{0, 1e30}},
		"no pairs":    {X: []float32{50}, Y: []float32{0}, Z: []float32{0}},
		"no triplets": {X: []float32{50, 100}, Y: []float32{0, 0}, Z: []float32{0, 0}},
	}
	eachBackend(t, detgeom.Barrel12(), func(t *testing.T, r *sagitta.Reconstructor) {
		for name, hits := range cases {
			tracks := reconstruct(t, r, hits)
			unplaced := 0
			if name == "no layers" {
				unplaced = hits.Len()
			}
			if tracks.Len() != 0 || tracks.Unplaced != unplaced {
				t.Errorf("%s: %d tracks, and %d hits on no layer", name, tracks.Len(), tracks.Unplaced)
			}
		}
	})
}

// jet returns n muons within a narrow cone.
func jet(n int, width float64) []muon {
	random := rand.New(rand.NewPCG(1, 2))
	muons := make([]muon, n)
	for i := range muons {
		muons[i] = muon{q: int8(1 - 2*(i%2)), pt: 20 + 80*random.Float64(), eta: width * random.NormFloat64(), phi: 1 + width*random.NormFloat64()}
	}
	return muons
}

func TestDenseJetEndsAtTheWorkBudget(t *testing.T) {
	det := detgeom.CMSBarrel()
	for name, c := range map[string]struct {
		config sagitta.Config
		muons  []muon
	}{
		"too many pairs":       {sagitta.Config{}, jet(30_000, 0.002)},
		"too full a window":    {sagitta.Config{}, jet(3000, 0.0001)},
		"the caller's own cap": {sagitta.Config{WorkBudget: 20_000}, jet(300, 0.01)},
	} {
		t.Run(name, func(t *testing.T) {
			if c.config.WorkBudget == 0 {
				skipIfShort(t)
			}
			r := open(t, det, c.config)
			if _, err := r.Reconstruct(t.Context(), trace(t, det, 0, c.muons...).Hits); !errors.Is(err, sagitta.ErrWorkBudget) {
				t.Fatalf("got %v, want the work budget's error", err)
			}
			if tracks := reconstruct(t, r, trace(t, det, 1, c.muons[0]).Hits); tracks.Len() != 1 {
				t.Errorf("the next event, of one muon, has %d tracks", tracks.Len())
			}
		})
	}
}

func TestVariancesSpanFourteenOrders(t *testing.T) {
	det := perfect(detgeom.Barrel12())
	for i := range det.Layers {
		l := &det.Layers[i]
		l.SigmaRPhi, l.SigmaAlong, l.Material = 1e-4, 0.1, 1e-6
		if i >= 9 {
			l.SigmaAlong = 1000
		}
	}
	ev := simulate(t, det, sim.Config{Particles: 100, Noise: sim.NoNoise, Seed: 24}, 1)[0]
	tracks := reconstruct(t, open(t, det, sagitta.Config{}), ev.Hits)
	if tracks.Len() < 95 {
		t.Fatalf("%d tracks of 100", tracks.Len())
	}
	for i := range tracks.Len() {
		if tracks.Status[i] == event.FitFailed {
			if tracks.Pt[i] != 0 || tracks.Cov[i] != (event.Covariance{}) {
				t.Errorf("failed fit %d has pT %g", i, tracks.Pt[i])
			}
			continue
		}
		for p := event.D0; p <= event.QOverPt; p++ {
			if !(tracks.Cov[i].At(p, p) > 0) {
				t.Errorf("track %d has a variance of %g in %s", i, tracks.Cov[i].At(p, p), parameterNames[p])
			}
		}
		if tracks.Pt[i] < 0.9 || tracks.Pt[i] > 11 {
			t.Errorf("track %d has status %v and pT %g, but no muon has", i, tracks.Status[i], tracks.Pt[i])
		}
	}
}
