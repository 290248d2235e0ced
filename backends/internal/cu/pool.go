package cu

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/internal/accel"
)

// A pool keeps at most one part in cachedShare of its device's memory.
const cachedShare = 16

// A block is one allocation of the driver. It is not rounded up, so that a memory checker sees its end.
type block struct {
	pointer pointer
	bytes   int
}

// takeBest removes the smallest block that holds bytes and wastes at most a third of itself.
func takeBest(blocks *[]block, bytes int) (b block, ok bool) {
	best := -1
	for i, b := range *blocks {
		if b.bytes >= bytes && b.bytes-bytes <= bytes/2 && (best < 0 || b.bytes < (*blocks)[best].bytes) {
			best = i
		}
	}
	if best < 0 {
		return block{}, false
	}
	b = (*blocks)[best]
	*blocks = slices.Delete(*blocks, best, best+1)
	return b, true
}

// A pool keeps blocks that no queued work uses, because cuMemFree waits for every stream of the
// device. Its methods need the context to be current.
type pool struct {
	*api
	limit int64

	mu     sync.Mutex
	blocks []block // oldest first
}

func (p *pool) get(bytes int) (block, error) {
	p.mu.Lock()
	b, ok := takeBest(&p.blocks, bytes)
	p.mu.Unlock()
	if ok {
		return b, nil
	}
	b.bytes = bytes
	err := p.check("cuMemAlloc", p.MemAlloc(&b.pointer, uint64(bytes)))
	return b, err
}

func (p *pool) put(blocks []block) error {
	if len(blocks) == 0 {
		return nil
	}
	p.mu.Lock()
	p.blocks = append(p.blocks, blocks...)
	p.mu.Unlock()
	return p.trim(p.limit)
}

// trim frees the oldest blocks until at most keep bytes are left.
func (p *pool) trim(keep int64) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := len(p.blocks)
	for ; first > 0 && int64(p.blocks[first-1].bytes) <= keep; first-- {
		keep -= int64(p.blocks[first-1].bytes)
	}
	for _, b := range p.blocks[:first] {
		err = errors.Join(err, p.check("cuMemFree", p.MemFree(b.pointer)))
	}
	p.blocks = slices.Delete(p.blocks, 0, first)
	return err
}

// Alloc first tries what this stream has freed, which its later work may use at once.
func (s *stream) Alloc(bytes int) (accel.Memory, error) {
	b, ok := takeBest(&s.freed, bytes)
	if !ok {
		if err := s.do(func() (err error) {
			if b, err = s.pool.get(bytes); !errors.Is(err, device.ErrOutOfMemory) {
				return err
			}
			if err := errors.Join(s.wait(), s.pool.trim(0)); err != nil {
				return err
			}
			b, err = s.pool.get(bytes)
			return err
		}); err != nil {
			return 0, fmt.Errorf("%d bytes: %w", bytes, err)
		}
	}
	s.sizes[b.pointer] = b.bytes
	return accel.Memory(b.pointer), nil
}

// Free keeps the memory from other streams until this one has been waited for.
func (s *stream) Free(m accel.Memory) error {
	p := pointer(m)
	s.freed = append(s.freed, block{p, s.sizes[p]})
	delete(s.sizes, p)
	return nil
}
