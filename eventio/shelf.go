package eventio

import (
	"runtime"
	"slices"
	"sync"
)

// A shelf keeps files of many events open between events, so that reading them in order unpacks
// each block once. A file is closed after its last event, when newer ones push it out, or else by
// the garbage collector.
type shelf struct {
	Layout
	mu   sync.Mutex
	idle []*sheet
}

// read lends a sheet to a function that reads one span.
func (s *shelf) read(path string, role role, at span, read func(*request) error) error {
	file := s.take(path, role, at.from)
	if file == nil {
		var err error
		if file, err = s.open(path, role); err != nil {
			return err
		}
	}
	err := read(&request{sheet: file})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, file)
	// Each core may be at a place of its own in the hits, beside the truth and the particles.
	crowded := len(s.idle) > runtime.GOMAXPROCS(0)+2
	oldest := s.idle[0]
	s.idle = slices.DeleteFunc(s.idle, func(other *sheet) bool {
		done := other == file && err != nil || other == oldest && crowded || other.holds(path, role) && !at.more
		if done {
			other.Close()
		}
		return done
	})
	return err
}

// take removes the idle sheet that is nearest to an entry, if any can reach it.
func (s *shelf) take(path string, role role, entry int64) (nearest *sheet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.idle {
		if d := file.Distance(entry); file.holds(path, role) && d >= 0 && (nearest == nil || d < nearest.Distance(entry)) {
			nearest = file
		}
	}
	s.idle = slices.DeleteFunc(s.idle, func(file *sheet) bool { return file == nearest })
	return nearest
}

func (s *sheet) holds(path string, role role) bool { return s.path == path && s.role == role }

// A collection is a hits file and the tables that go with it.
type collection struct {
	*shelf
	// hits is nil for a file that was not looked into, which holds one event.
	hits *index
	// err is why the hits could not be divided into events.
	err error

	// beside has the index of the truth and of the particles, each made when it is first needed.
	beside [particlesRole + 1]struct {
		once  sync.Once
		index *index
		err   error
	}
}

// readBeside reads, from the table of a role, the event that is at a span of the hits.
func (c *collection) readBeside(path string, role role, inHits span, read func(*request, span) error) error {
	at := whole
	if c.hits != nil {
		b := &c.beside[role]
		b.once.Do(func() {
			var file *sheet
			if file, b.err = c.open(path, role); b.err == nil {
				defer file.Close()
				b.index, b.err = file.index()
			}
		})
		err := b.err
		if err == nil {
			at, err = b.index.match(path, c.hits, inHits)
		}
		if err != nil {
			return err
		}
	}
	return c.read(path, role, at, func(r *request) error { return read(r, at) })
}
