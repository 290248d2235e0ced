package ttree

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A number is how one value is stored.
type number struct {
	kind   columnar.Kind
	bytes  int64
	decode func([]byte) uint64
}

// These are the codes of TVirtualStreamerInfo for the basic types.
const (
	kChar, kShort, kInt, kLong, kFloat, kCounter = 1, 2, 3, 4, 5, 6
	kDouble, kDouble32                           = 8, 9
	kUChar, kUShort, kUInt, kULong               = 11, 12, 13, 14
	kLong64, kULong64, kBool, kFloat16           = 16, 17, 18, 19
	// These are added for a fixed array, and for a pointer to an array.
	kOffsetL, kOffsetP = 20, 40
)

// leafTypes has the codes of each class of leaf: signed, then unsigned.
var leafTypes = map[string][2]int64{
	"TLeafB": {kChar, kUChar}, "TLeafS": {kShort, kUShort}, "TLeafI": {kInt, kUInt},
	"TLeafL": {kLong64, kULong64}, "TLeafG": {kLong, kULong}, "TLeafO": {kBool, kBool},
	"TLeafF": {kFloat, kFloat}, "TLeafD": {kDouble, kDouble},
	"TLeafF16": {kFloat16, kFloat16}, "TLeafD32": {kDouble32, kDouble32},
}

// namedTypes has the spellings that occur in a collection's type.
var namedTypes = map[string]int64{
	"char": kChar, "signed char": kChar, "Char_t": kChar, "int8_t": kChar,
	"short": kShort, "Short_t": kShort, "int16_t": kShort,
	"int": kInt, "Int_t": kInt, "int32_t": kInt,
	"long": kLong, "Long_t": kLong, "long long": kLong64, "Long64_t": kLong64, "int64_t": kLong64,
	"unsigned char": kUChar, "UChar_t": kUChar, "uint8_t": kUChar,
	"unsigned short": kUShort, "UShort_t": kUShort, "uint16_t": kUShort,
	"unsigned int": kUInt, "unsigned": kUInt, "UInt_t": kUInt, "uint32_t": kUInt,
	"unsigned long": kULong, "ULong_t": kULong, "unsigned long long": kULong64, "ULong64_t": kULong64, "uint64_t": kULong64,
	"float": kFloat, "Float_t": kFloat, "double": kDouble, "Double_t": kDouble,
	"bool": kBool, "Bool_t": kBool, "Float16_t": kFloat16, "Double32_t": kDouble32,
}

var be = binary.BigEndian

var plainNumbers = map[int64]number{
	kChar:    {columnar.Int64, 1, func(b []byte) uint64 { return uint64(int8(b[0])) }},
	kShort:   {columnar.Int64, 2, func(b []byte) uint64 { return uint64(int16(be.Uint16(b))) }},
	kInt:     {columnar.Int64, 4, func(b []byte) uint64 { return uint64(int32(be.Uint32(b))) }},
	kCounter: {columnar.Int64, 4, func(b []byte) uint64 { return uint64(int32(be.Uint32(b))) }},
	kLong:    {columnar.Int64, 8, be.Uint64},
	kLong64:  {columnar.Int64, 8, be.Uint64},
	kBool:    {columnar.Uint64, 1, func(b []byte) uint64 { return uint64(min(b[0], 1)) }},
	kUChar:   {columnar.Uint64, 1, func(b []byte) uint64 { return uint64(b[0]) }},
	kUShort:  {columnar.Uint64, 2, func(b []byte) uint64 { return uint64(be.Uint16(b)) }},
	kUInt:    {columnar.Uint64, 4, func(b []byte) uint64 { return uint64(be.Uint32(b)) }},
	kULong:   {columnar.Uint64, 8, be.Uint64},
	kULong64: {columnar.Uint64, 8, be.Uint64},
	kFloat:   {columnar.Float32, 4, func(b []byte) uint64 { return widen(be.Uint32(b)) }},
	kDouble:  {columnar.Float64, 8, be.Uint64},
}

// numberOf returns the basic type of a code. A packed real has its range in a comment.
func numberOf(code int64, comment []byte) (number, bool) {
	if code == kFloat16 || code == kDouble32 {
		return packedReal(code, string(comment))
	}
	n, ok := plainNumbers[code]
	return n, ok
}

func widen(bits uint32) uint64 { return math.Float64bits(float64(math.Float32frombits(bits))) }

// packedReal follows TStreamerElement's reading of "[min,max,bits]". With a range, a value is one of
// 2^bits steps through it. Without, it is a float whose mantissa has that many bits.
func packedReal(code int64, comment string) (number, bool) {
	low, high, bits := rangeIn(comment)
	if low < high {
		steps := min(math.Ldexp(1, bits), math.MaxUint32)
		value := func(b []byte) float64 { return float64(be.Uint32(b))/(steps/(high-low)) + low }
		if code == kFloat16 {
			return number{columnar.Float32, 4, func(b []byte) uint64 { return math.Float64bits(float64(float32(value(b)))) }}, true
		}
		return number{columnar.Float64, 4, func(b []byte) uint64 { return math.Float64bits(value(b)) }}, true
	}
	const mostBits, defaultBits = 14, 12
	switch {
	case bits <= mostBits:
	case math.Abs(low) >= 1: // ROOT would take the empty range's start for the number of bits
		return number{}, false
	case code == kDouble32:
		return numberOf(kFloat, nil)
	default:
		bits = defaultBits
	}
	// A byte of exponent is followed by the mantissa, with the sign two bits above it.
	return number{columnar.Float32, 3, func(b []byte) uint64 {
		rest := uint32(be.Uint16(b[1:]))
		return widen(rest>>(bits+1)<<31 | uint32(b[0])<<23 | rest&(1<<(bits+1)-1)<<(23-bits))
	}}, true
}

// rangeIn takes the first brackets that have a comma. Those before are an array's dimensions.
func rangeIn(comment string) (low, high float64, bits int) {
	for _, text := range strings.Split(comment, "[")[1:] {
		text, _, closed := strings.Cut(text, "]")
		if parts := strings.Split(text+",", ","); closed && len(parts) > 2 {
			if bits, _ = strconv.Atoi(strings.TrimSpace(parts[2])); bits < 2 || bits > 32 {
				bits = 32
			}
			return limit(parts[0]), limit(parts[1]), bits
		}
	}
	return 0, 0, 32
}

// limit reads a number, or one of the multiples of pi that ROOT knows.
func limit(text string) (v float64) {
	text = strings.ReplaceAll(strings.ToLower(text), " ", "")
	switch has := func(part string) bool { return strings.Contains(text, part) }; {
	case !has("pi"):
		_, _ = fmt.Sscanf(text, "%g", &v) // as in ROOT, what is no number is 0
		return v
	case has("2pi"), has("2*pi"), has("twopi"):
		v = 2 * math.Pi
	case has("pi/2"):
		v = math.Pi / 2
	case has("pi/4"):
		v = math.Pi / 4
	default:
		v = math.Pi
	}
	if strings.Contains(text, "-") {
		return -v
	}
	return v
}
