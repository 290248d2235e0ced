package petchain

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
	"github.com/sagitta-hep/sagitta/trees"
)

const (
	// stackHits gives a stack several whole blocks in a batch, so that its last part costs little.
	stackHits    = 16 << 10
	maxBatchHits = 4 << 20
)

// A Stream corrects and clusters hits, and makes the singles' features.
type Stream struct {
	Corrections []petfile.Corrections
	Threads     int
	// Level is the CPU's instruction set, as its backend names it. Empty means that backend's default.
	Level string
	// Width is Set1 or Set2.
	Width int
	// BlockRows and BatchHits are chosen for the CPU if they are 0.
	BlockRows, BatchHits int
	// Visit gets each stack's singles by rising time. Calls for different stacks may overlap, on
	// different threads. The batches are numbered from 0.
	Visit func(thread, batch int, b *Block) error
	// Finish, unless nil, is called for each batch in turn after its visits. It may overlap those of the
	// next batch.
	Finish func(batch int) error
}

type streamThread struct {
	block *Block
	tray  *tray
}

// Run reads the whole file, and returns the number of its hits.
func (s Stream) Run(ctx context.Context, in *petfile.Reader) (int64, error) {
	processor, err := cpu.New(cpu.Config{Threads: 1, Level: s.Level})
	if err != nil {
		return 0, err
	}
	level := processor.Info().Level
	if err := processor.Close(); err != nil {
		return 0, err
	}
	stacks := len(s.Corrections)
	size := cmp.Or(s.BatchHits, min(max(stacks, 4)*stackHits, maxBatchHits))
	clusterers := make([]clusterer, stacks)
	for i := range clusterers {
		clusterers[i] = newClusterer(&s.Corrections[i])
	}
	threads := make([]streamThread, Threads(s.Threads, stacks))
	for i := range threads {
		threads[i] = streamThread{newBlock(cmp.Or(s.BlockRows, trees.Block), s.Width), newTray(level != device.Generic.String(), s.Width)}
	}
	source := newIntake(in, s.Corrections)
	now, next := &batch{hits: make([][]petfile.Hit, stacks)}, &batch{hits: make([][]petfile.Hit, stacks)}
	if err := source.fill(now, size); err != nil {
		return 0, err
	}
	for round := 0; ; round++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		// The two long tasks come first, and the stacks even out the threads' loads.
		err := share(len(threads), stacks+2, func(thread, task int) error {
			switch {
			case task == 0 && !now.last:
				return source.fill(next, size)
			case task == 1 && round > 0 && s.Finish != nil:
				return s.Finish(round - 1)
			case task < 2:
				return nil
			}
			t, c := &threads[thread], &clusterers[task-2]
			t.block.Stack = task - 2
			now.hits[task-2] = slices.Insert(now.hits[task-2], 0, c.waiting...)
			for hits := now.hits[task-2]; ; {
				if hits = c.fill(t.block, t.tray, hits, now.horizon); len(t.block.Clusters) == 0 {
					c.waiting = append(c.waiting[:0], hits...)
					return nil
				}
				if err := cmp.Or(s.Visit(thread, round, t.block), ctx.Err()); err != nil {
					return err
				}
			}
		})
		if err == nil && now.last && s.Finish != nil {
			err = s.Finish(round)
		}
		if err != nil || now.last {
			return source.hits, err
		}
		now, next = next, now
	}
}

// Threads is how many of the threads on offer a stream uses.
func Threads(offered, stacks int) int { return max(1, min(offered, stacks+2)) }

// share runs tasks on some threads, and returns the error of the first task that had one.
func share(threads, tasks int, do func(thread, task int) error) error {
	var (
		taken atomic.Int32
		group sync.WaitGroup
	)
	errs := make([]error, tasks)
	work := func(thread int) {
		for task := int(taken.Add(1)) - 1; task < tasks; task = int(taken.Add(1)) - 1 {
			errs[task] = do(thread, task)
		}
	}
	for thread := 1; thread < threads; thread++ {
		group.Go(func() { work(thread) })
	}
	work(0)
	group.Wait()
	return cmp.Or(errs...)
}
