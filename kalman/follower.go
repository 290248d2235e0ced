package kalman

import (
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/ledger"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/grid"
	"github.com/sagitta-hep/sagitta/triplets"
)

// MaxHits is the most hits of an event. A hit's index shares a word with other figures.
const MaxHits = 1 << 22

// MaxBatchHits is the most hits of a batch. Up to it, bids are equally fine, so that an event's
// tracks do not depend on the events beside it.
const MaxBatchHits = 1<<17 - 1

// Cuts say how seeds are followed, and which become tracks.
type Cuts struct {
	// Scatter multiplies the variance of scattering.
	Scatter float32
	// MaxChi2 bounds a hit's distance from its prediction.
	MaxChi2 float32
	// EndCost is the most quality that a track loses by stopping, or starting, inside the detector.
	EndCost float32
	// OverlapGain is the most quality that a layer's second hit brings. Bystanders come in pairs too.
	OverlapGain float32
	// MinQuality bounds the log of the odds that a track is real.
	MinQuality float32
	// MinLayers is the fewest layers on which a track has hits.
	MinLayers int32
	// Rounds is how often candidates bid for hits. Those still unsettled are left to later passes.
	Rounds int32
}

type followArgs struct {
	Detector geometry.View
	Grid     grid.View
	Cuts     Cuts
	Seeds    []triplets.Triplet
	Crowded  []int32

	Candidates []candidate
	Estimates  []Momentum // of each candidate
	Steps      []int32    // Stride for each candidate
	Stride     int32

	Keys       []int32    // of each candidate: its bid
	Bids       []int32    // of each hit: the highest
	Labels     []int32    // of each hit: its track, or 0
	Momenta    []Momentum // of each hit that has a track
	FirstLabel int32
	Round      int32
	Numbers    int32   // more than there can be candidates
	Ranks      float32 // of quality, that a bid has room for
}

// A Follower turns seeds into tracks. It holds the buffers of one queue.
type Follower struct{ args followArgs }

// Begin prepares for an event of n hits, whose tracks have at most the given number of hits.
func (f *Follower) Begin(q device.Queue, l *ledger.Ledger, det geometry.View, n, trackHits int) {
	a := &f.args
	a.Detector, a.Crowded, a.Stride = det, l.Crowded, int32(trackHits)
	a.FirstLabel, a.Numbers = 1, int32(n)
	a.Ranks = float32(int32(1) << (31 - bits.Len(uint(max(n, MaxBatchHits)))))
	device.Resize(q, &a.Candidates, n)
	device.Resize(q, &a.Steps, n*trackHits)
	device.Resize(q, &a.Estimates, n)
	device.Resize(q, &a.Momenta, n)
	device.Resize(q, &a.Keys, n)
	device.Resize(q, &a.Bids, n)
	device.Resize(q, &a.Labels, n)
	device.Fill(q, a.Labels, 0)
}

// Follow follows the first n seeds through the given hits, and labels those of the tracks found.
func (f *Follower) Follow(q device.Queue, cuts Cuts, hits grid.View, seeds []triplets.Triplet, n device.Count) {
	a := &f.args
	a.Cuts, a.Grid, a.Seeds = cuts, hits, seeds
	followSeedsKernel.Run(q, n, a)
	for a.Round = range cuts.Rounds {
		device.Fill(q, a.Bids, 0)
		bidKernel.Run(q, n, a)
		awardKernel.Run(q, n, a)
	}
	a.FirstLabel += a.Numbers
}

// Found is the tracks of a finder, as columns by [grid.Hit.Index].
type Found struct {
	// Labels has each hit's track, or 0. All are below End, and each has hits on at least three layers.
	Labels []int32
	End    int
	// Momenta has an estimate for the track of each labelled hit.
	Momenta []Momentum
}

// Found returns the tracks so far.
func (f *Follower) Found() Found {
	return Found{Labels: f.args.Labels, End: int(f.args.FirstLabel), Momenta: f.args.Momenta}
}
