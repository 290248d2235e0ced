package kalman

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/ledger"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/grid"
	"github.com/sagitta-hep/sagitta/grid/roi"
)

// A FinderPlan is a finder's settings and tables, prepared once for all queues.
type FinderPlan interface {
	// Upload returns a finder whose buffers are on q.
	Upload(q device.Queue) Finder
}

// A Finder stands between the grid and the final fit, and labels the hits of tracks. It serves one queue, batch after batch.
type Finder interface {
	// Find queues the search of a batch, in which each event must get the tracks that it would get
	// alone. If one of the ledger's lists overflows, it is called again on the same hits.
	Find(ctx context.Context, b *Batch) (Found, error)
}

// A Batch is one or more events, with at least one hit among them, sorted into a grid.
type Batch struct {
	Queue    device.Queue
	Detector geometry.View
	Grid     *grid.Grid
	// Ledger takes the finder's lists, and has the work budget.
	Ledger *ledger.Ledger
	// Regions may spare a finder work. Tracks outside them are dropped after the fit in any case.
	Regions roi.Set
	// Follower is ready for a finder that gives seeds, at most one for each hit in each call.
	Follower *Follower
}
