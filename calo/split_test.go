package calo_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sagitta-hep/sagitta/calo"
)

var splitEvents = flag.Int("split-events", 3, "events of 40 pairs, and of 40 single showers, in each geometry")

// near lists the clusters of over 1 GeV within a distance of a shower, in eta and phi.
func near(r *calo.Result, s calo.Shower, distance float64) (found []calo.Cluster) {
	for _, c := range r.Clusters {
		if c.Energy > 1 && math.Hypot(float64(c.Eta)-s.Eta, math.Remainder(float64(c.Phi)-s.Phi, 2*math.Pi)) < distance {
			found = append(found, c)
		}
	}
	return found
}

// A pair is separated if each shower has one cluster within a cell of it, with its energy to 20%.
// A single shower is split if there are two clusters within eight cells.
func TestSplittingRates(t *testing.T) {
	for name, cell := range map[string]float64{"cms-ecal-barrel": 0.0174, "atlas-like": 0.025} {
		if testing.Short() && name == "atlas-like" {
			continue
		}
		g, rng := load(t, name), rand.New(rand.NewPCG(3, 4))
		splitter, grower := newClusterer(t, g, calo.Config{}), newClusterer(t, g, calo.Config{NoSplit: true})
		var total, separated, unaided, split float64
		for event := range uint64(*splitEvents) {
			var singles, pairs []calo.Shower
			for k := range 40 {
				eta, phi := 0.6*float64(k%4)-1+0.2*rng.Float64(), 2*math.Pi*(float64(k/4)+0.2*rng.Float64())/10
				sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
				singles = append(singles, calo.Shower{Energy: float64(10 + 20*rng.IntN(2)), Eta: eta, Phi: phi})
				pairs = append(pairs, calo.Shower{Energy: 30, Eta: eta, Phi: phi}, calo.Shower{Energy: 10, Eta: eta + 4*cell*cos, Phi: phi + 4*cell*sin})
			}
			energy, err := g.Simulate(calo.Simulation{Seed: 1, Event: event, Showers: pairs})
			must(t, err)
			separated += countSeparated(cluster(t, splitter, nil, energy), pairs, cell)
			unaided += countSeparated(cluster(t, grower, nil, energy), pairs, cell)

			energy, err = g.Simulate(calo.Simulation{Seed: 2, Event: event, Showers: singles})
			must(t, err)
			r := cluster(t, splitter, nil, energy)
			for _, s := range singles {
				if total++; len(near(r, s, 8*cell)) != 1 {
					split++
				}
			}
		}
		t.Logf("%s: of %v pairs %.2f%% are separated (%.2f%% without splitting); of as many single showers %.2f%% are split",
			name, total, 100*separated/total, 100*unaided/total, 100*split/total)
		if separated < 0.95*total || split > 0.02*total || unaided > 0.9*total {
			t.Fail()
		}
	}
}

func countSeparated(r *calo.Result, pairs []calo.Shower, cell float64) (n float64) {
	found := func(s calo.Shower) bool {
		c := near(r, s, cell)
		return len(c) == 1 && math.Abs(float64(c[0].Energy)/s.Energy-1) < 0.2
	}
	for k := 0; k < len(pairs); k += 2 {
		if found(pairs[k]) && found(pairs[k+1]) {
			n++
		}
	}
	return n
}

// Three rings of crystals hold a band of 0.1 GeV cells, with maxima of 8 and 2 GeV in the middle one.
func TestBorderCellsAreSharedAndDistantOnesGoToTheHighest(t *testing.T) {
	id := func(ieta, iphi int) uint64 { return uint64(0x32010000 | ieta<<9 | iphi) }
	var (
		ids    []uint64
		energy []float32
	)
	for ieta := 1; ieta <= 3; ieta++ {
		for iphi := 1; iphi <= 100; iphi++ {
			ids, energy = append(ids, id(ieta, iphi)), append(energy, 0.1)
		}
	}
	energy[100+2], energy[100+6] = 8, 2 // at iphi 3 and 7
	r := cluster(t, newClusterer(t, load(t, "cms-ecal-barrel"), calo.Config{}), ids, energy)
	if len(r.Clusters) != 2 || len(r.Shares) != 303 {
		t.Fatalf("%d clusters have %d shares", len(r.Clusters), len(r.Shares))
	}
	for _, s := range r.Shares {
		switch iphi := s.CellID & 511; {
		case iphi == 5:
			if s.Weight <= 0 || s.Weight >= 1 {
				t.Errorf("%+v is not shared", s)
			}
		case (iphi < 5 || iphi > 7+64) != (s.ClusterID == 1) || s.Weight != 1:
			t.Errorf("iphi %d: %+v", iphi, s)
		}
	}
}

// With cores that are a maximum alone, a weight can be worked out by hand.
func TestWeightFollowsEnergyAndDistance(t *testing.T) {
	cells := []calo.Cell{{ID: 1, X: 1000, Noise: 0.1}, {ID: 2, X: 1000, Z: 100, Noise: 0.1}}
	energy := []float32{9, 3}
	for id := uint64(3); id <= 6; id++ {
		cells, energy = append(cells, calo.Cell{ID: id, X: 1000, Z: 75, Noise: 0.1, Neighbours: []uint64{1, 2}}), append(energy, 0.3)
		cells[0].Neighbours = append(cells[0].Neighbours, id)
	}
	cells[1].Neighbours = cells[0].Neighbours
	g, err := calo.NewGeometry(cells)
	must(t, err)
	got := cluster(t, newClusterer(t, g, calo.Config{}), nil, energy).Shares[2]
	if want := 9 / (9 + 3*math.Exp((75-25)/50.)); got.CellID != 3 || math.Abs(float64(got.Weight)-want) > 1e-5 {
		t.Errorf("got %+v, want weight %v", got, want)
	}
}
