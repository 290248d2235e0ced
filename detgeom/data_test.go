package detgeom_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
)

// realEvents reads one folder of the public TrackML data.
func realEvents(t *testing.T, folder string) (events []*event.Event) {
	t.Helper()
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of public data")
	}
	sources, err := eventio.Find(filepath.Join(data, "trackml", folder))
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range sources {
		e, err := source.Read()
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

// layersOf returns the layer of each hit, by its labels.
func layersOf(t *testing.T, d *detgeom.Detector, hits *event.Hits) (layers []*detgeom.Layer) {
	t.Helper()
	for i, volume := range hits.Volume {
		j := slices.IndexFunc(d.Layers, func(l detgeom.Layer) bool { return l.VolumeID == volume && l.LayerID == hits.Layer[i] })
		if j < 0 {
			t.Fatalf("no layer %d in volume %d", hits.Layer[i], volume)
		}
		layers = append(layers, &d.Layers[j])
	}
	return layers
}

func TestTrackMLHoldsEveryRealHit(t *testing.T) {
	for _, folder := range []string{"pixel-truth", "embedded", "kaggle"} {
		for _, e := range realEvents(t, folder) {
			hits := e.Hits
			for i, l := range layersOf(t, detgeom.TrackML(), hits) {
				across, along := math.Hypot(float64(hits.X[i]), float64(hits.Y[i])), float64(hits.Z[i])
				if l.Shape == detgeom.Disc {
					across, along = along, across
				}
				if !(math.Abs(across-l.Position) <= l.Thickness/2 && along >= l.Min && along <= l.Max) {
					t.Fatalf("event %d: hit %d, at %v and %v, is outside %+v", e.ID, hits.ID[i], across, along, *l)
				}
			}
		}
	}
}

type vector [3]float64

func (v vector) dot(w vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v vector) length() float64 { return math.Sqrt(v.dot(v)) }

func (v vector) plus(t float64, w vector) vector {
	return vector{v[0] + t*w[0], v[1] + t*w[1], v[2] + t*w[2]}
}

// A crossing is the truth at a particle's first hit on a layer.
type crossing struct {
	layer *detgeom.Layer
	at, p vector
}

// pionCrossings returns the crossings of each positive or negative pion, in the order of its flight.
func pionCrossings(t *testing.T, d *detgeom.Detector, e *event.Event, code int32) map[uint64][]crossing {
	t.Helper()
	layers, truth, paths := layersOf(t, d, e.Hits), e.Truth, map[uint64][]crossing{}
	for i, id := range truth.ParticleID {
		if row := slices.Index(e.Particles.ID, id); row >= 0 && e.Particles.Type[row] == code {
			paths[id] = append(paths[id], crossing{
				layers[slices.Index(e.Hits.ID, truth.HitID[i])],
				vector{float64(truth.X[i]), float64(truth.Y[i]), float64(truth.Z[i])},
				vector{float64(truth.PX[i]), float64(truth.PY[i]), float64(truth.PZ[i])},
			})
		}
	}
	for id, path := range paths {
		slices.SortFunc(path, func(a, b crossing) int { return cmp.Compare(b.p.length(), a.p.length()) })
		paths[id] = slices.CompactFunc(path, func(a, b crossing) bool { return a.layer == b.layer })
	}
	return paths
}

// kink is the angle between the true momentum at b and the one that the field alone would give.
func kink(f *detgeom.Field, charge float64, a, b crossing) float64 {
	const step = 0.25 // mm
	at, p := a.at, a.p
	for b.at.plus(-1, at).dot(p) > 0 {
		x, y := at[0]-f.AxisX, at[1]-f.AxisY
		r := math.Hypot(x, y)
		bz, br := f.At(r, at[2])
		bx, by := br*x/r, br*y/r
		at = at.plus(step/p.length(), p)
		p = p.plus(0.299792458e-3*charge*step/p.length(), vector{p[1]*bz - p[2]*by, p[2]*bx - p[0]*bz, p[0]*by - p[1]*bx})
	}
	return p.plus(-p.length()/b.p.length(), b.p).length() / p.length()
}

// From one layer to the next in a volume, a real pion turns as the field says, give or take
// Highland's angle for one layer.
func TestTrackMLFieldAndMaterialExplainRealKinks(t *testing.T) {
	d, e := detgeom.TrackML(), realEvents(t, "thinned")[0]
	pulls := map[int32][]float64{}
	for _, charge := range []int32{1, -1} {
		for _, path := range pionCrossings(t, d, e, 211*charge) {
			for i, b := range path[1:] {
				a := path[i]
				if p, x := b.p.length(), a.layer.Material; a.layer.VolumeID == b.layer.VolumeID && p > 0.25 {
					highland := 0.0136 * math.Hypot(p, 0.13957) / (p * p) * math.Sqrt(x) * (1 + 0.038*math.Log(x))
					pulls[a.layer.VolumeID] = append(pulls[a.layer.VolumeID], kink(&d.Field, float64(charge), a, b)/highland)
				}
			}
		}
	}
	if len(pulls) != 9 {
		t.Fatalf("kinks in %d volumes", len(pulls))
	}
	for volume, sample := range pulls {
		slices.Sort(sample)
		width := sample[len(sample)/2] / math.Sqrt(2*math.Ln2) // from the median of a Rayleigh distribution
		t.Logf("volume %d: %d kinks, %.2f of Highland's angle", volume, len(sample), width)
		if !(math.Abs(width-1) < 0.05+3/math.Sqrt(float64(len(sample)))) {
			t.Errorf("volume %d: the kinks are %.2f of Highland's angle", volume, width)
		}
	}
}
