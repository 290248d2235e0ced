package scoring_test

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	_ "github.com/sagitta-hep/sagitta/eventio/parquetio"
	_ "github.com/sagitta-hep/sagitta/eventio/rootio"
	"github.com/sagitta-hep/sagitta/scoring"
	"github.com/sagitta-hep/sagitta/sim"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// threeTracks has a good fit of four hits that are listed out of order, a straight fit of two, and a
// failed fit of one.
func threeTracks() (*event.Hits, *event.Tracks) {
	hits := &event.Hits{
		X: []float32{30, 33, 63, 123, 0, 0, 5, 9},
		Y: []float32{40, 44, 84, 164, 10, 40, 12, 9},
		Z: []float32{-10, -22, -142, -382, 0, 40, 7, 9},
	}
	cov := event.Covariance{0: 0.25, 2: 4, 5: 9, 9: 16, 14: 0.0625}
	return hits, &event.Tracks{
		Q: []int8{-1, 0, 0}, Pt: []float32{3, 1, 0}, Eta: []float32{-1.5, 1, 0}, Phi: []float32{0.75, 2, 0},
		D0: []float32{-2.5, 1, 0}, Z0: []float32{7, 8, 0}, Cov: []event.Covariance{cov, cov, {}},
		Chi2: []float32{18, 0, 0}, NDF: []int32{3, 0, 0}, Status: []event.FitStatus{event.FitOK, event.FitStraight, event.FitFailed},
		Hits: []int32{2, 0, 3, 1, 4, 5, 6}, HitStart: []int32{0, 4, 6, 7}, Unplaced: 1,
	}
}

func sameBits(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }

// Models without names rely on this order.
func TestFeaturesAndTheirOrder(t *testing.T) {
	nan := float32(math.NaN())
	features := []struct {
		name string
		want [3]float32
	}{
		{"q", [3]float32{-1, nan, nan}},
		{"pt", [3]float32{3, nan, nan}},
		{"eta", [3]float32{-1.5, 1, nan}},
		{"phi", [3]float32{0.75, 2, nan}},
		{"d0", [3]float32{-2.5, 1, nan}},
		{"z0", [3]float32{7, 8, nan}},
		{"sigma_d0", [3]float32{0.5, 0.5, nan}},
		{"sigma_z0", [3]float32{2, 2, nan}},
		{"sigma_phi", [3]float32{3, 3, nan}},
		{"sigma_eta", [3]float32{4, 4, nan}},
		{"sigma_q_over_pt", [3]float32{0.25, nan, nan}},
		{"chi2", [3]float32{18, nan, nan}},
		{"ndf", [3]float32{3, nan, nan}},
		{"nhits", [3]float32{4, 2, 1}},
		{"abs_eta", [3]float32{1.5, 1, nan}},
		{"d0_significance", [3]float32{5, 2, nan}},
		{"relative_pt_error", [3]float32{0.75, nan, nan}},
		{"chi2_per_ndf", [3]float32{6, nan, nan}},
		{"crossings", [3]float32{3, 2, 1}},
		{"first_r", [3]float32{50, 10, 13}},
		{"first_abs_z", [3]float32{10, 0, 7}},
		{"last_r", [3]float32{205, 40, 13}},
		{"last_abs_z", [3]float32{382, 40, 7}},
		{"length", [3]float32{403, 50, 0}},
		{"min_gap", [3]float32{13, 50, nan}},
		{"max_gap", [3]float32{260, 50, nan}},
	}
	rows, err := scoring.Features(threeTracks())
	must(t, err)
	names := scoring.FeatureNames()
	if len(names) != len(features) || len(rows) != 3*len(names) {
		t.Fatalf("%d names and %d values", len(names), len(rows))
	}
	for i, f := range features {
		for track, want := range f.want {
			got := rows[track*len(names)+i]
			if missing := math.IsNaN(float64(got)) && math.IsNaN(float64(want)); names[i] != f.name || got != want && !missing {
				t.Errorf("track %d has %s = %g, want %s = %g", track+1, names[i], got, f.name, want)
			}
		}
	}
}

func TestTheManualListsTheFeaturesInOrder(t *testing.T) {
	page, err := os.ReadFile("../docs/tracking/scoring.md")
	must(t, err)
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| [0-9][0-9 to]* \\| `(.*?)` \\|").FindAllSubmatch(page, -1) {
		listed = append(listed, strings.Split(string(row[1]), "`, `")...)
	}
	if !slices.Equal(listed, scoring.FeatureNames()) {
		t.Errorf("the manual has %v", listed)
	}
}

func TestFeaturesFromFilesAreThoseFromMemory(t *testing.T) {
	det := detgeom.TrackML()
	simulator, err := sim.New(det, sim.Config{Sample: sim.Pileup, Pileup: 10})
	must(t, err)
	hits := simulator.Event(0).Hits
	r, err := sagitta.New(det, sagitta.Config{Backend: "cpu"})
	must(t, err)
	defer func() { must(t, r.Close()) }()
	found, err := r.Reconstruct(t.Context(), hits)
	must(t, err)
	if found.Len() < 200 {
		t.Fatalf("only %d tracks", found.Len())
	}
	check := func(hits *event.Hits, tracks *event.Tracks) {
		want, err := scoring.Features(hits, tracks)
		must(t, err)
		for _, format := range []eventio.Format{eventio.CSV, eventio.ROOT, eventio.Parquet} {
			dir := t.TempDir()
			must(t, format.WriteResult(dir, 0, hits, tracks))
			results, err := eventio.OpenResults(dir)
			must(t, err)
			read, err := results.Read(0, hits)
			must(t, err)
			if got, err := scoring.Features(hits, read); err != nil || !slices.EqualFunc(got, want, sameBits) {
				t.Errorf("the features of %d tracks differ after %s: %v", tracks.Len(), format, err)
			}
		}
	}
	check(hits, found)
	// These three hits have one radius, and the file lists them in another order than the track does.
	hits, made := threeTracks()
	copy(hits.X, []float32{30, 40, 50})
	copy(hits.Y, []float32{40, 30, 0})
	check(hits, made)
}

func TestFeaturesRefuseTracksOfOtherHits(t *testing.T) {
	hits, tracks := threeTracks()
	tracks.Hits[0] = 8
	_, err := scoring.Features(hits, tracks)
	wantError(t, err, "row 8")
	_, err = scoring.Features(nil, tracks)
	wantError(t, err, "hits are nil")
}
