package calo_test

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/calo"
)

func newClusterer(t testing.TB, g *calo.Geometry, config calo.Config) *calo.Clusterer {
	c, err := calo.New(devicetest.CPU(t), g, config)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func cluster(t testing.TB, c *calo.Clusterer, ids []uint64, energy []float32) *calo.Result {
	r, err := c.Cluster(t.Context(), ids, energy)
	must(t, err)
	return r
}

func TestRulesOfGrowing(t *testing.T) {
	g := load(t, samplePath) // cells 11 to 14 in a row
	for _, c := range []struct {
		name   string
		config calo.Config
		energy []float32
		want   []int32
	}{
		{"a threshold must be exceeded", calo.Config{}, []float32{4, 3, 3, 3}, []int32{0, 0, 0, 0}},
		{"a terminal cell passes nothing on", calo.Config{}, []float32{5, 2, 3, 1}, []int32{1, 1, 0, 0}},
		{"zero is not terminal", calo.Config{}, []float32{0, -5, -3, -1}, []int32{0, 1, 1, 1}},
		{"the best seed wins", calo.Config{}, []float32{5, 1, 3, -6}, []int32{2, 1, 1, 1}},
		{"a tie goes to the lower id", calo.Config{}, []float32{5, 1, 3, 5}, []int32{1, 1, 2, 2}},
		{"thresholds can be set", calo.Config{Seed: 3, Grow: 1.5, Terminal: 1}, []float32{1, 4, 2, 1.5}, []int32{0, 1, 1, 1}},
	} {
		c.config.Noise = 1
		got := make([]int32, 4)
		for _, s := range cluster(t, newClusterer(t, g, c.config), []uint64{11, 12, 13, 14}, c.energy).Shares {
			got[s.CellID-11] = s.ClusterID
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestMomentsMatchDoublePrecision(t *testing.T) {
	g := load(t, "cms-ecal-barrel")
	energy, err := g.Simulate(calo.Simulation{Jets: 4, Showers: []calo.Shower{{Energy: 50, Eta: 0, Phi: math.Pi}}})
	must(t, err)
	index := make(map[uint64]int)
	for i, c := range cellsOf(g) {
		index[c.ID] = i
	}
	r := cluster(t, newClusterer(t, g, calo.Config{}), nil, energy)
	type sums struct{ energy, weight, eta, phi, eta2, phi2, depth, cells float64 }
	all, weights := make([]sums, len(r.Clusters)), make(map[uint64]float32)
	for _, share := range r.Shares {
		s, c, cell := &all[share.ClusterID-1], r.Clusters[share.ClusterID-1], g.Cell(index[share.CellID])
		e, x, y := float64(share.Weight*energy[index[share.CellID]]), float64(cell.X), float64(cell.Y)
		eta := math.Asinh(float64(cell.Z)/math.Hypot(x, y)) - float64(c.Eta)
		phi, w := math.Remainder(math.Atan2(y, x)-float64(c.Phi), 2*math.Pi), math.Abs(e)
		*s = sums{s.energy + e, s.weight + w, s.eta + w*eta, s.phi + w*phi, s.eta2 + w*eta*eta, s.phi2 + w*phi*phi, s.depth + w*float64(cell.Depth), s.cells + 1}
		weights[share.CellID] += share.Weight
	}
	for k, s := range all {
		c := r.Clusters[k]
		for n, off := range []float64{
			(s.energy - float64(c.Energy)) / s.weight, s.eta / s.weight, s.phi / s.weight, s.depth/s.weight/float64(c.Depth) - 1,
			math.Sqrt(s.eta2/s.weight) - float64(c.EtaWidth), math.Sqrt(s.phi2/s.weight) - float64(c.PhiWidth), s.cells - float64(c.Cells),
		} {
			if !(math.Abs(off) < 2e-6) {
				t.Errorf("moment %d of %+v is off by %g", n, c, off)
			}
		}
	}
	for id, weight := range weights {
		if weight != 1 {
			t.Errorf("the weights of cell %d add up to %v", id, weight)
		}
	}
	onSeam := func(c calo.Cluster) bool {
		return c.Energy > 45 && math.Abs(float64(c.Phi)) > 3.13 && c.PhiWidth < 0.03
	}
	if len(weights) == len(r.Shares) || !slices.ContainsFunc(r.Clusters, onSeam) {
		t.Error("want shared cells, and a narrow cluster on the seam")
	}
}

func TestOrderAndGoroutinesDoNotMatter(t *testing.T) {
	c := newClusterer(t, load(t, samplePath), calo.Config{})
	want := cluster(t, c, nil, []float32{1, 0.01, 0, 2, 0.5})
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			got, err := c.Cluster(t.Context(), []uint64{21, 14, 11, 12}, []float32{0.5, 2, 1, 0.01})
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		})
	}
	wg.Wait()
	if r := cluster(t, c, nil, nil); len(r.Clusters)+len(r.Shares) > 0 {
		t.Errorf("an empty event gave %v", r)
	}
}

func TestBadEventsAndSettings(t *testing.T) {
	g := load(t, samplePath)
	c := newClusterer(t, g, calo.Config{})
	for _, bad := range []struct {
		id     uint64
		energy float64
		want   string
	}{{15, 1, "15 is unknown"}, {21, 1, "21 is repeated"}, {12, math.NaN(), "NaN"}, {12, math.Inf(-1), "-Inf"}, {12, 2e9, "within 1e+09"}} {
		_, err := c.Cluster(t.Context(), []uint64{21, bad.id}, []float32{0, float32(bad.energy)})
		checkError(t, err, bad.want)
		if cell, ok := errors.AsType[*calo.CellError](err); !ok || cell.Index != 1 {
			t.Errorf("%v does not name cell 1", err)
		}
	}
	_, err := c.Cluster(t.Context(), nil, []float32{1})
	checkError(t, err, "5 cells have 1 energies")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.Cluster(ctx, nil, nil)
	checkError(t, err, "canceled")
	must(t, c.Close())
	_, err = c.Cluster(t.Context(), nil, nil)
	checkError(t, err, "after Close")

	b := devicetest.CPU(t)
	for _, config := range []calo.Config{{Seed: 1}, {Terminal: 3}, {Terminal: -1}, {Grow: math.NaN()}, {Noise: -1}, {PeakEnergy: -1}, {PeakEnergy: 1, NoSplit: true}} {
		if _, err := calo.New(b, g, config); !errors.Is(err, backends.ErrConfig) {
			t.Errorf("%+v: %v", config, err)
		}
	}
	_, err = calo.New(b, new(calo.Geometry), calo.Config{})
	checkError(t, err, "no geometry")
	_, err = g.Simulate(calo.Simulation{})
	checkError(t, err, "can be simulated")

	c, err = calo.New(b, g, calo.Config{})
	must(t, errors.Join(err, b.Close()))
	_, err = c.Cluster(t.Context(), nil, nil)
	checkError(t, err, "after Close")
}

func TestImportsNoPlottingOrGRPC(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Skip("go list:", err)
	}
	for _, heavy := range []string{"gonum", "grpc", "go-hep", "parquet"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("calo imports %s", heavy)
		}
	}
}

func TestNilIsTheCPU(t *testing.T) {
	g, err := calo.LoadGeometry(calo.Builtins()[1])
	must(t, err)
	energy, err := g.Simulate(calo.Simulation{Jets: 2})
	must(t, err)
	var results [2]*calo.Result
	for i, b := range []backends.Backend{nil, devicetest.CPU(t)} {
		c, err := calo.New(b, g, calo.Config{})
		must(t, err)
		results[i], err = c.Cluster(t.Context(), nil, energy)
		must(t, errors.Join(err, c.Close(), c.Close()))
	}
	if len(results[0].Clusters) == 0 || !reflect.DeepEqual(results[0], results[1]) {
		t.Error("the clusters differ, or there are none")
	}
}
