package cdf

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// The limits of work.
const (
	MaxRoadCombinations = 10_000
	MaxRoadWords        = 256
	MaxCombinations     = 1 << 26
	MaxTracks           = 1 << 23

	// batchFits keeps a batch's columns in a core's cache.
	batchFits = 1 << 13
)

// A Fitter fits streams on one queue, whose buffers serve stream after stream.
type Fitter struct {
	queue     device.Queue
	constants *Constants

	ends         device.List[int32]
	combine      combineArgs
	combinations device.List[combination]
	batch        batchArgs
	passed       device.List[fitted]
}

// NewFitter puts constants on a queue.
func NewFitter(q device.Queue, c *Constants, chi2Max float32) *Fitter {
	f := &Fitter{queue: q, constants: c}
	f.combine.Stream.Barrels = c.barrels
	f.batch = batchArgs{Columns: fitColumns{Constants: device.Copy(q, c.sets[:])}, PhiOrigin: c.wedge * phiPerWedge, Chi2Max: chi2Max}
	return f
}

// Fit fits the sound roads of a stream, and lists the faults of the others.
func (f *Fitter) Fit(ctx context.Context, words []uint32) (*Result, error) {
	ends, packets, err := f.unpack(words)
	if err != nil {
		return nil, err
	}
	result := &Result{constants: f.constants}
	roads := result.survey(words, ends, packets)
	if result.Combinations > MaxCombinations {
		return nil, fmt.Errorf("the stream has %d combinations, and the limit is %d; split it", result.Combinations, MaxCombinations)
	}
	for len(roads) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		batch, passed, err := f.fitSome(roads)
		if err != nil {
			return nil, err
		}
		if len(result.Tracks)+len(passed) > MaxTracks {
			return nil, fmt.Errorf("the stream gives over %d tracks; split it, or cut harder on chi2", MaxTracks)
		}
		for _, p := range passed {
			r := &batch[p.Hits.Road]
			result.Tracks = append(result.Tracks, track{fitted: p, event: r.Event, road: words[r.Last] & dataMask})
		}
		roads = roads[len(batch):]
	}
	return result, nil
}

// unpack splits a stream into packets, and reads them side by side.
func (f *Fitter) unpack(words []uint32) (ends []int32, packets []packet, err error) {
	q, a := f.queue, &f.combine.Stream
	if len(words) == 0 {
		return nil, nil, nil
	}
	device.Resize(q, &a.Words, len(words))
	copy(a.Words, words)
	device.Upload(q, a.Words)
	f.ends.Reset(q, len(words))
	findPacketsKernel.Run(q, device.N(len(words)), a, &f.ends)
	if a.Ends, err = rowsOf(q, &f.ends); err != nil || len(a.Ends) == 0 {
		return nil, nil, err
	}
	device.Resize(q, &a.Packets, len(a.Ends))
	countCombinationsKernel.Run(q, device.N(len(a.Ends)), a)
	device.Download(q, a.Packets)
	return a.Ends, a.Packets, q.Wait()
}

// fitSome fits a batch of the first roads, and returns those and the combinations that pass the cut.
func (f *Fitter) fitSome(roads []pendingRoad) (batch []road, passed []fitted, err error) {
	q, a, columns := f.queue, &f.batch, &f.batch.Columns
	device.Resize(q, &f.combine.Roads, batchFits)
	batch = f.combine.Roads[:0]
	var combinations, fits int
	for i := 0; i < len(roads) && fits < batchFits; i++ {
		r := roads[i].road
		r.FirstFit = int32(fits)
		batch, combinations, fits = append(batch, r), combinations+int(r.End), fits+int(r.End*roads[i].fits)
	}
	device.Upload(q, batch)
	f.combinations.Reset(q, combinations)
	f.passed.Reset(q, combinations)
	a.Combinations = f.combinations.Rows
	columns.resize(q, fits)
	device.Resize(q, &a.Owner, fits)
	device.Resize(q, &a.Row, fits)

	combineKernel.Run(q, device.RangesOf(batch, device.N(len(batch)), combinations), &f.combine, &f.combinations)
	listFitsKernel.Run(q, device.N(combinations), a)
	q.Sort(columns.Set, a.Owner, device.N(fits), bits.Len(halfBarrels*siliconLayers))
	fillColumnsKernel.Run(q, device.N(fits), a)
	fitKernel.Run(q, device.N(fits), columns)
	keepBestKernel.Run(q, device.N(combinations), a, &f.passed)
	passed, err = rowsOf(q, &f.passed)
	return batch, passed, err
}

func (c *fitColumns) resize(q device.Queue, n int) {
	device.Resize(q, &c.Set, n)
	for _, column := range []*[]float32{&c.X0, &c.X1, &c.X2, &c.X3, &c.X4, &c.X5, &c.Curvature, &c.D0, &c.Phi, &c.Chi2} {
		device.Resize(q, column, n)
	}
}

// rowsOf waits for a list, and returns its rows on the host.
func rowsOf[T any](q device.Queue, list *device.List[T]) ([]T, error) {
	device.Download(q, list.Tally)
	if err := q.Wait(); err != nil {
		return nil, err
	}
	stored := list.Rows[:list.Tally[device.TallyRows]]
	device.Download(q, stored)
	return stored, q.Wait()
}
