package bitslice

import (
	"math"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

// leafTable lays out a tree's leaves for the quickest adder that holds them.
func (s *steps) leafTable(leaves []float64, double bool) (adder, unsafe.Pointer) {
	precision := treeform.Bit(double)
	if chunks := device.CeilDiv(len(leaves), 16); !double && chunks <= len(s.shuffled) {
		return s.shuffled[chunks-1], unsafe.Pointer(&shuffleTable(leaves, chunks)[0])
	}
	perChunk := 32 >> precision
	chunks := device.CeilDiv(len(leaves), perChunk)
	add := s.loaded[precision][treeform.Bit(len(leaves) > 256)]
	if chunks <= len(s.permuted[precision]) {
		add = s.permuted[precision][chunks-1]
	}
	if double {
		return add, padded[float64](leaves, chunks*perChunk)
	}
	return add, padded[float32](leaves, chunks*perChunk)
}

func padded[T float32 | float64](leaves []float64, n int) unsafe.Pointer {
	table := make([]T, n)
	for i, leaf := range leaves {
		table[i] = T(leaf)
	}
	return unsafe.Pointer(&table[0])
}

// shuffleTable holds each byte of 16 leaves together, as the bits in which they differ from the 16 before.
func shuffleTable(leaves []float64, chunks int) [][4][16]byte {
	table := make([][4][16]byte, chunks)
	for i, leaf := range leaves {
		word := math.Float32bits(float32(leaf))
		if i >= 16 {
			word ^= math.Float32bits(float32(leaves[i-16]))
		}
		for b := range 4 {
			table[i/16][b][i%16] = byte(word >> (8 * b))
		}
	}
	return table
}
