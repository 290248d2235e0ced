package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
)

// A job is what a run does to each event's hits. R is an event's result, and E its entry in the
// summary. Both functions are called from as many goroutines as the pace allows.
type job[R, E any] struct {
	pace
	// compute returns a result for each event. It gets several only if the pace has batches.
	compute func(ctx context.Context, events []*event.Hits) ([]R, error)
	write   func(id uint64, hits *event.Hits, result R, took Timing) (E, error)
	// kept has the entries of events that an earlier run finished.
	kept map[uint64]*E
}

// Timing says how long an event took.
type Timing struct {
	// ComputeMS is the wall time from hits in memory to results in memory. The events of a batch
	// share its time by their numbers of hits.
	ComputeMS float64 `json:"compute_ms"`
	// Batch is the number of events that were computed together, and 0 for an event alone.
	Batch int `json:"batch,omitempty"`
}

// A worker reads on until it has batchEvents or batchHits, where the pace has batches.
const batchEvents, batchHits = 128, 1 << 15

// runJob does a job on every source, and writes the summary, which is in the sources' order, to dir.
//
// An event that cannot be read or computed is listed in the summary, and the others go on. A failed
// write stops the run. The summary, if not nil, holds what was done, also beside an error.
func runJob[S, R, E any](ctx context.Context, j job[R, E], s *SummaryOf[S, E], sources []eventio.Source, dir string,
	progress Progress,
) (*SummaryOf[S, E], error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	outcomes := make([]outcome[E], len(sources))
	for i, source := range sources {
		if outcomes[i].entry = j.kept[source.ID]; outcomes[i].entry != nil {
			s.Events = append(s.Events, *outcomes[i].entry)
			progress(nil)
		}
	}
	// A run that is killed must not leave its results under an earlier run's summary, nor that run's
	// journal beside its own summary.
	err := s.Shard.supersede(dir)
	if s.Resumed = len(s.Events); s.Resumed == 0 && err == nil {
		err = removeJournal(s.Shard.journalPath(dir))
	}
	if err == nil {
		err = s.write(dir)
	}
	if err != nil {
		return nil, err
	}
	s.Events = s.Events[:0]
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	l := &loop[R, E]{
		job: j, sources: sources, progress: progress, stop: stop,
		turns: make(chan struct{}, j.atOnce), outcomes: outcomes,
	}
	start := time.Now()
	var group sync.WaitGroup
	for range min(j.workers, len(sources)) {
		group.Go(func() { l.work(ctx) })
	}
	group.Wait()
	s.WallMS, s.InFlight = milliseconds(time.Since(start)), min(j.atOnce, len(sources))

	for i, o := range l.outcomes {
		if o.err != nil {
			s.Failed = append(s.Failed, Failure{sources[i].ID, o.err.Error()})
		} else if o.entry != nil {
			s.Events = append(s.Events, *o.entry)
		}
	}
	if len(s.Events)+len(s.Failed) < len(sources) {
		err = context.Cause(ctx)
	} else if len(s.Failed) > 0 {
		err = fmt.Errorf("%d of %d events failed", len(s.Failed), len(sources))
	}
	s.Complete = err == nil
	if failure := s.write(dir); failure != nil {
		return s, errors.Join(err, failure)
	}
	return s, errors.Join(err, removeJournal(s.Shard.journalPath(dir)))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// An outcome is empty for an event that the run did not get to.
type outcome[E any] struct {
	entry *E
	err   error
}

type loop[R, E any] struct {
	job[R, E]
	sources []eventio.Source
	stop    context.CancelCauseFunc
	next    atomic.Int64 // the first source that no worker has taken
	turns   chan struct{}

	mu       sync.Mutex
	outcomes []outcome[E]
	progress Progress
}

func (l *loop[R, E]) work(ctx context.Context) {
	for {
		places, events := l.read(ctx)
		if len(events) == 0 {
			return
		}
		if l.workers == 1 {
			// Collected now, the reader's garbage neither adds to the peak memory nor runs on the clock.
			runtime.GC()
		}
		l.process(ctx, places, events)
	}
}

// read takes the next events that can be read, and returns their places among the sources too.
func (l *loop[R, E]) read(ctx context.Context) (places []int, events []*event.Hits) {
	for total := 0; ctx.Err() == nil; {
		place := int(l.next.Add(1) - 1)
		if place >= len(l.sources) {
			break
		}
		if l.kept[l.sources[place].ID] != nil {
			continue
		}
		hits, err := l.sources[place].ReadHits()
		if err != nil {
			l.record(place, outcome[E]{err: err})
			continue
		}
		places, events = append(places, place), append(events, hits)
		if total += hits.Len(); !l.batches || len(events) == batchEvents || total >= batchHits {
			break
		}
	}
	return places, events
}

func (l *loop[R, E]) process(ctx context.Context, places []int, events []*event.Hits) {
	results, took, err := l.timed(ctx, events)
	for i, place := range places {
		source := l.sources[place]
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && len(events) > 1: // alone, each shows whether it is at fault
			l.process(ctx, places[i:i+1], events[i:i+1])
		case err != nil:
			l.record(place, outcome[E]{err: fmt.Errorf("%s: %s", l.nameOf(source), strings.TrimPrefix(err.Error(), "sagitta: "))})
		default:
			entry, err := l.write(source.ID, events[i], results[i], shareOf(took, events, i))
			if err != nil {
				l.stop(err)
				return
			}
			l.record(place, outcome[E]{entry: &entry})
		}
	}
}

// nameOf names an event by its file, and by its number if the file has others.
func (l *loop[R, E]) nameOf(source eventio.Source) string {
	if slices.ContainsFunc(l.sources, func(s eventio.Source) bool { return s.Hits == source.Hits && s.ID != source.ID }) {
		return fmt.Sprintf("%s: event %d", source.Hits, source.ID)
	}
	return source.Hits
}

// timed starts the clock only once it is the events' turn.
func (l *loop[R, E]) timed(ctx context.Context, events []*event.Hits) ([]R, time.Duration, error) {
	l.turns <- struct{}{}
	defer func() { <-l.turns }()
	start := time.Now()
	results, err := l.compute(ctx, events)
	return results, time.Since(start), err
}

func shareOf(took time.Duration, events []*event.Hits, i int) Timing {
	if len(events) == 1 {
		return Timing{ComputeMS: milliseconds(took)}
	}
	total := 0
	for _, hits := range events {
		total += max(hits.Len(), 1)
	}
	return Timing{ComputeMS: milliseconds(took) * float64(max(events[i].Len(), 1)) / float64(total), Batch: len(events)}
}

func (l *loop[R, E]) record(place int, o outcome[E]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[place] = o
	l.progress(o.err)
}

// oneByOne makes a job's compute function of one that takes a single event. Its pace should have
// no batches.
func oneByOne[R any](compute func(context.Context, *event.Hits) (R, error)) func(context.Context, []*event.Hits) ([]R, error) {
	return func(ctx context.Context, events []*event.Hits) ([]R, error) {
		results := make([]R, len(events))
		for i, hits := range events {
			var err error
			if results[i], err = compute(ctx, hits); err != nil {
				return nil, err
			}
		}
		return results, nil
	}
}
