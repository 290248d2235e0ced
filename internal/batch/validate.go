package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/stages"
	"github.com/sagitta-hep/sagitta/validation"
)

// Validate judges each of the results on all events, which are read once. Where the config has no
// detector, the beam line is that in the summary beside the results, if there is one.
func Validate(ctx context.Context, sources []eventio.Source, results []string, config validation.Config,
	progress Progress,
) ([]validation.TrackReport, error) {
	runs, err := Gather(results...)
	if err != nil {
		return nil, err
	}
	return ValidateEach(ctx, sources, runs, config, progress, func(int, Judged) error { return nil })
}

// Judged is one event's tracks, and how they were judged.
type Judged struct {
	Event   *event.Event
	Tracks  *event.Tracks
	Report  *validation.TrackReport
	Details *validation.Details
}

// ValidateEach is [Validate], and shows each event to see, with the index of the results. An error
// from see stops it.
func ValidateEach(ctx context.Context, sources []eventio.Source, results []*Results, config validation.Config,
	progress Progress, see func(int, Judged) error,
) ([]validation.TrackReport, error) {
	for _, source := range sources {
		if source.Truth == "" {
			return nil, fmt.Errorf("%s has no truth file beside it, so event %d cannot be validated", source.Hits, source.ID)
		}
	}
	runs := make([]*run, len(results))
	for i, r := range results {
		var err error
		if runs[i], err = r.open(sources, config); err != nil {
			return nil, err
		}
	}
	reports := make([]validation.TrackReport, len(runs))
	for _, source := range sources {
		ev, err := source.Read()
		if err != nil {
			return nil, err
		}
		for i, run := range runs {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			judged, err := run.judge(ev)
			if err != nil {
				return nil, err
			}
			reports[i].Add(judged.Report)
			if err := see(i, judged); err != nil {
				return nil, err
			}
		}
		progress(nil)
	}
	return reports, nil
}

// A run is one set of results.
type run struct {
	path    string
	results *eventio.Results
	config  validation.Config
	failed  map[uint64]string
	// byEvent takes the place of results, for shards.
	byEvent map[uint64]*eventio.Results
}

func openRun(path string, config validation.Config) (*run, error) {
	results, err := eventio.OpenResults(path)
	if err != nil {
		return nil, err
	}
	r := &run{path: path, results: results, config: config, failed: map[uint64]string{}}
	dir := path
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		dir = filepath.Dir(path)
	}
	summary, err := append(shardsIn(dir), Shard{})[0].readSummary(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	if config.Detector == nil && summary.BeamLine != nil {
		r.config.Detector = summary.BeamLine.detector()
	}
	// A file that was named outright need not be of the run that the summary describes.
	if dir == path {
		for _, f := range summary.Failed {
			r.failed[f.EventID] = f.Error
		}
	}
	return r, nil
}

func (r *run) judge(ev *event.Event) (j Judged, err error) {
	// Any files of such an event are left from an earlier run.
	if cause, failed := r.failed[ev.ID]; failed {
		return j, fmt.Errorf("event %d failed in the run that wrote %s: %q", ev.ID, r.path, cause)
	}
	j.Event = ev
	if j.Tracks, err = cmp.Or(r.byEvent[ev.ID], r.results).Read(ev.ID, ev.Hits); err == nil {
		j.Report, j.Details, err = validation.Explain(ev, j.Tracks, r.config)
	}
	return j, err
}

// Times are what a run's summary says of its speed.
type Times struct {
	Backend string       `json:"backend"`
	Events  []Timing     `json:"events"`
	WallMS  float64      `json:"wall_ms"`
	Clock   stages.Clock `json:"time_by_stage"`
}

// TimesOf returns nil for results that are no folder with a summary.
func TimesOf(results string) (*Times, error) {
	path := filepath.Join(results, summaryName)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil // there is no summary
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	times := new(Times)
	if err := json.NewDecoder(io.LimitReader(f, maxSummaryBytes)).Decode(times); err != nil {
		return nil, fmt.Errorf("%s is not a run's summary: %w", path, err)
	}
	return times, nil
}
