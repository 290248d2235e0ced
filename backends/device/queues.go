package device

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// OpenQueues is a backend's record of its queues, so that closing it can close them.
// The zero value is ready, and is safe to use from many goroutines.
type OpenQueues struct {
	mu     sync.Mutex
	queues map[Queue]struct{}
	closed bool
}

// Add records the queue that open makes, unless the backend is closed.
func (o *OpenQueues) Add(open func() (Queue, error)) (Queue, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return nil, ErrClosed
	}
	q, err := open()
	if err != nil {
		return nil, err
	}
	if o.queues == nil {
		o.queues = make(map[Queue]struct{})
	}
	o.queues[q] = struct{}{}
	return q, nil
}

// Remove forgets a queue.
func (o *OpenQueues) Remove(q Queue) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.queues, q)
}

// Close closes the queues that are left, and then calls release. Later calls do nothing.
func (o *OpenQueues) Close(release func() error) error {
	o.mu.Lock()
	again := o.closed
	o.closed = true
	queues := slices.Collect(maps.Keys(o.queues))
	o.mu.Unlock()
	if again {
		return nil
	}
	var err error
	for _, q := range queues {
		err = errors.Join(err, q.Close())
	}
	return errors.Join(err, release())
}
