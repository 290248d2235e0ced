package validation_test

import (
	"testing"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/validation"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkRate(t *testing.T, name string, got validation.Rate, count, total int) {
	t.Helper()
	if got != (validation.Rate{Count: count, Total: total}) {
		t.Errorf("%s: got %v, want %d/%d", name, got, count, total)
	}
}

// eventOf makes an event with a hit for each character, on a layer of its own. A letter is the
// particle that made it, a point is noise, and a question mark has no truth. Every particle comes
// from the origin with a pT of 2 GeV along x.
func eventOf(owners string) *event.Event {
	n := len(owners)
	hits := &event.Hits{X: make([]float32, n), Y: make([]float32, n), Z: make([]float32, n)}
	truth, p := new(event.Truth), new(event.Particles)
	seen := map[uint64]bool{0: true}
	for row, owner := range owners {
		// Ids fall, so that none can be taken for a row.
		hits.ID, hits.Layer = append(hits.ID, uint64(1000-row)), append(hits.Layer, int32(row))
		if owner == '?' {
			continue
		}
		id := uint64(owner-'.') << 52
		truth.HitID, truth.ParticleID = append(truth.HitID, hits.ID[row]), append(truth.ParticleID, id)
		if !seen[id] {
			seen[id] = true
			p.ID, p.PX, p.Q = append(p.ID, id), append(p.PX, 2), append(p.Q, 1)
		}
	}
	for _, column := range []*[]float64{&p.VX, &p.VY, &p.VZ, &p.PY, &p.PZ} {
		*column = make([]float64, len(p.ID))
	}
	return &event.Event{Hits: hits, Truth: truth, Particles: p}
}

// tracksOf makes tracks from a digit for each hit, where 0 is no track. They have the parameters
// of eventOf's particles, and errors of 1.
func tracksOf(assigned string) *event.Tracks {
	t := &event.Tracks{HitStart: []int32{0}}
	for id := '1'; id <= '9'; id++ {
		for row, track := range assigned {
			if track == id {
				t.Hits = append(t.Hits, int32(row))
			}
		}
		if end := int32(len(t.Hits)); end > t.HitStart[t.Len()] {
			t.HitStart, t.Pt, t.Q = append(t.HitStart, end), append(t.Pt, 2), append(t.Q, 1)
			t.Cov = append(t.Cov, event.Covariance{0: 1, 2: 1, 5: 1, 9: 1, 14: 1})
		}
	}
	for _, column := range []*[]float32{&t.Eta, &t.Phi, &t.D0, &t.Z0, &t.Chi2} {
		*column = make([]float32, t.Len())
	}
	t.NDF, t.Status = make([]int32, t.Len()), make([]event.FitStatus, t.Len())
	return t
}

func judge(t *testing.T, ev *event.Event, tracks *event.Tracks, config validation.Config) *validation.TrackReport {
	t.Helper()
	r, err := validation.Tracks(ev, tracks, config)
	must(t, err)
	return r
}

// binAt returns the bin that holds x.
func binAt(bins []validation.Bin, x float64) validation.Bin {
	for _, b := range bins {
		if x > b.Low && x <= b.High {
			return b
		}
	}
	return validation.Bin{}
}
