package host

import (
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

const (
	// A chunk ends with the range that takes it to chunkPairs, which keeps it in the L1 cache.
	chunkPairs = 768
	// Only a range longer than longRange is split between chunks.
	longRange = 256
	// flattenStep is the number of pairs that the assembly stores at a time.
	flattenStep = 32
	maxPairs    = chunkPairs + longRange
)

// A flattener turns ranges into columns of (item, candidate) pairs, so that a kernel's lanes are
// full however short the ranges are.
type flattener struct {
	items, candidates [maxPairs + max(flattenStep, device.ChunkPad)]int32

	rows      unsafe.Pointer
	stride    int
	item, end int // the items still to do
	taken     int // candidates of the current item that earlier chunks had
	pairs     int
}

func rangeAt(rows unsafe.Pointer, stride, i int) device.Range {
	return *(*device.Range)(unsafe.Add(rows, i*stride))
}

func length(r device.Range) int64 { return max(int64(r.End)-int64(r.Begin), 0) }

// next replaces the pairs with the next chunk's, and reports whether there are any.
func (f *flattener) next(level device.Level) bool {
	f.pairs = 0
	for {
		flattenAt(level, f)
		if f.item == f.end || f.pairs >= chunkPairs {
			return f.pairs > 0
		}
		r := rangeAt(f.rows, f.stride, f.item)
		r.Begin += int32(f.taken)
		n := int(min(length(r), int64(maxPairs-f.pairs)))
		f.add(r.Begin, n)
		if f.taken += n; int64(n) == length(r) {
			f.item++
			f.taken = 0
		}
	}
}

// flatten adds whole ranges until the items end, the chunk is full or a long range is next.
func (f *flattener) flatten() {
	for ; f.item < f.end && f.pairs < chunkPairs; f.item++ {
		r := rangeAt(f.rows, f.stride, f.item)
		n := length(r)
		if n > longRange {
			return
		}
		f.add(r.Begin, int(n))
	}
}

// add appends n candidates of the current item.
func (f *flattener) add(first int32, n int) {
	items := f.items[f.pairs:][:n]
	candidates := f.candidates[f.pairs:][:n]
	item := int32(f.item)
	for k := range items {
		items[k] = item
		candidates[k] = first + int32(k)
	}
	f.pairs += n
}
