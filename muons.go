package sagitta

import (
	"cmp"
	"context"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/muon/segments"
)

// MuonConfig holds a [MuonFinder]'s settings. A field left at zero takes its default.
type MuonConfig struct {
	// Backend, Device, Threads and WorkBudget are as in [Config].
	Backend    string           `json:"backend"`
	Device     backends.Backend `json:"-"`
	Threads    int              `json:"threads"`
	WorkBudget int              `json:"work_budget"`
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
	common, err := Config{Backend: c.Backend, Device: c.Device, Threads: c.Threads, WorkBudget: c.WorkBudget}.withDefaults()
	c.Backend, c.WorkBudget = common.Backend, common.WorkBudget
	d := segments.Defaults()
	c.MinLayers, c.MaxSlope, c.SlopeBins = cmp.Or(c.MinLayers, d.MinLayers), cmp.Or(c.MaxSlope, d.MaxSlope), cmp.Or(c.SlopeBins, d.SlopeBins)
	c.OffsetBin, c.MaxBend = cmp.Or(c.OffsetBin, d.OffsetBin), cmp.Or(c.MaxBend, d.MaxBend)
	return c, common, cmp.Or(
		err,
		backends.CheckRange("the fewest layers", c.MinLayers, 3, 16),
		backends.CheckRange("the greatest slope", c.MaxSlope, 0.01, 5),
		backends.CheckRange("the number of slope bins", c.SlopeBins, 1, 4096),
		backends.CheckRange("the offset bin", c.OffsetBin, 0.05, 1000),
		backends.CheckRange("the greatest bend, in radians,", c.MaxBend, 0, 3),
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
		return nil, prefixed(err)
	}
	settings := segments.Settings{
		MinLayers: config.MinLayers, SlopeBins: config.SlopeBins, MaxSlope: config.MaxSlope,
		OffsetBin: config.OffsetBin, MaxBend: config.MaxBend, Budget: config.WorkBudget,
	}
	// Most of a small event's work is on the host, so batches go side by side, with a thread each.
	common.Queues, common.Threads = config.Threads, 1
	l, err := openLanes(common, func(q device.Queue) *segments.Finder { return segments.New(settings, q) })
	if err != nil {
		return nil, prefixed(err)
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
// Events fail as in [Reconstructor.ReconstructAll]. One that is too dense ends in [ErrWorkBudget].
func (f *MuonFinder) Find(ctx context.Context, events ...*muon.Hits) ([][]muon.Segment, error) {
	take := func(events []*muon.Hits) (n int) {
		for hits := 0; n < len(events); n++ {
			if hits += events[n].Len(); hits >= muonBatchHits {
				break
			}
		}
		return max(n, 1)
	}
	return inBatches(events, f.lanes.sideBySide, take, func(batch []*muon.Hits) (found [][]muon.Segment, err error) {
		err = f.lanes.use(ctx, func(lane *segments.Finder) (err error) {
			found, err = lane.Find(ctx, batch)
			return err
		})
		return found, err
	})
}

// Close waits for the batches in progress, and releases the backend. Closing twice is harmless.
func (f *MuonFinder) Close() error { return prefixed(f.lanes.close()) }
