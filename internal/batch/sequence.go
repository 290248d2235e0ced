package batch

import "sync"

// A sequence does things in the order of their turns, whatever the order in which they get ready.
type sequence struct {
	// window is how many turns may be taken beyond the one that is due.
	window int

	mu      sync.Mutex
	moved   sync.Cond
	due     int
	waiting map[int]func()
	ended   bool
}

func newSequence(window int) *sequence {
	s := &sequence{window: window, waiting: map[int]func(){}}
	s.moved.L = &s.mu
	return s
}

// admit waits until a turn is within the window. A nil sequence admits any.
func (s *sequence) admit(turn int) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for turn > s.due+s.window && !s.ended {
		s.moved.Wait()
	}
}

// do does an action in its turn, which may be in a later call. A nil sequence does it at once.
func (s *sequence) do(turn int, action func()) {
	if s == nil {
		action()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.waiting[turn] = action; s.waiting[s.due] != nil; s.due++ {
		s.waiting[s.due]()
		delete(s.waiting, s.due)
	}
	s.moved.Broadcast()
}

// end admits all turns.
func (s *sequence) end() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.moved.Broadcast()
}
