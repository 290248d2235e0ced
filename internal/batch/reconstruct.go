package batch

import (
	"context"
	"strings"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/roads"
	"github.com/sagitta-hep/sagitta/internal/stages"
)

// A Summary records a run of [Reconstructor.Run].
type Summary = SummaryOf[Settings, EventSummary]

// Settings are those in force, defaults included.
type Settings struct {
	Detector   string   `json:"detector"`
	Threads    int      `json:"threads"`
	Finder     string   `json:"finder,omitempty"`
	Preset     string   `json:"preset,omitempty"`
	PtMin      float64  `json:"pt_min"`
	NominalPt  float64  `json:"nominal_pt"`
	WorkBudget int      `json:"work_budget"`
	Regions    []Region `json:"regions,omitempty"`
	// Hough is the binning of that finder.
	Hough sagitta.HoughConfig `json:"hough,omitzero"`
	// Bank is the SHA-256 of the pattern bank's file.
	Bank string `json:"bank_sha256,omitempty"`
	ScoreSettings
	// Devices are the names that were listed as the backend, if there were several.
	Devices []string `json:"devices,omitempty"`
	// DetectorDigest changes with the detector's description.
	DetectorDigest string `json:"detector_digest,omitempty"`
	// These are the run's [Files].
	Format  eventio.Format    `json:"format,omitempty"`
	Tree    string            `json:"tree,omitempty"`
	Columns map[string]string `json:"columns,omitempty"`
	Unit    float64           `json:"unit_mm,omitempty"`
}

// An EventSummary describes an event that has tracks.
type EventSummary struct {
	EventID  uint64 `json:"event_id"`
	Hits     int    `json:"hits"`
	Unplaced int    `json:"unplaced_hits"`
	Tracks   int    `json:"tracks"`
	// Cut counts the tracks whose score was too low, which are not among Tracks.
	Cut int `json:"cut_tracks,omitempty"`
	Timing
	// InputStamp changes with the name, size or time of the hits file.
	InputStamp string `json:"input_stamp,omitempty"`
	// Bytes is the size of the event's two files together.
	Bytes int64 `json:"bytes,omitempty"`
}

// A Reconstructor takes events from files to files.
type Reconstructor struct {
	Detector *detgeom.Detector
	// Device is the processor, or the first of several.
	Device backends.Info
	Files  Files
	// Remote is nil unless [Reconstructor.Offload] was called.
	Remote *Remote
	// Scorer is nil unless tracks are scored. It stays the caller's to close.
	Scorer *Scorer

	library  *sagitta.Reconstructor
	pace     pace
	settings Settings
}

// NewReconstructor prepares for a run of so many events, among which it divides config's threads.
func NewReconstructor(det *detgeom.Detector, config sagitta.Config, events int) (*Reconstructor, error) {
	threads := config.Threads
	p := newPace(threads, config.Queues, events)
	config.Threads = p.backendThreads
	library, err := sagitta.New(det, config)
	if err != nil {
		return nil, err
	}
	config = library.Config()
	r := &Reconstructor{Detector: det, library: library, settings: Settings{
		Detector: det.Name, Threads: threads, Finder: config.Finder, Preset: config.Preset,
		PtMin: config.PtMin, NominalPt: config.NominalPt, WorkBudget: config.WorkBudget, Hough: config.Hough,
	}}
	if config.Bank != nil {
		r.settings.Bank = (*roads.Bank)(config.Bank).Digest()
	}
	devices := strings.Split(config.Backend, ",")
	if len(devices) > 1 {
		r.settings.Devices = devices
	}
	r.pace, r.Device = p.on(library.Backend(), len(devices)*config.Queues)
	return r, nil
}

// Close releases the backend.
func (r *Reconstructor) Close() error { return r.library.Close() }

// Run writes each event's tracks to dir, and then a summary. If there are regions, only tracks in
// them are looked for.
//
// An event that cannot be read or reconstructed is listed in the summary, and the others go on. A
// failed write stops the run. The summary, if not nil, holds what was done, also beside an error.
func (r *Reconstructor) Run(ctx context.Context, sources []eventio.Source, regions []event.Region, dir string,
	progress Progress,
) (*Summary, error) {
	settings := r.settings
	settings.Regions = regionsOf(regions)
	settings.DetectorDigest = detectorDigest(r.Detector)
	r.Files.describe(&settings)
	if r.Scorer != nil {
		settings.ScoreSettings = r.Scorer.settings
	}
	summary, stamps := newSummary[EventSummary](r.Device, r.Detector, settings), inputStamps(sources)
	summary.Shard = r.Files.Shard
	if summary.Remote = r.Remote; r.Remote == nil && r.Device.Backend == "cpu" {
		summary.Clock = new(stages.Clock)
		ctx = stages.With(ctx, summary.Clock)
	}
	var kept map[uint64]*EventSummary
	if r.Files.Resume {
		var err error
		if kept, err = finished(dir, summary, stamps); err != nil {
			return nil, err
		}
	}
	log := &journal{path: summary.Shard.journalPath(dir)}
	defer log.close()
	return runJob(ctx, job[scored, EventSummary]{
		pace: r.pace,
		kept: kept,
		compute: func(ctx context.Context, events []*event.Hits) ([]scored, error) {
			found, err := r.compute(ctx, events, regions)
			results := make([]scored, len(events))
			for i := 0; err == nil && i < len(events); i++ {
				results[i], err = r.Scorer.apply(ctx, events[i], found[i])
			}
			return results, err
		},
		write: func(id uint64, hits *event.Hits, tracks scored, took Timing) (EventSummary, error) {
			entry := EventSummary{EventID: id, Hits: hits.Len(), Unplaced: tracks.Unplaced, Tracks: tracks.Len(), Timing: took}
			entry.Cut, entry.InputStamp = tracks.cut, stamps[id]
			if err := settings.Format.WriteResult(dir, id, hits, tracks.Tracks); err != nil {
				return entry, err
			}
			entry.Bytes = resultBytes(dir, id, settings.Format)
			return entry, log.add(entry)
		},
	}, summary, sources, dir, progress)
}
