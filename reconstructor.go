package sagitta

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/tracker"
)

// ErrWorkBudget is matched by the error of an event that is too dense to reconstruct in bounded
// time. See [Config.WorkBudget]. The reconstructor stays usable.
var ErrWorkBudget = tracker.ErrWorkBudget

var errClosed = errors.New("the reconstructor is closed")

// A Reconstructor finds and fits tracks in one detector. It is safe to use from many goroutines.
type Reconstructor struct {
	config  Config
	backend backends.Backend
	plan    *tracker.Plan

	// turns bounds the events in progress, each of which has a tracker's buffers.
	turns chan struct{}

	open   sync.RWMutex // read-locked by each event in progress
	closed bool

	mu   sync.Mutex
	idle []*tracker.Tracker
}

// minEventsAtOnce lets a device overlap one event's transfers with another's kernels.
const minEventsAtOnce = 4

// New prepares to reconstruct events in a detector. Later changes to det do not reach it.
func New(det *detgeom.Detector, config Config) (*Reconstructor, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	if err := det.Validate(); err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	g := geometry.New(det, config.NominalPt)
	if g.MostCrossings() < 3 {
		return nil, fmt.Errorf("sagitta: detector %q: no line from the beam spot crosses three sensitive layers", det.Name)
	}
	r := &Reconstructor{
		config: config, plan: tracker.NewPlan(g, config.passes(), config.WorkBudget),
		turns: make(chan struct{}, max(runtime.GOMAXPROCS(0), minEventsAtOnce)),
	}
	if r.backend, err = openBackend(config); err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	return r, nil
}

// Config returns the settings, with the defaults filled in.
func (r *Reconstructor) Config() Config { return r.config }

// Backend describes the processor that does the work.
func (r *Reconstructor) Backend() backends.Info { return r.backend.Info() }

// Reconstruct returns the tracks among an event's hits, of which there may be 4,194,304. It does
// not change or keep the hits. If they have ids, their order does not affect the tracks.
//
// A context that is cancelled stops the event before its next pass.
func (r *Reconstructor) Reconstruct(ctx context.Context, hits *event.Hits) (*event.Tracks, error) {
	return r.one(ctx, hits, nil)
}

// ReconstructIn is [Reconstructor.Reconstruct] for the tracks that lie in any of 1 to 256 regions of
// interest. Only there are they looked for, which saves time.
func (r *Reconstructor) ReconstructIn(ctx context.Context, hits *event.Hits, regions ...event.Region) (*event.Tracks, error) {
	if err := checkRegions(regions); err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	return r.one(ctx, hits, regions)
}

func (r *Reconstructor) one(ctx context.Context, hits *event.Hits, regions []event.Region) (*event.Tracks, error) {
	if err := hits.Validate(); err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	results, err := r.run(ctx, []*event.Hits{hits}, regions)
	if err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	return results[0], nil
}

// run reconstructs one batch of valid events.
func (r *Reconstructor) run(ctx context.Context, events []*event.Hits, regions []event.Region) ([]*event.Tracks, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	r.open.RLock()
	defer r.open.RUnlock()
	if r.closed {
		return nil, errClosed
	}
	t, err := r.take()
	if err != nil {
		return nil, err
	}
	tracks, err := t.Reconstruct(ctx, events, regions)
	if err != nil && !errors.Is(err, ErrWorkBudget) && ctx.Err() == nil {
		// After a device's failure, its buffers may not hold what the tracker put there.
		return nil, errors.Join(err, t.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, t)
	return tracks, err
}

// take returns the tracker that was used last, whose buffers are warmest, or a new one.
func (r *Reconstructor) take() (*tracker.Tracker, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		t := r.idle[last]
		r.idle = r.idle[:last]
		return t, nil
	}
	q, err := r.backend.NewQueue()
	if err != nil {
		return nil, err
	}
	return tracker.New(r.plan, q), nil
}

// Close waits for the events in progress, and releases the backend. Closing twice is harmless.
func (r *Reconstructor) Close() error {
	r.open.Lock()
	defer r.open.Unlock()
	r.closed, r.idle = true, nil
	if err := r.backend.Close(); err != nil {
		return fmt.Errorf("sagitta: %w", err)
	}
	return nil
}
