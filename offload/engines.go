package offload

import (
	"io"
	"slices"
	"sync"
)

// keptEngines is how many combinations of model, detector and settings keep their buffers.
const keptEngines = 6

// engines keeps the reconstructors, seeders and the like that were used last.
type engines struct {
	mu   sync.Mutex
	all  []*engine // the least recently used first
	lost error     // the first failure to close one
}

type engine struct {
	key   any
	open  func() (io.Closer, error) // does its work once
	users int
	value io.Closer // nil until a user has given it back, and if it failed to open
}

// useEngine lends work the engine with a key, which is opened if it is not kept.
func useEngine[T io.Closer, R any](e *engines, key any, open func() (T, error), work func(T) (R, error)) (none R, _ error) {
	found := e.take(key, func() (io.Closer, error) { return open() })
	var opened io.Closer
	defer func() { e.giveBack(found, opened) }()
	value, err := found.open()
	if err != nil {
		return none, err
	}
	opened = value
	return work(value.(T))
}

func (e *engines) take(key any, open func() (io.Closer, error)) *engine {
	e.mu.Lock()
	defer e.mu.Unlock()
	found := &engine{key: key, open: sync.OnceValues(open)}
	if i := slices.IndexFunc(e.all, func(x *engine) bool { return x.key == key }); i >= 0 {
		found = e.all[i]
		e.all = slices.Delete(e.all, i, i+1)
	}
	found.users++
	e.all = append(e.all, found)
	return found
}

// giveBack forgets an engine that failed to open, so that wrong settings displace no good ones.
func (e *engines) giveBack(used *engine, value io.Closer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	used.users--
	used.value = value
	e.all = slices.DeleteFunc(e.all, func(x *engine) bool { return x.users == 0 && x.value == nil })
	e.trim(keptEngines)
}

func (e *engines) trim(keep int) {
	for len(e.all) > keep {
		i := slices.IndexFunc(e.all, func(x *engine) bool { return x.users == 0 })
		if i < 0 {
			return
		}
		if err := e.all[i].value.Close(); e.lost == nil {
			e.lost = err
		}
		e.all = slices.Delete(e.all, i, i+1)
	}
}

// close is for when no request is left.
func (e *engines) close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.trim(0)
	return e.lost
}
