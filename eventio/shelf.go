package eventio

import (
	"slices"
	"sync"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// A shelf keeps files of many events open between events. A file is closed once all its events have
// been read, when newer ones push it out, or else by the garbage collector.
type shelf struct {
	mu sync.Mutex
	// open has the one that was used last at its end.
	open []*eventTable
}

const shelfFiles = 16

// An eventTable is a table and the index of its events.
type eventTable struct {
	*table.Index
	shelf  *shelf
	reopen func() (*sheet, error)

	// The shelf's mutex guards these.
	file         *sheet
	users, reads int
}

// several is false for a table that is read whole.
func (t *eventTable) several() bool { return t.Divided() && t.Len() > 1 }

// read gives a function the request for the event at a place.
func (t *eventTable) read(place int, read func(*request) error) error {
	if !t.several() && place == 0 {
		return readWhole(t.reopen, read)
	}
	file, err := t.borrow()
	if err != nil {
		return err
	}
	defer t.giveBack(place >= 0)
	return read(newRequest(file, t.Index, place))
}

func readWhole(open func() (*sheet, error), read func(*request) error) error {
	file, err := open()
	if err != nil {
		return err
	}
	defer file.Close()
	return read(newRequest(file, nil, 0))
}

func (t *eventTable) borrow() (_ *sheet, err error) {
	s := t.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.file == nil {
		if t.file, err = t.reopen(); err != nil {
			return nil, err
		}
	}
	t.users++
	s.open = append(slices.DeleteFunc(s.open, func(other *eventTable) bool { return other == t }), t)
	return t.file, nil
}

func (t *eventTable) giveBack(found bool) {
	s := t.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.users--; found {
		t.reads++
	}
	surplus := len(s.open) - shelfFiles
	s.open = slices.DeleteFunc(s.open, func(other *eventTable) bool {
		if other.users > 0 || surplus <= 0 && other.reads < max(other.Len(), 1) {
			return false
		}
		other.file.Close()
		other.file, other.reads, surplus = nil, 0, surplus-1
		return true
	})
}
