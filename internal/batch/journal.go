package batch

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

const journalName = ".sagitta-journal"

// A journal has a line for each event that is finished and not yet in the summary. It is never
// flushed to disk: an event whose line is lost is only done again.
type journal struct {
	path string
	mu   sync.Mutex
	file *os.File
}

func (j *journal) add(e *EventSummary) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		if j.file, err = os.Create(j.path); err != nil {
			return err
		}
	}
	return json.NewEncoder(j.file).Encode(e)
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close() // a lost line does no harm
	}
}

// readJournal stops at a line that was cut short.
func readJournal(path string) (events []EventSummary) {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }() // only read
	for decoder := json.NewDecoder(io.LimitReader(f, maxSummaryBytes)); ; {
		var e EventSummary
		if decoder.Decode(&e) != nil {
			return events
		}
		events = append(events, e)
	}
}

func removeJournal(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
