package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// This file spells numbers as strconv does, in a third of its time for those that results hold.

const zeroDigits = 0x3030303030303030 // eight times '0'

// eightDigits returns the digits of v < 1e8 as bytes from 0 to 9, the first digit lowest. It splits
// v in two, four and eight, dividing all parts by one multiplication.
func eightDigits(v uint32) uint64 {
	fours := uint64(v/1e4) | uint64(v%1e4)<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f
	return high | (twos-10*high)<<8
}

// appendBytes appends the lowest n bytes of word.
func appendBytes(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

func appendUint(dst []byte, v uint64) []byte {
	if v >= 1e8 {
		return strconv.AppendUint(dst, v, 10)
	}
	digits := eightDigits(uint32(v))
	zeros := bits.TrailingZeros64(digits|1<<56) &^ 7
	return appendBytes(dst, (digits|zeroDigits)>>(zeros&63), 8-zeros/8)
}

// A scale is the power of ten that makes the gap between neighbouring float32s at least 1 and
// below 10.
type scale struct {
	gap   float64
	power int
}

// scales are indexed by a float32's exponent bits.
var scales = func() (all [256]scale) {
	for i := range all {
		const bias = 127 + 23
		power := -int(math.Floor(float64(i-bias) * (math.Ln2 / math.Ln10)))
		all[i] = scale{math.Ldexp(math.Pow10(power), i-bias), power}
	}
	return all
}()

// shortest finds the fewest digits d such that d / 10^power reads back as abs v, and of those the
// nearest. It gives up on zero and other powers of two, whose gaps differ on their two sides, on
// what is not a normal number, and where its own rounding could decide.
func shortest(v float32) (d uint32, power int, ok bool) {
	encoding := math.Float32bits(v)
	exponent, fraction := uint8(encoding>>23), encoding&(1<<23-1)
	s := &scales[exponent]
	// In fixed point, x is below 2^60 and good to a few hundred of its last places.
	const one, doubt = 1 << 32, 1 << 12
	x := uint64(int64(float64(fraction|1<<23) * s.gap * one))
	half := uint64(int64(s.gap * (one / 2)))
	low, high, rounded := x-half, x+half, x+one/2
	doubtful := min(uint32(low+doubt), uint32(high+doubt), uint32(rounded+doubt)) < 2*doubt
	if doubtful || fraction == 0 || exponent == 0 || exponent == 255 {
		return 0, 0, false
	}
	// The interval holds a whole number, and at most one multiple of ten.
	d = uint32(rounded >> 32)
	if ten := uint32(high>>32) / 10 * 10; ten > uint32(low>>32) {
		d = ten
	}
	return d, s.power, true
}

// appendFloat32 is strconv.AppendFloat(dst, v, 'g', -1, 32).
func appendFloat32(dst []byte, v float32) []byte {
	d, power, ok := shortest(v)
	if d >= 1e8 && d%10 == 0 {
		d, power = d/10, power-1
	}
	if !ok || d >= 1e8 {
		return strconv.AppendFloat(dst, float64(v), 'g', -1, 32)
	}
	digits := eightDigits(d)
	leading := bits.TrailingZeros64(digits) / 8
	n := 8 - leading - bits.LeadingZeros64(digits)/8
	text := digits>>(8*leading&63) | zeroDigits
	exponent := 7 - leading - power

	dst = appendBytes(dst, '-', int(math.Float32bits(v)>>31))
	switch {
	case exponent < -4 || exponent >= 6:
		sign := byte('+')
		if exponent < 0 {
			sign, exponent = '-', -exponent
		}
		return append(appendPointed(dst, text, n, 1), 'e', sign, '0'+byte(exponent/10), '0'+byte(exponent%10))
	case exponent < 0:
		const zeroPoint = zeroDigits&^0xff00 | '.'<<8
		return appendBytes(appendBytes(dst, zeroPoint, 1-exponent), text, n)
	}
	return appendPointed(dst, text, n, exponent+1)
}

// appendPointed appends so many whole digits of text, and then a point and the rest of its first n.
func appendPointed(dst []byte, text uint64, n, whole int) []byte {
	dst = appendBytes(dst, text, whole)
	if n <= whole {
		return dst
	}
	return appendBytes(dst, text>>(8*whole&63)<<8|'.', n-whole+1)
}
