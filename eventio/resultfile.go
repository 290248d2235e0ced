package eventio

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// FormatOf returns the format that a file's name ends in, or "".
func FormatOf(path string) Format {
	if f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); slices.Contains(formats, f) {
		return f
	}
	return ""
}

// AssignmentsPath is where [CreateResultFile] puts the assignments that go with the tracks at path.
func AssignmentsPath(path string) string {
	if FormatOf(path) == ROOT {
		return path
	}
	ending := filepath.Ext(path)
	return strings.TrimSuffix(path, ending) + "-assignments" + ending
}

// A tableSet is the files that take the tables of many events. They appear when it is closed.
type tableSet struct {
	// writers has one for each table, or one for all.
	writers []*table.Writer
	failure error
}

func createTables(paths []string, tables ...table.Part) (*tableSet, error) {
	format := FormatOf(paths[0])
	if format == "" {
		return nil, fmt.Errorf("eventio: %s does not end in .csv, .root or .parquet", paths[0])
	}
	if err := os.MkdirAll(filepath.Dir(paths[0]), 0o777); err != nil {
		return nil, prefixed(err)
	}
	s := new(tableSet)
	for some := range slices.Chunk(tables, len(tables)/len(paths)) {
		w, err := table.Create(string(format), paths[len(s.writers)], some...)
		if err != nil {
			return nil, errors.Join(prefixed(err), s.Discard())
		}
		s.writers = append(s.writers, w)
	}
	return s, nil
}

// append adds the rows that the tables now show.
func (s *tableSet) append() error {
	if s.writers == nil {
		return prefixed(os.ErrClosed)
	}
	for i := 0; i < len(s.writers) && s.failure == nil; i++ {
		s.failure = s.writers[i].Append()
	}
	return prefixed(s.failure)
}

// Close ends the files and gives them their names, unless a write has failed.
func (s *tableSet) Close() error { return s.commit(true) }

func (s *tableSet) commit(flush bool) error {
	for ; len(s.writers) > 0 && s.failure == nil; s.writers = s.writers[1:] {
		s.failure = s.writers[0].Commit(flush)
	}
	return errors.Join(prefixed(s.failure), s.Discard())
}

// Discard gives the files up, unless they were closed.
func (s *tableSet) Discard() (err error) {
	for _, w := range s.writers {
		err = errors.Join(err, w.Discard())
	}
	s.writers = nil
	return prefixed(err)
}

// A ResultFile takes the tracks of many events, from one goroutine at a time.
type ResultFile struct {
	*tableSet
	rows   resultRows
	scored bool
}

// CreateResultFile starts a file in the format that its name ends in, with the columns of
// [WriteResult]. A ROOT file has the trees "tracks" and "assignments". A CSV or Parquet file has the
// tracks, and the assignments lie beside it. scored says whether the tracks have scores.
func CreateResultFile(path string, scored bool) (_ *ResultFile, err error) {
	f := &ResultFile{scored: scored}
	if f.tableSet, err = createTables(slices.Compact([]string{path, AssignmentsPath(path)}), f.rows.tables(scored)...); err != nil {
		return nil, err
	}
	return f, nil
}

// Write adds an event, whose number no earlier one may have had.
func (f *ResultFile) Write(eventID uint64, hits *event.Hits, tracks *event.Tracks) error {
	if err := f.rows.show(eventID, hits, tracks); err != nil {
		return err
	}
	if tracks.Len() > 0 && f.scored != (len(tracks.Score) > 0) {
		return fmt.Errorf("eventio: event %d has %d scores, in a file that was created with scored %v", eventID, len(tracks.Score), f.scored)
	}
	return f.append()
}
