package batch

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/scoring"
)

// A FeatureTable writes tracks' features and labels as CSV, and keeps nothing of an event.
type FeatureTable struct {
	w      io.Writer
	width  int
	tracks int
	fitted bool
}

// NewFeatureTable writes the header.
func NewFeatureTable(w io.Writer) (*FeatureTable, error) {
	names := scoring.FeatureNames()
	_, err := fmt.Fprintf(w, "event_id,track_id,%s,matched,fake,clone\n", strings.Join(names, ","))
	return &FeatureTable{w: w, width: len(names)}, err
}

// Add writes a row for each of an event's tracks.
func (t *FeatureTable) Add(j Judged) error {
	features, err := scoring.Features(j.Event.Hits, j.Tracks)
	if err != nil {
		return fmt.Errorf("event %d: %w", j.Event.ID, err)
	}
	var line []byte
	for i, verdict := range j.Details.Tracks {
		line = fmt.Appendf(line[:0], "%d,%d", j.Event.ID, i+1)
		for _, value := range features[i*t.width:][:t.width] {
			// With a float64's digits, LightGBM trains on the very number that it is later given. The
			// shortest digits of a float32 may lie on the other side of a threshold.
			if line = append(line, ','); !math.IsNaN(float64(value)) {
				line = strconv.AppendFloat(line, float64(value), 'g', -1, 64)
			}
		}
		for _, label := range [...]bool{verdict.Matched, verdict.Fake, verdict.Clone} {
			if line = append(line, ",0"...); label {
				line[len(line)-1] = '1'
			}
		}
		if _, err := t.w.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	t.tracks += j.Tracks.Len()
	t.fitted = t.fitted || slices.ContainsFunc(j.Tracks.Status, func(s event.FitStatus) bool { return s != event.FitFailed })
	return nil
}

// Unfitted says that there were tracks, and none had parameters, as when only assignments were given.
func (t *FeatureTable) Unfitted() bool { return t.tracks > 0 && !t.fitted }
