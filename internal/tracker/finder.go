package tracker

import (
	"context"

	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kalman"
)

// NewFinderPlan prepares to run another finder in place of the automaton's passes.
func NewFinderPlan(g *geometry.Geometry, other kalman.FinderPlan, budget int) *Plan {
	p := NewPlan(g, nil, budget)
	p.other = other
	return p
}

// launchOther is [Tracker.launch] for a plan of [NewFinderPlan].
func (t *Tracker) launchOther(ctx context.Context, n int) error {
	q, lap := t.queue, StartLaps(ctx)
	t.ledger.Begin(q)
	t.follower.Begin(q, &t.ledger, t.detector, n, t.plan.trackHits)
	t.grid.Build(q, t.detector)
	lap("grid")
	found, err := t.other.Find(ctx, &kalman.Batch{
		Queue: q, Detector: t.detector, Grid: &t.grid, Ledger: &t.ledger, Regions: t.regions, Follower: &t.follower,
	})
	if err != nil {
		return err
	}
	lap("finding")
	t.fitter.Fit(q, t.detector, &t.grid, found)
	lap("fit")
	t.ledger.Download(q)
	return nil
}
