package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/validation"
)

// A SeedSummary records a run of [Seed].
type SeedSummary = SummaryOf[SeedSettings, SeededEvent]

// SeedSettings are those in force, defaults included.
type SeedSettings struct {
	Settings
	Method  string  `json:"method"`
	Volumes []int32 `json:"volumes,omitempty"`
}

// A SeededEvent describes an event that has seeds.
type SeededEvent struct {
	EventID uint64 `json:"event_id"`
	Hits    int    `json:"hits"`
	Skipped int    `json:"skipped_hits"`
	Seeds   int    `json:"seeds"`
	Timing
}

// Seed writes each event's seeds to dir, and then a summary. It treats regions and failures as
// [Reconstructor.Run] does.
func Seed(ctx context.Context, det *detgeom.Detector, config sagitta.SeedConfig, sources []eventio.Source,
	regions []event.Region, dir string, progress Progress,
) (summary *SeedSummary, err error) {
	threads := config.Threads
	p := newPace(threads, config.Queues, len(sources))
	config.Threads = p.backendThreads
	seeder, err := sagitta.NewSeeder(det, config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, seeder.Close()) }()

	config = seeder.Config()
	settings := SeedSettings{Method: config.Method, Volumes: config.Volumes, Settings: Settings{
		Detector: det.Name, Threads: threads, PtMin: config.PtMin, NominalPt: config.NominalPt,
		WorkBudget: config.WorkBudget, Regions: regionsOf(regions),
	}}
	devices := strings.Split(config.Backend, ",")
	if len(devices) > 1 {
		settings.Devices = devices
	}
	p, info := p.on(seeder.Backend(), len(devices)*config.Queues)
	p.batches = false
	return runJob(ctx, job[*event.Seeds, SeededEvent]{
		pace: p,
		compute: oneByOne(func(ctx context.Context, hits *event.Hits) (*event.Seeds, error) {
			return seeder.Seed(ctx, hits, regions...)
		}),
		write: func(id uint64, hits *event.Hits, seeds *event.Seeds, took Timing) (SeededEvent, error) {
			entry := SeededEvent{EventID: id, Hits: hits.Len(), Skipped: seeds.Skipped, Seeds: seeds.Len(), Timing: took}
			return entry, eventio.WriteSeeds(dir, id, hits, seeds)
		},
	}, newSummary[SeededEvent](info, det, settings), sources, dir, progress)
}

// HoldsSeeds says whether a path is a folder of seeds. If it has tracks too, the last run decides.
func HoldsSeeds(path string) bool {
	entries, _ := os.ReadDir(path) // what is no folder has no seeds
	var seeds, tracks bool
	for _, e := range entries {
		name := strings.TrimSuffix(e.Name(), ".gz")
		seeds, tracks = seeds || strings.HasSuffix(name, "-seeds.csv"), tracks || strings.HasSuffix(name, "-assignments.csv")
	}
	if seeds && tracks {
		// Only reconstruction has presets.
		summary, err := readSummary(path)
		return err == nil && summary.Settings.Preset == ""
	}
	return seeds
}

// ValidateSeeds is [Validate] for one folder of seeds.
func ValidateSeeds(ctx context.Context, sources []eventio.Source, dir string, config validation.Config,
	progress Progress,
) (total validation.Report, err error) {
	r, err := openRun(dir, config)
	if err != nil {
		return total, err
	}
	for _, source := range sources {
		if ctx.Err() != nil {
			return total, context.Cause(ctx)
		}
		report, err := r.judgeSeeds(source)
		if err != nil {
			return total, err
		}
		total.Add(report)
		progress(nil)
	}
	return total, nil
}

func (r *run) judgeSeeds(source eventio.Source) (*validation.Report, error) {
	if source.Truth == "" {
		return nil, fmt.Errorf("%s has no truth file beside it, so its seeds cannot be validated", source.Hits)
	}
	if cause, failed := r.failed[source.ID]; failed {
		return nil, fmt.Errorf("event %d has no seeds from the run that wrote %s: %q", source.ID, r.path, cause)
	}
	ev, err := source.Read()
	if err != nil {
		return nil, err
	}
	seeds, err := eventio.ReadSeeds(r.path, ev.ID, ev.Hits)
	if err != nil {
		return nil, err
	}
	return validation.Triplets(ev, seeds.Hits, r.config)
}
