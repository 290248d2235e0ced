package segments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/ledger"
	"github.com/sagitta-hep/sagitta/hough/layercount"
	"github.com/sagitta-hep/sagitta/muon"
)

// Settings are those of sagitta.MuonConfig, checked and with their defaults.
type Settings struct {
	MinLayers, SlopeBins         int
	MaxSlope, OffsetBin, MaxBend float64
	Budget                       int
}

// Defaults are the settings for stations of eight layers of drift tubes, but for the budget.
func Defaults() Settings {
	return Settings{MinLayers: 5, SlopeBins: 256, MaxSlope: 1.2, OffsetBin: 2, MaxBend: 0.25}
}

type args struct {
	MinLayers, Slopes             int32
	MaxSlope, SlopeBin, PerOffset float32

	Subsets     []subset
	Tubes       []tube
	Accumulator []layercount.Counts // by subset and slope
	Ridges      []ridge
	Unsorted    []maximum
	Keys        []uint32
	Order       []int32
	Maxima      []maximum // highest first

	Trials   []trial
	Outcomes []outcome
	Best     []int32 // of each maximum: the highest score
	Picked   []int32 // and the trial that has it
	Fits     []fit
	Patterns []int32 // by maximum and layer: a tube
}

// A Finder holds the buffers of one queue.
type Finder struct {
	settings Settings
	queue    device.Queue
	subsets  subsets
	args     args
	ledger   ledger.Ledger
	ridges   ledger.List[ridge]
	maxima   ledger.List[maximum]
	trials   ledger.List[trial]
}

// New returns a finder on a queue.
func New(s Settings, q device.Queue) *Finder {
	return &Finder{settings: s, queue: q, args: args{
		MinLayers: int32(s.MinLayers), Slopes: int32(s.SlopeBins), MaxSlope: float32(s.MaxSlope),
		SlopeBin: float32(2 * s.MaxSlope / float64(s.SlopeBins)), PerOffset: float32(1 / s.OffsetBin),
	}}
}

// Close frees the queue.
func (f *Finder) Close() error { return f.queue.Close() }

// These bound memory whatever the budget is: the words of the accumulator, and the tubes of all
// subsets and of one.
const maxStrips, maxTubes, maxSubsetTubes = 1 << 24, 1 << 23, 2048

// Find returns the segments of a batch of valid events, all from the same launches. Each event gets
// those that it would get alone, but the work budget is that of one event.
func (f *Finder) Find(ctx context.Context, events []*muon.Hits) ([][]muon.Segment, error) {
	results := make([][]muon.Segment, len(events))
	if err := f.upload(events); err != nil || len(f.subsets.list) == 0 {
		return results, err
	}
	for again := true; again; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.launch()
		err := f.queue.Wait()
		if err == nil {
			again, err = f.ledger.Settle()
		}
		if err != nil {
			return nil, err
		}
	}
	a, n := &f.args, int(f.maxima.Tally[device.TallyRows])
	device.Download(f.queue, a.Fits[:n])
	device.Download(f.queue, a.Patterns[:n*maxLayers])
	if err := f.queue.Wait(); err != nil {
		return nil, err
	}
	for i := range n {
		if fit := &a.Fits[i]; fit.Hits > 0 {
			e := f.subsets.origins[fit.Subset].event
			results[e] = append(results[e], f.segment(fit, a.Patterns[i*maxLayers:]))
		}
	}
	for e := range results {
		results[e] = distinct(results[e], events[e].Len(), f.settings.MinLayers)
		if err := match(results[e], &f.settings); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (f *Finder) upload(events []*muon.Hits) error {
	q, a, s := f.queue, &f.args, &f.subsets
	s.reset()
	for e, hits := range events {
		if most := min(f.settings.Budget/f.settings.SlopeBins, maxTubes); !s.add(e, hits, &f.settings, most) {
			return fmt.Errorf("%w: the subsets would hold over %d hits", ledger.ErrWorkBudget, most)
		}
	}
	if strips := len(s.list) * f.settings.SlopeBins; strips > maxStrips {
		return fmt.Errorf("%w: the accumulator would have %d cells, and the limit is %d", ledger.ErrWorkBudget, strips*stripBins, maxStrips*stripBins)
	}
	largest := 1
	for i, subset := range s.list {
		if largest = max(largest, int(subset.End-subset.Begin)); largest > maxSubsetTubes {
			o := s.origins[i]
			return fmt.Errorf("%w: station %d has over %d hits within reach of x = %.0f", ledger.ErrWorkBudget, o.station, maxSubsetTubes, o.x)
		}
	}
	// A trial passes over its subset up to eight times, where a stored row is taken to cost 16 tests.
	f.ledger.Limit = f.settings.Budget / max(largest/ledger.RowCost, 1)
	device.Resize(q, &a.Subsets, len(s.list))
	device.Resize(q, &a.Tubes, len(s.tubes))
	device.Resize(q, &a.Accumulator, len(s.list)*f.settings.SlopeBins)
	if len(s.list) > 0 {
		copy(a.Subsets, s.list)
		copy(a.Tubes, s.tubes)
		device.Upload(q, a.Subsets)
		device.Upload(q, a.Tubes)
	}
	return nil
}

// launch queues all the work of a batch. It never waits for the device.
func (f *Finder) launch() {
	q, a, l := f.queue, &f.args, &f.ledger
	l.Begin(q)
	f.ridges.Open(q, l, len(a.Subsets))
	f.maxima.Open(q, l, len(a.Subsets))
	f.trials.Open(q, l, 8*len(a.Subsets))
	a.Ridges, a.Unsorted, a.Trials = f.ridges.Rows, f.maxima.Rows, f.trials.Rows
	n := len(a.Unsorted)
	device.Resize(q, &a.Keys, n)
	device.Resize(q, &a.Order, n)
	device.Resize(q, &a.Maxima, n)
	device.Resize(q, &a.Best, n)
	device.Resize(q, &a.Picked, n)
	device.Resize(q, &a.Fits, n)
	device.Resize(q, &a.Patterns, n*maxLayers)
	device.Resize(q, &a.Outcomes, len(a.Trials))
	device.Fill(q, a.Picked, 0)

	strips, maxima, trials := device.N(len(a.Accumulator)), f.maxima.Count(), f.trials.Count()
	castVotesKernel.Run(q, strips, a)
	findMaximaKernel.Run(q, strips, a, &f.ridges.List)
	listMaximaKernel.Run(q, device.RangesOf(a.Ridges, f.ridges.Count(), l.Limit), a, &f.maxima.List)
	keyMaximaKernel.Run(q, maxima, a)
	q.Sort(a.Keys, a.Order, maxima, heightBits)
	sortMaximaKernel.Run(q, maxima, a)
	pairTubesKernel.Run(q, device.RangesOf(a.Maxima, maxima, l.Limit), a, &f.trials.List)
	fitTrialsKernel.Run(q, trials, a)
	pickTrialsKernel.Run(q, trials, a)
	finishSegmentsKernel.Run(q, maxima, a)
	l.Download(q)
}

// segment copies a fit out of the queue's buffers.
func (f *Finder) segment(fit *fit, pattern []int32) muon.Segment {
	o := f.subsets.origins[fit.Subset]
	s := muon.Segment{
		Station: o.station, Sector: o.sector, Z: float32(o.z + float64(fit.Z)), Slope: fit.Line.Slope,
		X:      float32(o.x + float64(fit.Line.Offset) + float64(float64(fit.Line.Slope)*float64(fit.Z))),
		SigmaX: float32(math.Sqrt(float64(fit.VarX))), SigmaSlope: float32(math.Sqrt(float64(fit.VarSlope))),
		Chi2: fit.Chi2, Height: fit.Height, Layers: fit.Layers, Right: fit.Right, Hits: make([]int32, 0, fit.Hits),
	}
	for layers := fit.Layers; layers != 0; layers &= layers - 1 {
		s.Hits = append(s.Hits, f.subsets.rows[pattern[bits.TrailingZeros32(layers)]])
	}
	return s
}

// distinct takes segments best first, and drops those with too few hits that no better one has. That
// removes a segment's other maxima, and its mirror images.
func distinct(all []muon.Segment, hits, minLayers int) (kept []muon.Segment) {
	worth := func(s *muon.Segment) float64 { return float64(maxChi2*len(s.Hits)) - float64(s.Chi2) }
	slices.SortStableFunc(all, func(a, b muon.Segment) int { return cmp.Compare(worth(&b), worth(&a)) })
	taken := make([]bool, hits)
	for _, s := range all {
		own := 0
		for _, row := range s.Hits {
			if !taken[row] {
				own++
			}
		}
		if own < minLayers || len(s.Hits)-own > 1 {
			continue
		}
		for _, row := range s.Hits {
			taken[row] = true
		}
		kept = append(kept, s)
	}
	slices.SortStableFunc(kept, func(a, b muon.Segment) int {
		return cmp.Or(cmp.Compare(a.Sector, b.Sector), cmp.Compare(a.Station, b.Station), cmp.Compare(b.Height, a.Height))
	})
	return kept
}
