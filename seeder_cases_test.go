package sagitta_test

// Each test here is a fault that users of other seed finders have reported.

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

// wantEachSeeded checks that each muon, alone in an event, has seeds, and that the best has its parameters.
func wantEachSeeded(t *testing.T, det *detgeom.Detector, config sagitta.SeedConfig, muons ...muon) {
	t.Helper()
	var events []*event.Hits
	for id, m := range muons {
		events = append(events, trace(t, det, uint64(id), m).Hits)
	}
	eachMethod(t, det, config, func(t *testing.T, s *sagitta.Seeder) {
		for id, m := range muons {
			seeds := seedsOf(t, s, events[id])
			if seeds.Len() == 0 {
				t.Errorf("%+v has no seed among its %d hits", m, events[id].Len())
				continue
			}
			i, secant := slices.Index(seeds.Quality, slices.Max(seeds.Quality)), math.Cosh(m.eta)
			lever := math.Hypot(float64(events[id].X[seeds.Hits[i][0]]), float64(events[id].Y[seeds.Hits[i][0]]))
			if math.Abs(float64(seeds.Q[i])/float64(seeds.Pt[i])-float64(m.q)/m.pt) > (0.1+0.15/m.pt)*math.Sqrt(secant) ||
				math.Abs(float64(seeds.Eta[i])-m.eta) > 0.03 || math.Abs(math.Remainder(float64(seeds.Phi[i])-m.phi, 2*math.Pi)) > 0.02 ||
				math.Abs(float64(seeds.D0[i])-m.d0) > 1 || math.Abs(float64(seeds.Z0[i])-m.z0) > 0.03*lever*secant {
				t.Errorf("%+v: got q %d, pT %g, eta %g, phi %g, d0 %g, z0 %g",
					m, seeds.Q[i], seeds.Pt[i], seeds.Eta[i], seeds.Phi[i], seeds.D0[i], seeds.Z0[i])
			}
		}
	})
}

func TestSeedsAcrossThePhiSeam(t *testing.T) {
	var muons []muon
	for i := range 160 {
		muons = append(muons, muon{q: int8(1 - 2*(i%2)), pt: 0.6, eta: 0.3 - 3.3*float64(i/2%2), phi: math.Pi + 0.006*float64(i/4-20)})
	}
	wantEachSeeded(t, perfect(detgeom.TrackML()), sagitta.SeedConfig{Volumes: pixelVolumes}, muons...)
}

func TestSeedsWhenTheImpactCutReachesTheInnerRadius(t *testing.T) {
	det := perfect(detgeom.Barrel12())
	det.BeamSpot.SigmaXY = 20
	det.Layers = det.Layers[:4]
	var muons []muon
	for d0 := -30.0; d0 <= 30; d0 += 3 {
		muons = append(muons, muon{q: 1, pt: 3, eta: 0.2, phi: 0.1 * d0, d0: d0})
	}
	wantEachSeeded(t, det, sagitta.SeedConfig{}, muons...)
}

func TestSeedsOfOneMuonFromFarOutInZ(t *testing.T) {
	for name, volumes := range map[string][]int32{"trackml": pixelVolumes, "cms-barrel": nil} {
		det := perfect(must(detgeom.Load(name))(t))
		var muons []muon
		for i := range 13 * 6 {
			z0 := (0.8*float64(i/6) - 4.8) * det.BeamSpot.SigmaZ
			muons = append(muons, muon{q: -1, pt: float64(1 + 99*(i%2)), eta: 0.9 * float64(i/2%3-1), phi: 0.01 * z0, z0: z0})
		}
		t.Run(name, func(t *testing.T) { wantEachSeeded(t, det, sagitta.SeedConfig{Volumes: volumes}, muons...) })
	}
}

func TestSeedsWithTheBeamSpotOffTheOrigin(t *testing.T) {
	det := perfect(detgeom.CMSBarrel())
	det.BeamSpot = detgeom.BeamSpot{X: 6, Y: -9, Z: 80, SigmaXY: 0.015, SigmaZ: 5}
	ev := simulate(t, det, sim.Config{Particles: 500, PtMin: 0.55, PtMax: 3, Seed: 71}, 1)[0]
	eachMethod(t, det, sagitta.SeedConfig{Volumes: []int32{1}}, func(t *testing.T, s *sagitta.Seeder) {
		wantRates(t, judgeSeeds(t, det, s, 1, ev).Rates, 0.99, 0.05)
		seeds := seedsOf(t, s, ev.Hits)
		for i, d0 := range seeds.D0 {
			if max(d0, -d0) > 1 || max(seeds.Z0[i]-80, 80-seeds.Z0[i]) > 30 {
				t.Fatalf("seed %d has d0 %g and z0 %g", i, d0, seeds.Z0[i])
			}
		}
	})
}

func TestSeedsWithTheFieldOff(t *testing.T) {
	det := detgeom.Barrel12()
	det.Field = detgeom.Field{}
	ev := simulate(t, det, sim.Config{Particles: 500, PtMin: 1.99, PtMax: 2.01, Seed: 72}, 1)[0]
	eachMethod(t, det, sagitta.SeedConfig{NominalPt: 2}, func(t *testing.T, s *sagitta.Seeder) {
		wantRates(t, judgeSeeds(t, det, s, 1, ev).Rates, 0.99, 0.02)
		seeds := seedsOf(t, s, ev.Hits)
		if slices.Min(seeds.Pt) != 2 || slices.Max(seeds.Pt) != 2 || slices.Min(seeds.Q) != 0 || slices.Max(seeds.Q) != 0 {
			t.Error("want the nominal pT, and no charge")
		}
	})
}

func TestSeedWindowsFollowTheDetector(t *testing.T) {
	// Each is barrel12 or a stack of discs, at another scale, in another field.
	for name, c := range map[string]struct {
		scale, bz, blur, etaMax float64
		discs                   bool
	}{
		"tiny":    {scale: 0.1, bz: -0.5, blur: 0.05, etaMax: 1},
		"coarse":  {scale: 6, bz: 0.8, blur: 20, etaMax: 1},
		"forward": {scale: 1, bz: 3, blur: 1, etaMax: 3, discs: true},
	} {
		det := detgeom.Barrel12()
		det.Field, det.Layers = detgeom.Field{Bz: c.bz}, det.Layers[:7]
		det.BeamSpot.SigmaXY, det.BeamSpot.SigmaZ = c.blur*0.02, c.scale*20
		for i := range det.Layers {
			l := &det.Layers[i]
			l.Position, l.Min, l.Max, l.Thickness = c.scale*l.Position, c.scale*l.Min, c.scale*l.Max, 2*c.scale
			l.SigmaRPhi, l.SigmaAlong, l.Overlap = c.blur*l.SigmaRPhi, c.blur*l.SigmaAlong, 0.2
			if c.discs {
				l.Shape, l.Position, l.Min, l.Max = detgeom.Disc, 150+2*l.Position, 10, 900
			}
		}
		t.Run(name, func(t *testing.T) {
			events := simulate(t, det, sim.Config{Particles: 200, EtaMax: c.etaMax, Seed: 73}, 3)
			eachMethod(t, det, sagitta.SeedConfig{}, func(t *testing.T, s *sagitta.Seeder) {
				wantRates(t, judgeSeeds(t, det, s, c.etaMax, events...).Rates, 0.98, 0.05)
			})
		})
	}
}

func TestSeedsOfEmptyStages(t *testing.T) {
	det := detgeom.Barrel12()
	eachMethod(t, det, sagitta.SeedConfig{}, func(t *testing.T, s *sagitta.Seeder) {
		eachSeedBackend(t, det, s, func(t *testing.T, s *sagitta.Seeder) {
			for _, c := range []struct {
				hits    event.Hits
				skipped int
			}{
				{},
				{hits: event.Hits{X: []float32{0, 3e38, 1e-40}, Y: []float32{0, -3e38, 0}, Z: []float32{0, 1e30, 5}}, skipped: 3},
				{hits: event.Hits{X: []float32{100}, Y: []float32{0}, Z: []float32{0}}},
				{hits: event.Hits{X: []float32{50, 100}, Y: []float32{0, 0}, Z: []float32{0, 0}}},
				{hits: event.Hits{X: []float32{50, 100, 150}, Y: []float32{0, 0, 0}, Z: []float32{0, 0, 15}}},
			} {
				if seeds := seedsOf(t, s, &c.hits); seeds.Len() != 0 || seeds.Skipped != c.skipped {
					t.Errorf("%+v: %d seeds, and %d hits skipped", c.hits, seeds.Len(), seeds.Skipped)
				}
			}
			line := event.Hits{X: []float32{50, 100, 150}, Y: []float32{0, 0, 0}, Z: []float32{0, 0, 0}}
			if seeds := seedsOf(t, s, &line); seeds.Len() != 1 {
				t.Errorf("three hits on a line give %d seeds", seeds.Len())
			}
		})
	})
}

func TestSeedingDropsNothingAfterAnOverflow(t *testing.T) {
	det := perfect(detgeom.CMSBarrel())
	// So many tracks in so narrow a cone have far more pairs than there is room for at first.
	ev := trace(t, det, 0, jet(250, 0.01)...)
	eachMethod(t, det, sagitta.SeedConfig{Volumes: []int32{1}}, func(t *testing.T, s *sagitta.Seeder) {
		cramped, roomy := seedsOf(t, s, ev.Hits), seedsOf(t, s, ev.Hits)
		if !reflect.DeepEqual(cramped, roomy) || roomy.Len() < 245 {
			t.Errorf("%d seeds at first, and %d with room", cramped.Len(), roomy.Len())
		}
	})
}

func TestSeedingADenseJetEndsAtTheWorkBudget(t *testing.T) {
	det := detgeom.Barrel12()
	// bundle is hits on a line through the first three layers, with so many copies of each.
	bundle := func(copies ...int) *event.Hits {
		var x []float32
		for layer, n := range copies {
			x = append(x, slices.Repeat([]float32{float32(det.Layers[layer].Position)}, n)...)
		}
		return &event.Hits{X: x, Y: make([]float32, len(x)), Z: make([]float32, len(x))}
	}
	for name, c := range map[string]struct {
		budget int
		hits   *event.Hits
	}{
		"too many pairs":       {0, bundle(25_000, 25_000, 1)},
		"too full a window":    {0, bundle(1, 1, 3000)},
		"the caller's own cap": {20_000, trace(t, det, 0, jet(300, 0.01)...).Hits},
	} {
		t.Run(name, func(t *testing.T) {
			eachMethod(t, det, sagitta.SeedConfig{WorkBudget: c.budget}, func(t *testing.T, s *sagitta.Seeder) {
				if _, err := s.Seed(t.Context(), c.hits); !errors.Is(err, sagitta.ErrWorkBudget) {
					t.Fatalf("got %v, want the work budget's error", err)
				}
				if seeds := seedsOf(t, s, bundle(1, 1, 1)); seeds.Len() != 1 {
					t.Errorf("the next event, of three hits, has %d seeds", seeds.Len())
				}
			})
		})
	}
}
