package muonio

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"path/filepath"
	"time"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/muon/segments"
	"github.com/sagitta-hep/sagitta/validation"
)

// A Summary records a run.
type Summary struct {
	FormatVersion int                `json:"format_version"`
	Version       string             `json:"version"`
	Backend       string             `json:"backend"`
	Device        backends.Info      `json:"device"`
	Settings      sagitta.MuonConfig `json:"settings"`
	Segments      int                `json:"segments"`
	Muons         int                `json:"muons"`
	// MostLayers is the most layers that have hits in one station.
	MostLayers int            `json:"most_layers"`
	Truth      *Truth         `json:"truth,omitempty"`
	Events     []EventSummary `json:"events"`
	Failed     []Failure      `json:"failed"`
}

// A Failure describes an event that has no result.
type Failure struct {
	EventID uint64 `json:"event_id"`
	Error   string `json:"error"`
}

// An EventSummary describes an event that has a result.
type EventSummary struct {
	EventID  uint64 `json:"event_id"`
	Hits     int    `json:"hits"`
	Segments int    `json:"segments"`
	// ComputeMS is an equal share of the time of the events that were computed together.
	ComputeMS float64 `json:"compute_ms"`
}

// Truth says how good the segments are, if the hits have particles.
type Truth struct {
	Efficiency validation.Rate `json:"efficiency"`
	Fakes      validation.Rate `json:"fakes"`
	Clones     validation.Rate `json:"clones"`
	Matched    validation.Rate `json:"matched"`
	Matching   string          `json:"matching"`
	Selection  string          `json:"selection"`
}

// Options give a table's own Tree and Columns, and who to Warn, as in an eventio.Layout.
type Options = table.Options

// Run finds the segments in a file of hits, and writes them and a summary to dir. An event that is
// too dense is listed in the summary, and the others go on.
func Run(ctx context.Context, finder *sagitta.MuonFinder, path string, options Options, dir string) (_ *Summary, err error) {
	events, err := readHits(path, options)
	if err != nil {
		return nil, err
	}
	layers := mostLayers(events)
	if finder, err = finder.ForStations(layers); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, finder.Close()) }()
	s := &Summary{
		FormatVersion: formatVersion, Version: sagitta.Version, Backend: finder.Backend().Backend, Device: finder.Backend(),
		Settings: finder.Config(), MostLayers: layers, Events: []EventSummary{}, Failed: []Failure{},
	}
	found, err := s.find(ctx, finder, events)
	if err != nil {
		return nil, err
	}
	all := number(events, found)
	if err := cmp.Or(writeSegments(filepath.Join(dir, "segments.csv"), all), writeHits(filepath.Join(dir, "segment-hits.csv"), all)); err != nil {
		return nil, err
	}
	return s, atomicfile.Write(filepath.Join(dir, "summary.json"), func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

// find returns each event's segments, and sums them up.
func (s *Summary) find(ctx context.Context, finder *sagitta.MuonFinder, events []event) ([][]muon.Segment, error) {
	hits := column(events, func(e event) *muon.Hits { return e.Hits })
	start := time.Now()
	found, err := finder.Find(ctx, hits...)
	each := float64(time.Since(start)) / float64(time.Millisecond) / float64(len(events))
	failures, _ := errors.AsType[sagitta.BatchError](err)
	var score segments.Score
	for i, e := range events {
		if err != nil && failures[i] != nil {
			if !errors.Is(failures[i], sagitta.ErrWorkBudget) {
				return nil, fmt.Errorf("event %d: %w", e.ID, failures[i])
			}
			s.Failed = append(s.Failed, Failure{EventID: e.ID, Error: failures[i].Error()})
			continue
		}
		var muons int32
		for _, segment := range found[i] {
			muons = max(muons, segment.Muon)
		}
		s.Segments, s.Muons = s.Segments+len(found[i]), s.Muons+int(muons)
		s.Events = append(s.Events, EventSummary{EventID: e.ID, Hits: e.Hits.Len(), Segments: len(found[i]), ComputeMS: each})
		if e.Truth != nil {
			segments.Judge(&score, e.Hits, e.Truth, found[i])
		}
	}
	if len(events) > 0 && events[0].Truth != nil {
		s.Truth = &Truth{score.Efficiency, score.Fakes, score.Clones, score.Matched, segments.Matching, segments.Selection}
	}
	return found, nil
}

func mostLayers(events []event) (most int) {
	layers := map[int32]uint32{}
	for _, e := range events {
		for row, station := range e.Hits.Station {
			layers[station] |= 1 << e.Hits.Layer[row]
		}
	}
	for _, pattern := range layers {
		most = max(most, bits.OnesCount32(pattern))
	}
	return most
}
