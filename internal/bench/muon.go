package bench

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/muon/segments"
	"github.com/sagitta-hep/sagitta/validation"
)

// muonSegments is one batch of the simulated spectrometer, whatever the session's events are.
func (s *session) muonSegments() (workload, error) {
	const events = 20
	w := workload{events: events}
	hits, truth := make([]*muon.Hits, events), make([][]int32, events)
	for e := range hits {
		var err error
		if hits[e], truth[e], err = muon.Simulate(muon.Conditions{Muons: 2, Background: 0.05}, uint64(e)); err != nil {
			return w, err
		}
		w.hits += hits[e].Len()
	}
	settings := segments.Defaults()
	settings.Budget = s.Tracking.WorkBudget
	w.start = func(q device.Queue) round {
		finder := segments.New(settings, q)
		return func(ctx context.Context) (func() (*Quality, error), error) {
			found, err := finder.Find(ctx, hits)
			return func() (*Quality, error) {
				var score segments.Score
				for e := range found {
					segments.Judge(&score, hits[e], truth[e], found[e])
				}
				return qualityOf(&validation.Report{Rates: score.Rates, Matching: segments.Matching, Selection: segments.Selection}), nil
			}, err
		}
	}
	return w, nil
}
