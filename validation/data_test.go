package validation_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/validation"
)

// The tracks are the truth of a public event, with some hits strewn over other tracks and some
// split off. The figures are those of a scorer in Python that shares no code with this package.
func TestFiguresAgreeWithAnIndependentScorer(t *testing.T) {
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of public events")
	}
	sources, err := eventio.Find(filepath.Join(data, "trackml", "pixel-truth"))
	must(t, err)
	ev, err := sources[0].Read()
	must(t, err)
	particleOf := map[uint64]uint64{}
	for i, hit := range ev.Truth.HitID {
		particleOf[hit] = ev.Truth.ParticleID[i]
	}
	submission := []byte("hit_id,track_id\n")
	for _, hit := range ev.Hits.ID {
		track := particleOf[hit]
		if hit%7 == 0 || track == 0 {
			track = 1 + hit%5003
		} else if hit%5 == 0 {
			track++
		}
		submission = fmt.Appendf(submission, "%d,%d\n", hit, track)
	}
	path := filepath.Join(t.TempDir(), "submission.csv")
	must(t, os.WriteFile(path, submission, 0o666))
	results, err := eventio.OpenResults(path)
	must(t, err)
	tracks, err := results.Read(ev.ID, ev.Hits)
	must(t, err)

	r := judge(t, ev, tracks, validation.Config{})
	for name, c := range map[string][2]float64{
		"score":                     {r.Score(), 0.6112},
		"efficiency":                {r.Efficiency.Value(), 0.8044},
		"efficiency above 0.5 GeV":  {r.AbovePt[1].Efficiency.Value(), 0.7994},
		"efficiency above 0.15 GeV": {r.AbovePt[0].Efficiency.Value(), 0.8010},
		"fake rate":                 {r.Fakes.Value(), 0.2139},
		"tracks":                    {float64(r.Fakes.Total), 10661},
	} {
		if !(math.Abs(c[0]-c[1]) <= 0.00005) {
			t.Errorf("%s: got %.5f, want %.4f", name, c[0], c[1])
		}
	}
}
