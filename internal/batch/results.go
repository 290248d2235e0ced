package batch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/stages"
	"github.com/sagitta-hep/sagitta/validation"
)

// Results are those of one run: a folder, a file, or the folders of its shards.
type Results struct {
	paths  []string
	shards []shardResults
}

type shardResults struct {
	dir string
	*Summary
}

// Gather makes a run of each path, but one of all the folders that hold different shards of the same
// split, with the same settings.
func Gather(paths ...string) (runs []*Results, err error) {
	for _, path := range paths {
		next := &Results{paths: []string{path}}
		for _, shard := range shardsIn(path) {
			summary, err := shard.readSummary(path)
			if err != nil {
				return nil, err
			}
			summary.Shard = shard
			if why := next.misfit(summary); why != "" {
				return nil, fmt.Errorf("%s holds shards of different runs: %s", path, why)
			}
			next.shards = append(next.shards, shardResults{path, summary})
		}
		if i := slices.IndexFunc(runs, next.continues); i >= 0 {
			runs[i].paths, runs[i].shards = append(runs[i].paths, path), append(runs[i].shards, next.shards...)
		} else {
			runs = append(runs, next)
		}
	}
	return runs, nil
}

func (r *Results) continues(earlier *Results) bool {
	return len(r.shards) > 0 && len(earlier.shards) > 0 &&
		!slices.ContainsFunc(r.shards, func(s shardResults) bool { return earlier.misfit(s.Summary) != "" })
}

// misfit says why a shard cannot be one more of these, if there is a reason.
func (r *Results) misfit(next *Summary) string {
	if len(r.shards) == 0 {
		return ""
	}
	first := r.shards[0].Summary
	if first.Shard.Count != next.Shard.Count || r.has(next.Shard.Index) {
		return fmt.Sprintf("%v and %v", first.Shard, next.Shard)
	}
	if changes := differences(first, next); len(changes) > 0 {
		return fmt.Sprintf("from %v to %v, %s", first.Shard, next.Shard, strings.Join(changes, ", "))
	}
	return ""
}

func (r *Results) has(index int) bool {
	return slices.ContainsFunc(r.shards, func(s shardResults) bool { return s.Shard.Index == index })
}

// String names the run by its paths.
func (r *Results) String() string {
	if len(r.paths) > 3 {
		return fmt.Sprintf("%s + %d more", r.paths[0], len(r.paths)-1)
	}
	return strings.Join(r.paths, " + ")
}

// open prepares to judge the sources. Of shards, it trusts only what their summaries list: any other
// file is left from an earlier run.
func (r *Results) open(sources []eventio.Source, config validation.Config) (*run, error) {
	if len(r.shards) == 0 {
		return openRun(r.paths[0], config)
	}
	if beam := r.shards[0].BeamLine; config.Detector == nil && beam != nil {
		config.Detector = beam.detector()
	}
	opened := &run{path: r.String(), config: config, failed: map[uint64]string{}, byEvent: map[uint64]*eventio.Results{}}
	for _, shard := range r.shards {
		folder, err := eventio.OpenResults(shard.dir)
		if err != nil {
			return nil, err
		}
		for _, f := range shard.Failed {
			opened.failed[f.EventID] = f.Error
		}
		for _, e := range shard.Events {
			if opened.byEvent[e.EventID] != nil {
				return nil, fmt.Errorf("event %d is in two shards of %v, so they were given different inputs", e.EventID, r)
			}
			opened.byEvent[e.EventID] = folder
		}
	}
	for _, source := range sources {
		if _, failed := opened.failed[source.ID]; !failed && opened.byEvent[source.ID] == nil {
			return nil, fmt.Errorf("event %d is in no shard of %v: %s", source.ID, r, r.gap())
		}
	}
	return opened, nil
}

// gap explains why the shards lack an event.
func (r *Results) gap() string {
	for _, s := range r.shards {
		if !s.Complete && len(s.Failed) == 0 {
			return fmt.Sprintf("shard %v has not finished", s.Shard)
		}
	}
	for s := (Shard{Count: r.shards[0].Shard.Count}); s.Index < s.Count; s.Index++ {
		if !r.has(s.Index) {
			return fmt.Sprintf("shard %v is missing, or has other settings", s)
		}
	}
	return "one was interrupted, or they were given another input"
}

// Times returns nil for results without a summary. Those of shards are added up.
func (r *Results) Times() (*Times, error) {
	if len(r.shards) == 0 {
		return TimesOf(r.paths[0])
	}
	times := new(Times)
	var backends []string
	for _, s := range r.shards {
		backends = append(backends, s.Backend)
		times.WallMS += s.WallMS
		for _, e := range s.Events {
			times.Events = append(times.Events, e.Timing)
		}
		if s.Clock != nil {
			times.Clock.Stages = addStages(times.Clock.Stages, s.Clock.Stages)
		}
	}
	slices.Sort(backends)
	times.Backend = strings.Join(slices.Compact(backends), ", ")
	return times, nil
}

func addStages(sum, more []stages.Stage) []stages.Stage {
	for _, stage := range more {
		if i := slices.IndexFunc(sum, func(s stages.Stage) bool { return s.Name == stage.Name }); i >= 0 {
			sum[i].MS += stage.MS
		} else {
			sum = append(sum, stage)
		}
	}
	return sum
}
