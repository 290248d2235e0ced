package batch

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
)

// Files says what a run reads and writes.
type Files struct {
	// Layout is the one by which the sources were found.
	Layout eventio.Layout
	// Format is that of the results. The default is CSV.
	Format eventio.Format
	// Resume keeps the events that the last run into the folder finished.
	Resume bool
	// Shard is the one to which the sources belong.
	Shard Shard
}

func (f Files) describe(s *Settings) {
	s.Format, s.Tree, s.Columns = cmp.Or(f.Format, eventio.CSV), f.Layout.Tree, f.Layout.Columns
	if f.Layout.Unit != 1 {
		s.Unit = f.Layout.Unit
	}
}

func digest(format string, values ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, format, values...)))
}

// detectorDigest tells apart two detectors of one name.
func detectorDigest(det *detgeom.Detector) string {
	field := det.Field
	field.Map = nil // within another value, it would print as an address
	return digest("%v %v %v %v", det.Layers, det.BeamSpot, field, det.Field.Map)
}

// inputStamps returns, for each event, what changes when its hits file does. A pipe has none.
func inputStamps(sources []eventio.Source) map[uint64]string {
	stamps, ofPath := map[uint64]string{}, map[string]string{}
	for _, s := range sources {
		if _, known := ofPath[s.Hits]; !known {
			if info, err := os.Stat(s.Hits); err == nil && info.Mode().IsRegular() {
				ofPath[s.Hits] = digest("%s %d %d", info.Name(), info.Size(), info.ModTime().UnixNano())
			}
		}
		stamps[s.ID] = ofPath[s.Hits]
	}
	return stamps
}

// finished returns the events that the last run into dir finished, from the same input, and whose
// files are still there. That run's summary lists them, or its journal if it was killed. Files alone
// prove nothing: they may be left from a run before it.
func finished(dir string, next *Summary, stamps map[uint64]string) (map[uint64]*EventSummary, error) {
	last, err := next.Shard.readSummary(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot resume: %w", err)
	}
	if changes := differences(last, next); len(changes) > 0 {
		return nil, fmt.Errorf("cannot resume the run in %s, whose results would not match this one's: %s; "+
			"use its settings, or start again without resuming", dir, strings.Join(changes, ", "))
	}
	kept := map[uint64]*EventSummary{}
	for _, e := range append(last.Events, readJournal(next.Shard.journalPath(dir))...) {
		whole := e.Bytes > 0 && e.Bytes == resultBytes(dir, e.EventID, next.Settings.Format)
		if e.InputStamp != "" && e.InputStamp == stamps[e.EventID] && whole {
			kept[e.EventID] = &e
		}
	}
	return kept, nil
}

// resultBytes is the size of an event's results, by which one cut short by a power cut is known. It
// is 0 if a file is missing.
func resultBytes(dir string, id uint64, format eventio.Format) (size int64) {
	for _, stem := range []string{"tracks", "assignments"} {
		info, err := os.Stat(filepath.Join(dir, fmt.Sprintf("event%09d-%s.%s", id, stem, format)))
		if err != nil {
			return 0
		}
		size += info.Size()
	}
	return size
}

// differences names the settings that differ between two runs, of those that decide a result.
func differences(last, next *Summary) (changes []string) {
	settings := func(s *Summary) (values map[string]json.RawMessage) {
		text, _ := json.Marshal(struct { // of plain, finite values
			Settings
			Version string `json:"version"`
		}{s.Settings, s.Version})
		_ = json.Unmarshal(text, &values)
		// A model is known by its digest, whatever its file is called.
		for _, key := range []string{"threads", "devices", "work_budget", "model"} {
			delete(values, key)
		}
		return values
	}
	before, now, keys := settings(last), settings(next), settings(last)
	maps.Copy(keys, now)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if was, is := string(before[key]), string(now[key]); was != is {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", key, cmp.Or(was, "unset"), cmp.Or(is, "unset")))
		}
	}
	return changes
}

const journalName = ".sagitta-journal"

// A journal has a line for each event that is finished and not yet in the summary. It is never
// flushed to disk: an event whose line is lost is only done again.
type journal struct {
	path string
	mu   sync.Mutex
	file *os.File
}

// add replaces an older journal on its first call, by when the summary has that one's events.
func (j *journal) add(e EventSummary) (err error) {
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
	if _, err := os.Lstat(path); err == nil {
		return os.Remove(path)
	}
	return nil
}
