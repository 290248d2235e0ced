package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/validation"
)

// Validate judges each of the results on all events, which are read once. Where the config has no
// detector, the beam line is that in the summary beside the results, if there is one.
func Validate(ctx context.Context, sources []eventio.Source, results []string, config validation.Config,
	progress Progress,
) ([]validation.TrackReport, error) {
	for _, source := range sources {
		if source.Truth == "" {
			return nil, fmt.Errorf("%s has no truth file beside it, so event %d cannot be validated", source.Hits, source.ID)
		}
	}
	runs := make([]*run, len(results))
	for i, path := range results {
		var err error
		if runs[i], err = openRun(path, config); err != nil {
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
			report, err := run.judge(ev)
			if err != nil {
				return nil, err
			}
			reports[i].Add(report)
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
	summary, err := readSummary(dir)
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

func (r *run) judge(ev *event.Event) (*validation.TrackReport, error) {
	// Any files of such an event are left from an earlier run.
	if cause, failed := r.failed[ev.ID]; failed {
		return nil, fmt.Errorf("event %d failed in the run that wrote %s: %q", ev.ID, r.path, cause)
	}
	tracks, err := r.results.Read(ev.ID, ev.Hits)
	if err != nil {
		return nil, err
	}
	return validation.Tracks(ev, tracks, r.config)
}
