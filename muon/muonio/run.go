package muonio

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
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

// Run finds the segments in a file of hits, and writes them and a summary to dir. An event that is
// too dense is listed in the summary, and the others go on.
func Run(ctx context.Context, finder *sagitta.MuonFinder, path string, options table.Options, dir string) (_ *Summary, err error) {
	events, err := ReadHits(path, options)
	if err != nil {
		return nil, err
	}
	layers := mostLayers(events)
	if finder, err = finder.ForStations(layers); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, finder.Close()) }()
	r := run{finder: finder, Summary: Summary{
		FormatVersion: FormatVersion, Version: sagitta.Version, Backend: finder.Backend().Backend, Device: finder.Backend(),
		Settings: finder.Config(), MostLayers: layers, Events: []EventSummary{}, Failed: []Failure{},
	}}
	if err := r.find(ctx, events); err != nil {
		return nil, err
	}
	if len(events) > 0 && events[0].Truth != nil {
		r.Truth = &Truth{r.score.Efficiency, r.score.Fakes, r.score.Clones, r.score.Matched, segments.Matching, segments.Selection}
	}
	if err := WriteSegments(dir, events, r.found); err != nil {
		return nil, err
	}
	err = atomicfile.Write(filepath.Join(dir, "summary.json"), func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r.Summary)
	})
	return &r.Summary, err
}

type run struct {
	Summary
	finder *sagitta.MuonFinder
	found  [][]muon.Segment
	score  segments.Score
}

// find halves the events until one that is too dense stands alone.
func (r *run) find(ctx context.Context, events []Event) error {
	hits := make([]*muon.Hits, len(events))
	for i := range events {
		hits[i] = events[i].Hits
	}
	start := time.Now()
	found, err := r.finder.Find(ctx, hits...)
	each := float64(time.Since(start)) / float64(time.Millisecond) / float64(len(events))
	switch half := len(events) / 2; {
	case !errors.Is(err, sagitta.ErrWorkBudget):
	case half > 0:
		if err := r.find(ctx, events[:half]); err != nil {
			return err
		}
		return r.find(ctx, events[half:])
	default:
		r.found, r.Failed = append(r.found, nil), append(r.Failed, Failure{EventID: events[0].ID, Error: errors.Unwrap(err).Error()})
		return nil
	}
	for i := range found {
		r.add(&events[i], found[i], each)
	}
	return err
}

func (r *run) add(e *Event, found []muon.Segment, ms float64) {
	var muons int32
	for _, s := range found {
		muons = max(muons, s.Muon)
	}
	r.found, r.Segments, r.Muons = append(r.found, found), r.Segments+len(found), r.Muons+int(muons)
	r.Events = append(r.Events, EventSummary{EventID: e.ID, Hits: e.Hits.Len(), Segments: len(found), ComputeMS: ms})
	if e.Truth != nil {
		segments.Judge(&r.score, e.Hits, e.Truth, found)
	}
}

func mostLayers(events []Event) (most int) {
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
