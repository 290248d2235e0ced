package eventio

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// Results are reconstructed tracks on disk, from Sagitta or from another program.
type Results struct {
	dir  string
	file *assignments // nil for a folder
}

// OpenResults opens a folder that [WriteResult] wrote to, in any [Format], or one file of assignments, which may be
// a TrackML submission of many events.
func OpenResults(path string) (*Results, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, prefixed(err)
	}
	if info.IsDir() {
		return &Results{dir: path}, nil
	}
	file, err := readAssignments(path)
	if err != nil {
		return nil, prefixed(err)
	}
	return &Results{file: file}, nil
}

// Read returns the tracks of an event, whose every hit must be assigned once. Tracks come by rising
// id, and their hits by rising distance from the z axis.
//
// Parameters are read from the tracks file beside the assignments. Without one, every track has the
// status [event.FitFailed].
func (r *Results) Read(eventID uint64, hits *event.Hits) (*event.Tracks, error) {
	tracks, err := r.read(eventID, hits)
	return tracks, prefixed(err)
}

func (r *Results) read(eventID uint64, hits *event.Hits) (*event.Tracks, error) {
	if err := hits.Validate(); err != nil {
		return nil, err
	}
	a := r.file
	if a == nil {
		path := newestAssignments(r.dir, eventID)
		if path == "" {
			return nil, fmt.Errorf("event %d has no result: %s: %w", eventID, eventPath(r.dir, eventID, "assignments"), fs.ErrNotExist)
		}
		var err error
		if a, err = readAssignments(path); err != nil {
			return nil, err
		}
	}
	trackOf, err := a.ofEvent(eventID, hits)
	if err != nil {
		return nil, err
	}
	tracks, trackIDs := group(trackOf, hits)
	unzipped := strings.TrimSuffix(a.path, ".gz")
	ending := filepath.Ext(unzipped)
	if prefix, ok := strings.CutSuffix(unzipped, "assignments"+ending); ok {
		if path := existing(prefix + "tracks" + ending); path != "" {
			if err := readFits(path, eventID, tracks, trackIDs); err != nil {
				return nil, err
			}
		}
	}
	return tracks, nil
}

// newestAssignments takes the last run's, in a folder to which several formats were written.
func newestAssignments(dir string, eventID uint64) (newest string) {
	var modified time.Time
	for _, format := range formats {
		path := existing(format.path(dir, eventID, "assignments"))
		if info, err := os.Stat(path); err == nil && (newest == "" || info.ModTime().After(modified)) {
			newest, modified = path, info.ModTime()
		}
	}
	return newest
}

type assignments struct {
	path                    string
	rows                    *table.Rows
	eventID, hitID, trackID []uint64
}

func readAssignments(path string) (*assignments, error) {
	a := &assignments{path: path}
	var err error
	a.rows, err = table.Read(path,
		table.Uint64("event_id", &a.eventID).Optional(),
		table.Uint64("hit_id", &a.hitID),
		table.Uint64("track_id", &a.trackID),
	)
	return a, err
}

// ofEvent returns the track id of each row of the hits.
func (a *assignments) ofEvent(eventID uint64, hits *event.Hits) ([]uint64, error) {
	index := hitindex.New(hits)
	trackOf, listedAt := make([]uint64, hits.Len()), make([]int, hits.Len())
	assigned := 0
	for i, id := range a.hitID {
		if a.eventID != nil && a.eventID[i] != eventID {
			continue
		}
		row, ok := index.Row(id)
		if !ok {
			return nil, a.rows.Errorf(i, "column hit_id: event %d has no hit %d", eventID, id)
		}
		if listedAt[row] != 0 {
			return nil, a.rows.Errorf(i, "column hit_id: %d is already on %s", id, a.rows.Place(listedAt[row]-1))
		}
		trackOf[row], listedAt[row] = a.trackID[i], i+1
		assigned++
	}
	if assigned < hits.Len() {
		return nil, fmt.Errorf("%s lists %d of the %d hits of event %d; every hit needs a row, with track 0 for none",
			a.path, assigned, hits.Len(), eventID)
	}
	return trackOf, nil
}

// group makes tracks without parameters, and returns them with their rising ids.
func group(trackOf []uint64, hits *event.Hits) (*event.Tracks, []uint64) {
	t := new(event.Tracks)
	index := hitindex.New(hits)
	for i := range trackOf {
		if _, row := index.At(i); trackOf[row] != 0 {
			t.Hits = append(t.Hits, row)
		}
	}
	radius2 := func(row int32) float64 {
		x, y := float64(hits.X[row]), float64(hits.Y[row])
		return x*x + y*y
	}
	slices.SortStableFunc(t.Hits, func(a, b int32) int {
		return cmp.Or(cmp.Compare(trackOf[a], trackOf[b]), cmp.Compare(radius2(a), radius2(b)))
	})
	var trackIDs []uint64
	for i, row := range t.Hits {
		if i == 0 || trackOf[row] != trackOf[t.Hits[i-1]] {
			trackIDs = append(trackIDs, trackOf[row])
			t.HitStart = append(t.HitStart, int32(i))
		}
	}
	t.HitStart = append(t.HitStart, int32(len(t.Hits)))

	n := len(trackIDs)
	for _, column := range []*[]float32{&t.Pt, &t.Eta, &t.Phi, &t.D0, &t.Z0, &t.Chi2} {
		*column = make([]float32, n)
	}
	t.Q, t.NDF, t.Cov = make([]int8, n), make([]int32, n), make([]event.Covariance, n)
	t.Status = slices.Repeat([]event.FitStatus{event.FitFailed}, n)
	return t, trackIDs
}
