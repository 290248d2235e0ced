package accel

import (
	"errors"
	"fmt"

	"github.com/sagitta-hep/sagitta/internal/device"
	"github.com/sagitta-hep/sagitta/internal/pages"
)

type queue struct {
	device.Status
	backend *backend
	stream  Stream
	entries map[entryName]Entry
	args    []Arg

	host    pages.Arena
	buffers map[address]*allocation
	freed   []address // a transfer may still use them until the next Wait
	scratch [scratchSlots]allocation
	// workClear says that the work slot is zero once the queued work is done.
	workClear bool
}

// An entryName is in two parts so that no launch has to join strings.
type entryName struct {
	source       *string
	name, suffix string
}

func newQueue(b *backend, s Stream) *queue {
	return &queue{
		Status:  device.Status{Backend: b.info.Backend},
		backend: b,
		stream:  s,
		entries: make(map[entryName]Entry),
		buffers: make(map[address]*allocation),
	}
}

// entry finds a kernel, and builds its source on first use. After a failure it returns nothing.
func (q *queue) entry(name entryName) Entry {
	e, ok := q.entries[name]
	if ok || q.Failed() {
		return e
	}
	program, err := q.backend.program(name.source)
	if err == nil {
		e, err = q.stream.Entry(program, name.name+name.suffix)
	}
	if q.OK(name.name, err) {
		q.entries[name] = e
	}
	return e
}

// primitive launches one of this package's own kernels.
func (q *queue) primitive(name string, groups int, args ...Arg) {
	e := q.entry(entryName{source: &primitives, name: name})
	if q.Failed() {
		return
	}
	if e.MaxLanes < groupLanes {
		q.OK(name, fmt.Errorf("needs groups of %d threads, but the device allows %d", groupLanes, e.MaxLanes))
		return
	}
	q.args = append(q.args[:0], args...) // keeps args off the heap
	q.OK(name, q.stream.Launch(e, groups, groupLanes, q.args))
}

func (q *queue) Wait() error {
	if !q.Closed {
		q.OK("wait", q.stream.Wait())
		for _, p := range q.freed {
			q.host.Free(p)
		}
		q.freed = q.freed[:0]
	}
	err := q.Take()
	if err != nil {
		q.workClear = false // a sequence of launches may have stopped half way
	}
	return err
}

func (q *queue) Close() error {
	if q.Closed {
		return nil
	}
	q.Closed = true
	q.backend.queues.Remove(q)
	err := q.stream.Wait()
	for _, a := range q.buffers {
		err = errors.Join(err, a.release(q.stream))
	}
	for i := range q.scratch {
		err = errors.Join(err, q.scratch[i].release(q.stream))
	}
	q.buffers, q.freed = nil, nil
	q.host.Release()
	return q.backend.named(errors.Join(err, q.stream.Close()))
}
