// Package cdf fits the roads of CDF's Silicon Vertex Trigger: it unpacks hit-buffer streams, forms
// every combination of each road's hits, and fits them with the experiment's linear constants.
package cdf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The fields of a 23-bit word.
const (
	wordBits  = 23
	endEvent  = 1 << 22
	endPacket = 1 << 21
	dataMask  = endPacket - 1

	layerShift, barrelShift = 18, 15
	coordinateMask          = 1<<14 - 1

	tagMask, parityShift = 0xff, 8
)

const (
	siliconLayers = 5
	driftLayer    = 5 // the drift chamber's tracks count as one more layer
	halfBarrels   = 6
	wedges        = 12
	phiPerWedge   = 192 // in the drift chamber's bins
)

// MaxWords is the most words in a stream.
const MaxWords = 1 << 25

func layerOf(word uint32) int32  { return int32(word >> layerShift & 7) }
func barrelOf(word uint32) int32 { return int32(word >> barrelShift & 7) }

// driftPhi and driftCurvature read the second word of a drift-chamber track.
func driftPhi(word uint32) int32 { return int32(word & 0xfff) }

func driftCurvature(word uint32) int32 {
	size := int32(word >> 12 & 0x3f)
	if word>>18&1 != 0 {
		return -size
	}
	return size
}

// parityOf is the XOR of a word's bits.
func parityOf(word uint32) uint32 {
	for shift := 16; shift > 0; shift /= 2 {
		word ^= word >> uint32(shift)
	}
	return word & 1
}

// ending is the word that ends an event of the given words. flags has its tag and error flags.
func ending(flags uint32, words ...uint32) uint32 {
	var all uint32
	for _, word := range words {
		all ^= word
	}
	return endEvent | endPacket | flags&^(1<<parityShift) | parityOf(all)<<parityShift
}

// ReadStream reads a file of one hexadecimal word a line.
func ReadStream(path string) (words []uint32, err error) {
	err = eachLine(path, func(line []byte) error {
		digits := bytes.TrimPrefix(bytes.TrimPrefix(line, []byte("0x")), []byte("0X"))
		word, err := strconv.ParseUint(string(digits), 16, wordBits)
		if err != nil {
			return fmt.Errorf("word %d is %.24q, and must be one hexadecimal number of at most %d bits", len(words)+1, line, wordBits)
		}
		if len(words) == MaxWords {
			return fmt.Errorf("a stream may have %d words; split it after the end of an event", MaxWords)
		}
		words = append(words, uint32(word))
		return nil
	})
	return words, err
}

// eachLine visits the lines that are not blank, without the space around them.
func eachLine(path string, visit func(line []byte) error) (err error) {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	lines, number := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop))), 1
	for ; lines.Scan(); number++ {
		if line := bytes.TrimSpace(lines.Bytes()); bytes.ContainsRune(line, '\r') {
			return fmt.Errorf("%s: line %d has a carriage return inside it; lines must end in LF or CR LF", path, number)
		} else if len(line) > 0 {
			if err := visit(line); err != nil {
				return fmt.Errorf("%s: line %d: %w", path, number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s: line %d is longer than %d bytes", path, number, bufio.MaxScanTokenSize)
	}
	return lines.Err()
}
