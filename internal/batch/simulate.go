package batch

import (
	"context"
	"sync"

	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/sim"
)

// Simulated counts what was written.
type Simulated struct {
	Events    int `json:"events"`
	Particles int `json:"particles"`
	Hits      int `json:"hits"`
}

// Simulate writes events 0 to events-1 to dir, so many at a time.
func Simulate(ctx context.Context, s *sim.Simulator, events, workers int, dir string, progress Progress) (Simulated, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var (
		group sync.WaitGroup
		mutex sync.Mutex
		total Simulated
	)
	workers = min(max(workers, 1), events)
	for first := range workers {
		group.Go(func() {
			for id := first; id < events && ctx.Err() == nil; id += workers {
				ev := s.Event(uint64(id))
				if err := eventio.WriteEvent(dir, ev); err != nil {
					stop(err)
					return
				}
				mutex.Lock()
				total.Events++
				total.Particles += len(ev.Particles.ID)
				total.Hits += ev.Hits.Len()
				progress(nil)
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	return total, context.Cause(ctx)
}
