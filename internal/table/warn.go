package table

import (
	"fmt"
	"log"
	"sync"
)

// A Warner is told of what was read, but may not be what the file's owner meant. A nil one prints
// through package log, so that nothing passes in silence.
type Warner func(message string)

// Printf gives a warning.
func (w Warner) Printf(format string, args ...any) {
	if w == nil {
		log.Printf("warning: "+format, args...)
		return
	}
	w(fmt.Sprintf(format, args...))
}

// Once passes on each message the first time, and one at a time.
func (w Warner) Once() Warner {
	var mu sync.Mutex
	given := map[string]bool{}
	return func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if !given[message] {
			given[message] = true
			w.Printf("%s", message)
		}
	}
}

func (s *Sheet) warnIfCut(r *reader) {
	if r.cut > 0 {
		s.Warn.Printf("%s:%d: the last line has no line end, so the file may be cut short within it", s.path, r.cut)
		r.cut = 0
	}
}
