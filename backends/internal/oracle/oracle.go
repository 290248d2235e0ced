// Package oracle runs count, prefix sum and store on tests whose outcomes are given as bits.
package oracle

import (
	"errors"
	"math"
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// A Pair is an item and one of its candidates.
type Pair struct{ Item, Candidate int32 }

type item struct {
	Candidates device.Range
	Passed     uint32
}

type compactArgs struct{ Items []item }

//sagitta:kernel
func storePassed(i, j int32, a *compactArgs) (Pair, bool) {
	return Pair{Item: i, Candidate: j}, a.Items[i].Passed>>uint32(j)&1 != 0
}

// A Compactor keeps its buffers from call to call, and so serves one queue.
type Compactor struct {
	args  compactArgs
	pairs device.List[Pair]
}

// Compact returns a pair for each bit that is set. The result is valid until the next call.
func (c *Compactor) Compact(q device.Queue, words []uint32) ([]Pair, error) {
	device.Resize(q, &c.args.Items, len(words))
	passed := 0
	for i, word := range words {
		c.args.Items[i] = item{device.Range{End: int32(bits.Len32(word))}, word}
		passed += bits.OnesCount32(word)
	}
	device.Upload(q, c.args.Items)
	c.pairs.Reset(q, passed)
	storePassedKernel.Run(q, device.RangesOf(c.args.Items, device.N(len(words)), math.MaxInt32), &c.args, &c.pairs)
	device.Download(q, c.pairs.Rows[:passed])
	device.Download(q, c.pairs.Tally)
	if err := q.Wait(); err != nil {
		return nil, err
	}
	if c.pairs.Tally[device.TallyRefused] != 0 {
		return nil, errors.New("cannot compact 2^31 candidates or more at once")
	}
	return c.pairs.Rows[:passed], nil
}
