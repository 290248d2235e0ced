package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
)

// Reconstruct writes each event's result to dir, and then a summary. r was made for det.
//
// An event that cannot be read or reconstructed is listed in the summary, and the others go on. A
// failed write stops the run. The summary, if not nil, holds what was done, also beside an error.
//
// Reading, reconstruction and writing take turns, so that no time includes another step's work.
func Reconstruct(ctx context.Context, r *sagitta.Reconstructor, det *detgeom.Detector, sources []eventio.Source,
	dir string, progress Progress,
) (*Summary, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	s := newSummary(r, det)
	// A run that is killed must not leave its results under an earlier run's summary.
	if err := s.write(dir); err != nil {
		return nil, err
	}
	err := s.run(ctx, r, sources, dir, progress)
	if err == nil && len(s.Failed) > 0 {
		err = fmt.Errorf("%d of %d events failed", len(s.Failed), len(sources))
	}
	s.Complete = err == nil
	return s, errors.Join(err, s.write(dir))
}

func newSummary(r *sagitta.Reconstructor, det *detgeom.Detector) *Summary {
	config := r.Config()
	return &Summary{
		FormatVersion: summaryVersion,
		Version:       sagitta.Version,
		Backend:       r.Backend().Backend,
		Device:        r.Backend(),
		Settings: Settings{
			Detector:   det.Name,
			Threads:    config.Threads,
			PtMin:      config.PtMin,
			NominalPt:  config.NominalPt,
			WorkBudget: config.WorkBudget,
		},
		BeamLine: beamLineOf(det),
		Events:   []EventSummary{},
		Failed:   []Failure{},
	}
}

func (s *Summary) run(ctx context.Context, r *sagitta.Reconstructor, sources []eventio.Source, dir string, progress Progress) error {
	for _, source := range sources {
		hits, tracks, took, err := reconstructOne(ctx, r, source)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			s.Failed = append(s.Failed, Failure{source.ID, err.Error()})
			progress(err)
			continue
		}
		if err := eventio.WriteResult(dir, source.ID, hits, tracks); err != nil {
			return err
		}
		s.Events = append(s.Events, EventSummary{
			EventID:   source.ID,
			Hits:      hits.Len(),
			Unplaced:  tracks.Unplaced,
			Tracks:    tracks.Len(),
			ComputeMS: float64(took) / float64(time.Millisecond),
		})
		progress(nil)
	}
	return nil
}

func reconstructOne(ctx context.Context, r *sagitta.Reconstructor, source eventio.Source) (*event.Hits, *event.Tracks, time.Duration, error) {
	hits, err := source.ReadHits()
	if err != nil {
		return nil, nil, 0, err
	}
	// Collected now, the reader's garbage neither adds to the peak memory nor runs on the clock.
	runtime.GC()
	start := time.Now()
	tracks, err := r.Reconstruct(ctx, hits)
	took := time.Since(start)
	if err != nil {
		return nil, nil, 0, fmt.Errorf("%s: %w", source.Hits, err)
	}
	return hits, tracks, took, nil
}
