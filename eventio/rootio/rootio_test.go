package rootio

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeVectors writes what uproot cannot: std::vectors, as in ACTS's particles, beside a string.
func writeVectors(t *testing.T, compression rtree.WriteOption) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hits.root")
	f, err := riofs.Create(path)
	must(t, err)
	var entry struct {
		X     []float32 `groot:"x"`
		Y     []float64 `groot:"y"`
		Z     []int16   `groot:"z"`
		Label string    `groot:"label"`
	}
	w, err := rtree.NewWriter(f, "events", rtree.WriteVarsFromStruct(&entry), compression)
	must(t, err)
	for _, n := range []int{2, 0, 500} {
		entry.X, entry.Y, entry.Z = slices.Repeat([]float32{1.5}, n), slices.Repeat([]float64{2.5}, n), slices.Repeat([]int16{-3}, n)
		_, err := w.Write()
		must(t, err)
	}
	must(t, w.Close())
	must(t, f.Close())
	return path
}

func TestVectorsAreReadAndOddBranchesIgnored(t *testing.T) {
	path := writeVectors(t, rtree.WithZlib(1))
	sources, err := eventio.Find(path)
	must(t, err)
	for i, n := range []int{2, 0, 500} {
		hits, err := sources[i].ReadHits()
		must(t, err)
		if hits.Len() != n || n > 0 && (hits.X[n-1] != 1.5 || hits.Y[n-1] != 2.5 || hits.Z[n-1] != -3) {
			t.Errorf("event %d has %+v", i, hits)
		}
	}
	sources, err = eventio.Layout{Columns: map[string]string{"layer_id": "label"}}.Find(path)
	must(t, err)
	if _, err := sources[0].ReadHits(); err == nil || !strings.Contains(err.Error(), "column label: its type string is no number") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedBasketIsAnError(t *testing.T) {
	for method, compression := range map[string]rtree.WriteOption{"ZL": rtree.WithZlib(1), "L4": rtree.WithLZ4(1)} {
		path := writeVectors(t, compression)
		data, err := os.ReadFile(path)
		must(t, err)
		basket := bytes.Index(data, []byte("TBasket"))
		data[basket+bytes.Index(data[basket:], []byte(method))+20] ^= 1
		must(t, os.WriteFile(path, data, 0o666))
		sources, err := eventio.Find(path)
		must(t, err)
		if _, err := sources[0].ReadHits(); err == nil || !strings.Contains(err.Error(), "column x: the file is damaged at offset") {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

func TestBothWritersRNTuplesGiveTheTracksOfATree(t *testing.T) {
	r, err := sagitta.New(detgeom.Barrel12(), sagitta.Config{})
	must(t, err)
	defer func() { must(t, r.Close()) }()
	type result struct {
		hits   *event.Hits
		tracks *event.Tracks
	}
	run := func(file, table string) (results []result) {
		sources, err := eventio.Layout{Tree: table}.Find(filepath.Join("testdata", file))
		must(t, err)
		for _, s := range sources {
			hits, err := s.ReadHits()
			must(t, err)
			tracks, err := r.Reconstruct(t.Context(), hits)
			must(t, err)
			results = append(results, result{hits, tracks})
		}
		return results
	}
	want := run("uproot-hits.root", "tree")
	if len(want) != 2 || want[0].tracks.Len() != 12 || want[1].tracks.Len() != 12 {
		t.Fatalf("the tree gives %+v", want)
	}
	for file, tables := range map[string][]string{
		"uproot-hits.root": {"lists", "folder/flat"}, "root-hits.root": {"zlib", "lzma", "lz4", "zstd", "old"},
	} {
		for _, table := range tables {
			if !reflect.DeepEqual(run(file, table), want) {
				t.Errorf("%s: %s differs from the tree", file, table)
			}
		}
	}
}

// The sums are uproot's.
func TestFilesThatROOTWrote(t *testing.T) {
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of public files")
	}
	for _, c := range []struct {
		name, x, y, z string
		events, hits  int
		sum           float32
	}{
		{"uproot-HZZ-lz4.root", "Jet_Px", "Jet_Py", "Jet_Pz", 2421, 2773, 3434.9179},
		{"uproot-Zmumu-zstd.root", "px1", "py1", "pz1", 1, 2304, -151.26486},
		{"nanoAOD_2015_CMS_Open_Data_ttbar.root", "Jet_pt", "Jet_eta", "Jet_phi", 200, 537, 16785.617},
		{"Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root", "Muon_pt", "Muon_eta", "Muon_phi", 1000, 2372, 44958.02},
	} {
		layout := eventio.Layout{Columns: map[string]string{"x": c.x, "y": c.y, "z": c.z, "event_id": ""}}
		sources, err := layout.Find(filepath.Join(data, "root", c.name))
		must(t, err)
		count, sum := 0, 0.0
		for _, s := range sources {
			hits, err := s.ReadHits()
			must(t, err)
			for _, x := range hits.X {
				count, sum = count+1, sum+float64(x)
			}
		}
		if len(sources) != c.events || count != c.hits || float32(sum) != c.sum {
			t.Errorf("%s: got %d events with %d hits, whose x sum to %v", c.name, len(sources), count, sum)
		}
	}
}

// go-hep's module has files from Geant4's own writer and from ROOT 5.23 on. The sums are uproot's.
func TestFilesOfOlderWriters(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "go-hep.org/x/hep").Output()
	folder := filepath.Join(strings.TrimSpace(string(module)), "groot", "testdata")
	if _, missing := os.Stat(folder); err != nil || missing != nil {
		t.Skip("the go command does not find go-hep's test files")
	}
	for _, c := range []struct {
		file, tree, branch string
		count              int
		sum                float32
	}{
		{"g4-like.root", "mytree", "slif64", 10, 40},
		{"g4-merge.root", "Hits", "fY", 2865, 10015.3},
		{"uproot/sample-5.23.02-zlib.root", "sample", "Af8", 60, -84},
		{"uproot/sample-5.26.00-uncompressed.root", "sample", "Af8", 60, -84},
		{"uproot/sample-6.10.05-lzma.root", "sample", "Af8", 60, -84},
		{"small-evnt-tree-fullsplit.root", "tree", "evt.StlVecF32", 450, 23100},
		{"embedded-std-vector.root", "modules", "hits_time_mc", 58, 687.3635},
	} {
		data, err := os.ReadFile(filepath.Join(folder, c.file))
		must(t, err)
		_, values, err := wholeColumn(t, data, c.tree, c.branch)
		if got := sumOf(values); err != nil || len(values) != c.count || got != c.sum {
			t.Errorf("%s: got %d values with the sum %v, %v", c.file, len(values), got, err)
		}
	}
}

func sumOf(reals []uint64) float32 {
	var sum float64
	for _, bits := range reals {
		sum += math.Float64frombits(bits)
	}
	return float32(sum)
}

func TestArraysThatGrootWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.root")
	f, err := riofs.Create(path)
	must(t, err)
	entry := struct {
		N       int32      `groot:"n"`
		Counted []float32  `groot:"counted[n]"`
		Fixed   [2]float64 `groot:"fixed[2]"`
	}{3, []float32{1, 2, 4}, [2]float64{8, 16}}
	w, err := rtree.NewWriter(f, "t", rtree.WriteVarsFromStruct(&entry), rtree.WithBasketSize(100))
	must(t, err)
	for range 50 {
		_, err := w.Write()
		must(t, err)
	}
	must(t, errors.Join(w.Close(), f.Close()))
	data, err := os.ReadFile(path)
	must(t, err)
	for name, want := range map[string]float32{"counted": 50 * 7, "fixed": 50 * 24} {
		if _, values, err := wholeColumn(t, data, "t", name); err != nil || sumOf(values) != want {
			t.Errorf("%s: got %v, %v", name, values, err)
		}
	}
}
