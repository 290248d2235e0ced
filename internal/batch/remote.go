package batch

import (
	"cmp"
	"context"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/event"
)

// A Remote is a server that computes a run's events. It is part of the summary.
type Remote struct {
	Address string `json:"address"`
	// LocalEvents counts those that were computed here, as the server was unavailable.
	LocalEvents int `json:"local_events"`

	Reconstruct func(context.Context, *event.Hits, ...event.Region) (*event.Tracks, error) `json:"-"`
}

// Offload hands the computing to a server with that device. So many events are sent at once, or
// with 0, one for each thread.
func (r *Reconstructor) Offload(remote *Remote, device backends.Info, inFlight int) {
	r.Remote, r.Device = remote, device
	r.pace.workers = cmp.Or(inFlight, r.pace.workers)
	r.pace.atOnce, r.pace.batches = r.pace.workers, false
}

func (r *Reconstructor) compute(ctx context.Context, events []*event.Hits, regions []event.Region) ([]*event.Tracks, error) {
	if r.Remote == nil {
		return r.library.ReconstructAll(ctx, events, regions...)
	}
	return oneByOne(func(ctx context.Context, hits *event.Hits) (*event.Tracks, error) {
		return r.Remote.Reconstruct(ctx, hits, regions...)
	})(ctx, events)
}
