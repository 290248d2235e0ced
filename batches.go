package sagitta

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/tracker"
)

// ReconstructAll returns for each event what [Reconstructor.Reconstruct] would or, if there are
// regions, [Reconstructor.ReconstructIn]. It keeps every queue of every device busy, and puts small
// events through the same launches, which on a device is many times faster than one by one.
//
// An event that fails has nil for its tracks, and does not stop the others. The error names each
// such event of several by its index.
func (r *Reconstructor) ReconstructAll(ctx context.Context, events []*event.Hits, regions ...event.Region) ([]*event.Tracks, error) {
	w := workList{r: r, regions: regions, tracks: make([]*event.Tracks, len(events)), errs: make([]error, len(events))}
	if len(regions) > 0 {
		if err := checkRegions(regions); err != nil {
			return w.tracks, fmt.Errorf("sagitta: %w", err)
		}
	}
	batches := w.divide(events)
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(batches)); i = next.Add(1) - 1 {
			w.do(ctx, batches[i])
		}
	}
	var group sync.WaitGroup
	for range min(len(batches), r.lanes.sideBySide) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	return w.tracks, w.err(ctx)
}

// A batch is events that share launches, and their indices in the caller's list.
type batch struct {
	events  []*event.Hits
	indices []int
}

func (b batch) slice(begin, end int) batch { return batch{b.events[begin:end], b.indices[begin:end]} }

// A workList holds each event's tracks or error.
type workList struct {
	r       *Reconstructor
	regions []event.Region
	tracks  []*event.Tracks
	errs    []error
}

// divide puts the valid events into batches.
func (w *workList) divide(events []*event.Hits) (batches []batch) {
	var rest batch
	for i, hits := range events {
		if w.errs[i] = hits.Validate(); w.errs[i] == nil {
			rest.events, rest.indices = append(rest.events, hits), append(rest.indices, i)
		}
	}
	for len(rest.events) > 0 {
		n := tracker.Batchable(rest.events)
		batches, rest = append(batches, rest.slice(0, n)), rest.slice(n, len(rest.events))
	}
	return batches
}

func (w *workList) do(ctx context.Context, b batch) {
	tracks, err := w.r.run(ctx, b.events, w.regions)
	if n := len(b.events); n > 1 && errors.Is(err, ErrWorkBudget) {
		// A batch has the budget of one event, so only an event alone can be refused.
		w.do(ctx, b.slice(0, n/2))
		w.do(ctx, b.slice(n/2, n))
		return
	}
	for k, i := range b.indices {
		if w.errs[i] = err; err == nil {
			w.tracks[i] = tracks[k]
		}
	}
}

func (w *workList) err(ctx context.Context) error {
	var all []error
	for i, err := range w.errs {
		switch {
		case err == nil:
		case len(w.errs) == 1 || ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return errors.Join(append(all, fmt.Errorf("sagitta: %w", err))...)
		default:
			all = append(all, fmt.Errorf("sagitta: event %d: %w", i, err))
		}
	}
	return errors.Join(all...)
}
