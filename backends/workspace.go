package backends

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/internal/oracle"
)

// A Workspace runs primitives on a backend, on up to 2^30 elements. Each call copies its input to
// the processor, waits, and copies the result back; the buffers serve call after call.
//
// A Workspace serves one goroutine at a time. Several may share a backend.
type Workspace struct {
	backend   Backend
	queue     device.Queue
	keys      []uint32
	values    []int32
	numbers   []float64 // of any type, and aligned for the widest
	result    []float64
	compactor oracle.Compactor
}

// NewWorkspace returns a workspace that is valid until it or its backend is closed.
func NewWorkspace(b Backend) (*Workspace, error) {
	q, err := b.NewQueue()
	if err != nil {
		return nil, err
	}
	return &Workspace{backend: b, queue: q}, nil
}

// Close frees the workspace's buffers. Closing twice is harmless.
func (w *Workspace) Close() error { return w.queue.Close() }

// ready reports a closed queue, whose buffers must not be touched, and a length beyond any backend.
func (w *Workspace) ready(n int) error {
	if err := device.N(n).Check(); err != nil {
		return fmt.Errorf("backends: %w", err)
	}
	return w.queue.Wait()
}

func (w *Workspace) wait() error { return w.shed(w.queue.Wait()) }

// shed drops the buffers if err is for want of memory. One that is too large would fail every later call.
func (w *Workspace) shed(err error) error {
	if !errors.Is(err, device.ErrOutOfMemory) {
		return err
	}
	fresh, openErr := NewWorkspace(w.backend)
	if openErr != nil {
		return errors.Join(err, openErr)
	}
	err = errors.Join(err, w.Close())
	*w = *fresh
	return err
}

// stage puts src at the start of a buffer of n elements, on the host and on the device.
func stage[T any](q device.Queue, buffer *[]T, n int, src []T) {
	device.Resize(q, buffer, n)
	device.Upload(q, (*buffer)[:copy(*buffer, src)])
}

// Scan returns the exclusive prefix sum of counts, followed by their total. Sums wrap at 32 bits.
func (w *Workspace) Scan(counts []int32) ([]int32, error) {
	q, n := w.queue, len(counts)
	if err := w.ready(n); err != nil {
		return nil, err
	}
	stage(q, &w.values, n+1, counts)
	q.Scan(w.values, w.values, device.N(n))
	device.Download(q, w.values)
	if err := w.wait(); err != nil {
		return nil, err
	}
	return append([]int32(nil), w.values...), nil
}

// Sort puts keys in rising order and moves values with them. Equal keys keep their order.
// The time grows with the number of bits in the largest key. After an error neither slice has changed.
func (w *Workspace) Sort(keys []uint32, values []int32) error {
	q, n := w.queue, len(keys)
	if len(values) != n {
		return fmt.Errorf("backends: cannot sort %d keys with %d values", n, len(values))
	}
	if err := w.ready(n); err != nil {
		return err
	}
	var used uint32
	for _, key := range keys {
		used |= key
	}
	stage(q, &w.keys, n, keys)
	stage(q, &w.values, n, values)
	q.Sort(w.keys, w.values, device.N(n), bits.Len32(used))
	device.Download(q, w.keys)
	device.Download(q, w.values)
	if err := w.wait(); err != nil {
		return err
	}
	copy(keys, w.keys)
	copy(values, w.values)
	return nil
}

// A Pair is the index of an item and the number of one of its candidates.
type Pair struct{ Item, Candidate int32 }

// Compact takes oracle bits, where bit k of passed[i] says that candidate k of item i passed a test,
// and lists those pairs by rising item and then candidate. On a device it counts each item's pairs,
// takes the prefix sum of the counts, and stores each item's pairs from there.
func (w *Workspace) Compact(passed []uint32) ([]Pair, error) {
	if err := w.ready(len(passed)); err != nil {
		return nil, err
	}
	rows, err := w.compactor.Compact(w.queue, passed)
	if err != nil {
		return nil, fmt.Errorf("backends: %w", w.shed(err))
	}
	pairs := make([]Pair, len(rows))
	for i, row := range rows {
		pairs[i] = Pair(row)
	}
	return pairs, nil
}
