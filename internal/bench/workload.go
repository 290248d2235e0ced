package bench

import (
	"context"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/device"
	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/tracker"
	"github.com/sagitta-hep/sagitta/validation"
)

// A workload is an algorithm with its input.
type workload struct {
	name         string
	events, hits int // in all
	// start puts the algorithm on a queue, which the caller closes.
	start func(device.Queue) round
}

// A round computes every event of a workload once. The function that it returns judges the
// results, off the clock, and may be nil.
type round func(context.Context) (judge func() (*Quality, error), err error)

func hitsOf(events []*event.Event) (hits []*event.Hits, total int) {
	for _, ev := range events {
		hits, total = append(hits, ev.Hits), total+ev.Hits.Len()
	}
	return hits, total
}

// A trackerSetup makes workloads that reconstruct as [sagitta.Reconstructor] does.
type trackerSetup struct {
	detector *detgeom.Detector
	plan     *tracker.Plan
}

func newTrackerSetup(det *detgeom.Detector, c sagitta.Config) trackerSetup {
	passes := tracker.Passes
	if c.Preset == "fast" {
		passes = tracker.FastPasses
	}
	return trackerSetup{det, tracker.NewPlan(geometry.New(det, c.NominalPt), passes(c.PtMin), c.WorkBudget)}
}

type trackerOptions struct {
	cellsPerHit int // 0 for the default
	batched     bool
}

func (s trackerSetup) workload(events []*event.Event, o trackerOptions) workload {
	hits, total := hitsOf(events)
	return workload{name: "tracking", events: len(events), hits: total, start: func(q device.Queue) round {
		t := tracker.New(s.plan, q)
		t.SetCellsPerHit(o.cellsPerHit)
		return func(ctx context.Context) (func() (*Quality, error), error) {
			var all []*event.Tracks
			for len(all) < len(hits) {
				next, n := hits[len(all):], 1
				if o.batched {
					n = tracker.Batchable(next)
				}
				tracks, err := t.Reconstruct(ctx, next[:n], nil)
				if err != nil {
					return nil, err
				}
				all = append(all, tracks...)
			}
			return func() (*Quality, error) { return s.judge(events, all) }, nil
		}
	}}
}

func (s trackerSetup) judge(events []*event.Event, tracks []*event.Tracks) (*Quality, error) {
	var total validation.TrackReport
	for i, ev := range events {
		if ev.Truth == nil {
			continue
		}
		report, err := validation.Tracks(ev, tracks[i], validation.Config{Detector: s.detector})
		if err != nil {
			return nil, err
		}
		total.Add(report)
	}
	return qualityOf(&total.Report), nil
}
