package cdf

import (
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/kernel"
)

// A packet is a road, or the end of an event.
type packet struct {
	Combinations float32 // exact up to 1<<24
	Fits         int32   // for each combination
	Parity       uint32
	Stray        int32 // the place of its first word that makes no sense, or -1
}

type unpackArgs struct {
	Words   []uint32
	Barrels uint32
	Ends    []int32 // the place of each packet's last word
	Packets []packet
}

//sagitta:kernel
func findPackets(i int32, a *unpackArgs) (int32, bool) { return i, a.Words[i]&endPacket != 0 }

// eachHit visits the hits among words[begin:end]. A drift-chamber track is visited at its first word.
// It returns end, or end+1 if the last of them lacks its second.
func eachHit(a *unpackArgs, begin, end int32, visit func(place, layer int32, word uint32)) int32 {
	place := begin
	for place < end {
		word := a.Words[place]
		layer := kernel.Min(layerOf(word), driftLayer)
		visit(place, layer, word)
		place += kernel.Select(layer == driftLayer, int32(2), 1)
	}
	return place
}

func one(yes bool) int32 { return kernel.Select(yes, int32(1), 0) }

//sagitta:kernel
func countCombinations(i int32, a *unpackArgs) {
	begin, end := int32(0), a.Ends[i]
	if i > 0 {
		begin = a.Ends[i-1] + 1
	}
	p := packet{Stray: -1}
	var hits [siliconLayers + 1]int32
	stop := eachHit(a, begin, end, func(place, layer int32, word uint32) {
		known := layerOf(word) != 6
		p.Parity ^= word
		if layer == driftLayer {
			second := a.Words[place+1]
			p.Parity ^= second
			known = known && second&endEvent == 0
		} else {
			known = a.Barrels>>uint32(barrelOf(word))&1 != 0
		}
		if p.Stray < 0 && (!known || word&endEvent != 0) {
			p.Stray = place
		}
		for k := range siliconLayers + 1 {
			hits[k] += one(layer == int32(k))
		}
	})
	if p.Stray < 0 && stop > end {
		p.Stray = end - 1
	}
	if last := a.Words[end]; last&endEvent == 0 && stop == end {
		p.Parity ^= last
	} else if last&endEvent != 0 && stop > end {
		p.Parity ^= last // it was taken for a track's second word
	}
	var layers int32
	p.Combinations = float32(hits[driftLayer])
	for k := range siliconLayers {
		layers += one(hits[k] > 0)
		p.Combinations *= float32(kernel.Max(hits[k], 1))
	}
	if layers < siliconLayers-1 {
		p.Combinations = 0
	}
	p.Fits, p.Parity = kernel.Select(layers == siliconLayers, int32(siliconLayers), 1), parityOf(p.Parity)
	a.Packets[i] = p
}

// A road is a sound packet, whose range is its combinations.
type road struct {
	device.Range
	First, Last int32 // places of its words
	FirstFit    int32
	Event       int32
}

// A combination has a hit of each layer that has any, and a drift-chamber track.
type combination struct {
	Road, FirstFit int32
	Absent         int32 // the layer without a hit, or -1
	Hits           [siliconLayers + 1]uint32
	Drift          uint32 // the second word of the last of those
}

type combineArgs struct {
	Stream unpackArgs
	Roads  []road
}

// combine reads j as a number with a digit for each layer.
//
//sagitta:kernel
func combine(i, j int32, a *combineArgs) (combination, bool) {
	r := a.Roads[i]
	var hits, skip [siliconLayers + 1]int32
	eachHit(&a.Stream, r.First, r.Last, func(_, layer int32, _ uint32) {
		for k := range siliconLayers + 1 {
			hits[k] += one(layer == int32(k))
		}
	})
	c, rest := combination{Road: i, Absent: -1}, j
	for k := range siliconLayers + 1 {
		c.Absent = kernel.Select(hits[k] == 0, int32(k), c.Absent)
		base := kernel.Max(hits[k], 1)
		higher := rest / base
		skip[k], rest = rest-higher*base, higher
	}
	var drift int32
	eachHit(&a.Stream, r.First, r.Last, func(place, layer int32, word uint32) {
		drift = kernel.Select(layer == driftLayer && skip[driftLayer] == 0, place, drift)
		for k := range siliconLayers + 1 {
			c.Hits[k] = kernel.Select(layer == int32(k) && skip[k] == 0, word, c.Hits[k])
			skip[k] -= one(layer == int32(k))
		}
	})
	c.Drift, c.FirstFit = a.Stream.Words[drift+1], r.FirstFit+j*c.fits()
	return c, true
}

// fits is 5 for a combination of five hits, as each is left out in turn.
func (c *combination) fits() int32 { return kernel.Select(c.Absent < 0, int32(siliconLayers), 1) }

// leftOut is the layer that the combination's nth fit does without.
func (c *combination) leftOut(n int32) int32 { return kernel.Select(c.Absent < 0, n, c.Absent) }

// set is the constants of the fit without a layer: those of its innermost hit's half-barrel.
func (c *combination) set(out int32) int32 {
	return barrelOf(kernel.Select(out == 0, c.Hits[1], c.Hits[0]))*siliconLayers + out
}
