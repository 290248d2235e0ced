package kalman

import (
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/grid"
)

type fitArgs struct {
	Detector   geometry.View
	Hits       []grid.Hit
	Layer, Row []int32 // of each hit
	Labels     []int32
	Momenta    []Momentum

	Keys   []uint32
	Order  []int32 // hits by track, then by layer; those of no track come first
	Firsts []int32 // of each track, in Order
	Tally  []int32
	Fits   []Fit
	Rows   []int32
	Stops  []stop // in Order
}

//sagitta:kernel
func keyHits(i int32, a *fitArgs) { a.Keys[i], a.Order[i] = uint32(a.Labels[i]), i }

//sagitta:kernel
func findTracks(i int32, a *fitArgs) (int32, bool) {
	return i, a.Keys[i] != 0 && (i == 0 || a.Keys[i] != a.Keys[i-1])
}

//sagitta:kernel
func listHits(i int32, a *fitArgs) {
	hit := a.Order[i]
	a.Rows[i], a.Stops[i] = a.Row[hit], stop{At: a.Hits[hit].At, Layer: a.Layer[hit]}
}

// A Fitter fits labelled hits. It holds the buffers of one queue.
type Fitter struct {
	args   fitArgs
	firsts device.List[int32]
}

// minTrackHits is the fewest hits that share a label.
const minTrackHits = 3

// Fit fits the tracks that were found.
func (f *Fitter) Fit(q device.Queue, det geometry.View, g *grid.Grid, found Found) {
	a := &f.args
	n := len(found.Labels)
	a.Detector, a.Hits, a.Layer, a.Row, a.Labels = det, g.All, g.Layer, g.Row, found.Labels
	a.Momenta = found.Momenta
	f.firsts.Reset(q, n/minTrackHits+1)
	a.Firsts, a.Tally = f.firsts.Rows, f.firsts.Tally
	device.Resize(q, &a.Keys, n)
	device.Resize(q, &a.Order, n)
	device.Resize(q, &a.Rows, n)
	device.Resize(q, &a.Stops, n)
	device.Resize(q, &a.Fits, len(a.Firsts))

	keyHitsKernel.Run(q, device.N(n), a)
	q.Sort(a.Keys, a.Order, device.N(n), bits.Len(uint(found.End)))
	findTracksKernel.Run(q, device.N(n), a, &f.firsts)
	listHitsKernel.Run(q, device.N(n), a)
	fitTracksKernel.Run(q, f.firsts.Count(), a)
	device.Download(q, a.Tally)
}

// Download fetches the tracks, once the queue has been waited for. They are valid after one more wait.
// A track's hits are the input rows from its [Fit.First] up to the next track's, innermost first.
func (f *Fitter) Download(q device.Queue) (fits []Fit, rows []int32) {
	fits = f.args.Fits[:f.args.Tally[device.TallyRows]]
	device.Download(q, fits)
	device.Download(q, f.args.Rows)
	return fits, f.args.Rows
}
