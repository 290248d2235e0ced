package sagitta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/muon/segments"
)

// MuonConfig holds a [MuonFinder]'s settings. A field left at zero takes its default.
type MuonConfig struct {
	// Backend, Threads and WorkBudget are as in [Config].
	Backend    string `json:"backend"`
	Threads    int    `json:"threads"`
	WorkBudget int    `json:"work_budget"`
	// MinLayers is the fewest layers on which a segment has hits, from 3 to 16. The default, 5, suits
	// stations of eight; see [MuonFinder.ForStations].
	MinLayers int `json:"min_layers"`
	// MaxSlope bounds dX/dZ either way. It is from 0.01 to 5, and by default 1.2.
	MaxSlope float64 `json:"max_slope"`
	// SlopeBins is from 1 to 4096, and by default 256.
	SlopeBins int `json:"slope_bins"`
	// OffsetBin is the width of a bin in X. It is from 0.05 to 1000 mm, and by default 2.
	OffsetBin float64 `json:"offset_bin"`
	// MaxBend is the greatest angle between two segments that are matched. The default is 0.25 rad.
	MaxBend float64 `json:"max_bend"`
}

func (c MuonConfig) withDefaults() (MuonConfig, Config, error) {
	common, err := Config{Backend: c.Backend, Threads: c.Threads, WorkBudget: c.WorkBudget}.withDefaults()
	c.Backend, c.WorkBudget = common.Backend, common.WorkBudget
	d := segments.Defaults()
	c.MinLayers, c.MaxSlope, c.SlopeBins = cmp.Or(c.MinLayers, d.MinLayers), cmp.Or(c.MaxSlope, d.MaxSlope), cmp.Or(c.SlopeBins, d.SlopeBins)
	c.OffsetBin, c.MaxBend = cmp.Or(c.OffsetBin, d.OffsetBin), cmp.Or(c.MaxBend, d.MaxBend)
	return c, common, cmp.Or(
		err,
		checkRange("the fewest layers", c.MinLayers, 3, 16),
		checkRange("the greatest slope", c.MaxSlope, 0.01, 5),
		checkRange("the number of slope bins", c.SlopeBins, 1, 4096),
		checkRange("the offset bin", c.OffsetBin, 0.05, 1000),
		checkRange("the greatest bend, in radians,", c.MaxBend, 0, 3),
	)
}

// A MuonFinder finds straight segments in the stations of a muon spectrometer, by a Hough transform,
// and matches them across stations. It is safe to use from many goroutines.
type MuonFinder struct {
	given, config MuonConfig
	lanes         *lanes[*segments.Finder]
}

// NewMuonFinder opens the backend.
func NewMuonFinder(config MuonConfig) (*MuonFinder, error) {
	given := config
	config, common, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	settings := segments.Settings{
		MinLayers: config.MinLayers, SlopeBins: config.SlopeBins, MaxSlope: config.MaxSlope,
		OffsetBin: config.OffsetBin, MaxBend: config.MaxBend, Budget: config.WorkBudget,
	}
	// Most of a small event's work is on the host, so batches go side by side, with a thread each.
	common.Queues, common.Threads = config.Threads, 1
	l, err := openLanes(common, func(q device.Queue) *segments.Finder { return segments.New(settings, q) })
	if err != nil {
		return nil, fmt.Errorf("sagitta: %w", err)
	}
	return &MuonFinder{given: given, config: config, lanes: l}, nil
}

// ForStations opens a finder like f for stations of so many layers. Unless MinLayers was given, a
// segment then needs over half of them, but no fewer than 3 and no more than the default.
func (f *MuonFinder) ForStations(layers int) (*MuonFinder, error) {
	config := f.given
	config.MinLayers = cmp.Or(config.MinLayers, min(max(layers/2+1, 3), f.config.MinLayers))
	return NewMuonFinder(config)
}

// Config returns the settings, with the defaults filled in.
func (f *MuonFinder) Config() MuonConfig { return f.config }

// Backend describes the processor that does the work, or the first of several.
func (f *MuonFinder) Backend() backends.Info { return f.lanes.info() }

// muonBatchHits is about how many hits go through the same launches.
const muonBatchHits = 1 << 13

// Find returns each event's segments: by sector, by station, and then highest first. It does not
// change or keep the hits, and neither their order nor the other events affect an event's segments.
//
// If an event fails, so does the call, and the error names the first such event of several by its
// index. One that is too dense ends in [ErrWorkBudget].
func (f *MuonFinder) Find(ctx context.Context, events ...*muon.Hits) ([][]muon.Segment, error) {
	results, errs := make([][]muon.Segment, len(events)), make([]error, len(events))
	var starts []int
	hits := muonBatchHits
	for i, e := range events {
		if errs[i] = e.Validate(); errs[i] != nil {
			return nil, firstError(errs)
		}
		if hits += e.Len(); hits >= muonBatchHits {
			starts, hits = append(starts, i), e.Len()
		}
	}
	starts = append(starts, len(events))
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(len(starts)-1, f.lanes.sideBySide) {
		group.Go(func() {
			for i := next.Add(1); i < int64(len(starts)); i = next.Add(1) {
				begin, end := starts[i-1], starts[i]
				f.find(ctx, events[begin:end], results[begin:end], errs[begin:end])
			}
		})
	}
	group.Wait()
	if err := firstError(errs); err != nil {
		return nil, err
	}
	return results, nil
}

func (f *MuonFinder) find(ctx context.Context, events []*muon.Hits, results [][]muon.Segment, errs []error) {
	err := f.lanes.use(ctx, func(lane *segments.Finder) (broken bool, err error) {
		found, err := lane.Find(ctx, events)
		copy(results, found)
		return err != nil && !errors.Is(err, ErrWorkBudget) && ctx.Err() == nil, err
	})
	if half := len(events) / 2; half > 0 && errors.Is(err, ErrWorkBudget) {
		// A batch has the budget of one event, so only an event alone can be refused.
		f.find(ctx, events[:half], results[:half], errs[:half])
		f.find(ctx, events[half:], results[half:], errs[half:])
		return
	}
	errs[0] = err
}

func firstError(errs []error) error {
	for i, err := range errs {
		switch {
		case err == nil:
		case len(errs) == 1:
			return fmt.Errorf("sagitta: %w", err)
		default:
			return fmt.Errorf("sagitta: event %d: %w", i, err)
		}
	}
	return nil
}

// Close waits for the batches in progress, and releases the backend. Closing twice is harmless.
func (f *MuonFinder) Close() error {
	if err := f.lanes.close(); err != nil {
		return fmt.Errorf("sagitta: %w", err)
	}
	return nil
}
