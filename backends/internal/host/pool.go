package host

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle worker looks for work before it sleeps. Waking a thread takes tens
// of microseconds, as long as a short launch, and the next launch usually comes sooner than that.
const spinTime = 100 * time.Microsecond

// A task is work in numbered pieces that may run in any order. Each thread gets rising numbers.
type task interface {
	do(thread, piece int)
}

// A job is where one queue offers its current task to the pool.
type job struct {
	task   task
	pieces int

	next    atomic.Int64 // the first piece that nobody has taken
	open    atomic.Bool  // whether workers may read task and pieces
	guests  atomic.Int32 // workers that may have seen open
	failure atomic.Pointer[error]
}

// work takes pieces until none is left. A kernel's panic becomes the job's failure, because on a
// worker's goroutine no caller could recover it.
func (j *job) work(thread int) {
	defer func() {
		if r := recover(); r != nil {
			j.fail(fmt.Errorf("panic: %v\n%s", r, debug.Stack()))
		}
	}()
	for {
		piece := j.next.Add(1) - 1
		if piece >= int64(j.pieces) {
			return
		}
		j.task.do(thread, int(piece))
	}
}

func (j *job) fail(err error) {
	j.failure.CompareAndSwap(nil, &err)
	j.next.Store(int64(j.pieces))
}

// A pool is the workers that a backend's queues share. The goroutine that calls a queue is its
// thread 0 and always works too, so a queue makes progress however busy the pool is.
type pool struct {
	jobs     atomic.Pointer[[]*job] // replaced under mu, never changed
	offers   atomic.Uint64          // changes whenever workers should look again
	sleepers atomic.Int32
	stopped  atomic.Bool

	mu      sync.Mutex
	wake    sync.Cond
	workers sync.WaitGroup
}

func newPool(threads int) *pool {
	p := new(pool)
	p.wake.L = &p.mu
	p.jobs.Store(new([]*job))
	for thread := 1; thread < threads; thread++ {
		p.workers.Go(func() { p.serve(thread) })
	}
	return p
}

func (p *pool) add(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	jobs := append(slices.Clone(*p.jobs.Load()), j)
	p.jobs.Store(&jobs)
}

func (p *pool) remove(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	jobs := slices.DeleteFunc(slices.Clone(*p.jobs.Load()), func(other *job) bool { return other == j })
	p.jobs.Store(&jobs)
}

// share does a job with whichever workers come, and returns when all its pieces are done.
func (p *pool) share(j *job) {
	j.open.Store(true)
	p.announce()
	j.work(0)
	j.open.Store(false)
	for j.guests.Load() != 0 {
		runtime.Gosched()
	}
}

func (p *pool) announce() {
	p.offers.Add(1)
	if p.sleepers.Load() > 0 {
		p.mu.Lock()
		p.wake.Broadcast()
		p.mu.Unlock()
	}
}

func (p *pool) stop() {
	p.stopped.Store(true)
	p.announce()
	p.workers.Wait()
}

func (p *pool) serve(thread int) {
	for {
		seen := p.offers.Load()
		if p.stopped.Load() {
			return
		}
		jobs := *p.jobs.Load()
		for k := range jobs {
			j := jobs[(k+thread)%len(jobs)] // workers spread over the queues
			if !j.open.Load() {
				continue
			}
			j.guests.Add(1)
			if j.open.Load() { // the owner now waits for this guest before it reuses the job
				j.work(thread)
			}
			j.guests.Add(-1)
		}
		p.await(seen)
	}
}

// await returns once there has been an offer after the one seen.
func (p *pool) await(seen uint64) {
	for start := time.Now(); time.Since(start) < spinTime; runtime.Gosched() {
		for range 2000 {
			if p.offers.Load() != seen {
				return
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sleepers.Add(1)
	for p.offers.Load() == seen {
		p.wake.Wait()
	}
	p.sleepers.Add(-1)
}
