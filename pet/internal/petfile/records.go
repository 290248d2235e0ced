// Package petfile holds the layout of a PET stack, and reads and writes the PET chain's files.
// docs/companions/pet-files.md defines the formats. Times are in ps and energies in keV.
package petfile

import (
	"encoding/binary"
	"math"
)

// A stack's dies are numbered row by row, with x running fastest, as are the channels of a die and
// the crystals. A channel's number in the stack is 4 x its die + its number in the die.
const (
	Lines    = 30 // of crystals along each axis, 1 mm apart
	Crystals = Lines * Lines
	Dies     = 16
	Channels = 4 * Dies
	Columns  = 8 // of channels along each axis
	Pitch    = 4 // of the channels, in mm

	MaxStacks = 1024
	MaxCount  = 1<<12 - 1
	// MaxTime leaves room to add and subtract times.
	MaxTime = 1 << 61
	// ClusterWindow is how long after a single's earliest hit its last may come.
	ClusterWindow = 40_000
	// PeakEnergy is that of an annihilation's photon, and the electron's mass.
	PeakEnergy = 511
)

// Place gives a channel's column and row.
func Place(channel int) (column, row int) {
	return channel>>2&3*2 + channel&1, channel>>4*2 + channel>>1&1
}

// Centre is where a column or row of channels lies, on the scale on which line n of crystals is at n.
func Centre(column int) float64 { return (Lines-1)/2.0 + Pitch*(float64(column)-(Columns-1)/2.0) }

// RecordSize is the bytes that a hit or a single takes in a file.
const RecordSize = 16

// A Hit is one die's readout.
type Hit struct {
	Time int64
	// Word has four counts of 12 bits from bit 0, the die from bit 48 and the stack from bit 52.
	Word uint64
}

// NewHit packs a hit whose fields are in range.
func NewHit(time int64, stack, die int, counts [4]int) Hit {
	h := Hit{time, uint64(stack)<<52 | uint64(die)<<48}
	for i, n := range counts {
		h.Word |= uint64(n) << (12 * i)
	}
	return h
}

// Stack is the number of the hit's stack.
func (h Hit) Stack() int { return int(h.Word >> 52) }

// Die is the die's number in its stack.
func (h Hit) Die() int { return int(h.Word >> 48 & (Dies - 1)) }

// Count is the number of cells that fired in one of the die's channels.
func (h Hit) Count(channel int) int { return int(h.Word >> (12 * channel) & MaxCount) }

// Put writes the hit's record.
func (h Hit) Put(record []byte) {
	binary.LittleEndian.PutUint64(record, uint64(h.Time))
	binary.LittleEndian.PutUint64(record[8:], h.Word)
}

// GetHit reads a record.
func GetHit(record []byte) Hit {
	return Hit{int64(binary.LittleEndian.Uint64(record)), binary.LittleEndian.Uint64(record[8:])}
}

// A Single is a photon that a stack stopped or scattered.
type Single struct {
	Time   int64 // the corrected time of its earliest hit
	Energy float32
	Stack  uint16
	X, Y   uint8 // its crystal's lines, from 0 to 29
}

// Put writes the single's record.
func (s Single) Put(record []byte) {
	binary.LittleEndian.PutUint64(record, uint64(s.Time))
	binary.LittleEndian.PutUint64(record[8:], uint64(math.Float32bits(s.Energy))|uint64(s.Stack)<<32|uint64(s.X)<<48|uint64(s.Y)<<56)
}

// GetSingle reads a record.
func GetSingle(record []byte) Single {
	word := binary.LittleEndian.Uint64(record[8:])
	return Single{int64(binary.LittleEndian.Uint64(record)), math.Float32frombits(uint32(word)), uint16(word >> 32), uint8(word >> 48), uint8(word >> 56)}
}
