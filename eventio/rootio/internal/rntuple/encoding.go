package rntuple

import (
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A meaning is what a column's elements stand for.
type meaning uint8

const (
	unsigned meaning = iota + 1
	signed
	// An index is where the items of each collection end, counted from the start of the cluster.
	index
	ieee
	// truncated reals are the highest bits of a float32.
	truncated
	// quantised reals are equal steps through a range.
	quantised
)

// An encoding is a column type. One that is split has the first bytes of all elements first, and so
// on. Then signed integers are also in zigzag code, and an index has the differences within a page.
type encoding struct {
	meaning meaning
	bits    int64 // or 0, where the column says how many
	split   bool
}

var encodings = map[int64]encoding{
	0x00: {unsigned, 1, false}, 0x01: {unsigned, 8, false}, 0x02: {signed, 8, false},
	0x03: {signed, 8, false}, 0x04: {unsigned, 8, false}, 0x05: {signed, 16, false}, 0x06: {unsigned, 16, false},
	0x07: {signed, 32, false}, 0x08: {unsigned, 32, false}, 0x09: {signed, 64, false}, 0x0a: {unsigned, 64, false},
	0x0b: {ieee, 16, false}, 0x0c: {ieee, 32, false}, 0x0d: {ieee, 64, false},
	0x0e: {index, 32, false}, 0x0f: {index, 64, false},
	0x11: {signed, 16, true}, 0x12: {unsigned, 16, true}, 0x13: {signed, 32, true}, 0x14: {unsigned, 32, true},
	0x15: {signed, 64, true}, 0x16: {unsigned, 64, true},
	0x17: {ieee, 16, true}, 0x18: {ieee, 32, true}, 0x19: {ieee, 64, true},
	0x1a: {index, 32, true}, 0x1b: {index, 64, true},
	0x1c: {truncated, 0, false}, 0x1d: {quantised, 0, false},
}

// A codec decodes the pages of one column.
type codec struct {
	encoding
	*column
	width int64
	kind  columnar.Kind
}

func newCodec(c *column, owner *field) (codec, error) {
	e, ok := encodings[c.code]
	d := codec{encoding: e, column: c, width: c.bits, kind: columnar.Float32}
	switch {
	case !ok:
		return d, fmt.Errorf("its column type %#x is not read", c.code)
	case c.bits != e.bits && (e.bits > 0 || c.bits < 1 || c.bits > 32):
		return d, rootfile.Damaged("a column of type %#x has %d bits", c.code, c.bits)
	case e.meaning == unsigned, e.meaning == index:
		d.kind = columnar.Uint64
	case e.meaning == signed:
		d.kind = columnar.Int64
	case c.bits == 64, e.meaning == quantised && string(owner.typeName) != "float":
		d.kind = columnar.Float64
	}
	return d, nil
}

// decode fills dst with the elements from first on, of a page that has n. Those of a split index are
// right only if first is 0.
func (d *codec) decode(dst []uint64, page []byte, first, n int64) {
	columnar.Gather(dst, page, first, n, d.width, d.split)
	switch {
	case d.meaning == signed && d.split:
		for i, v := range dst {
			dst[i] = v>>1 ^ -(v & 1)
		}
	case d.meaning == index && d.split:
		for i := 1; i < len(dst); i++ {
			dst[i] += dst[i-1]
		}
	case d.meaning == truncated:
		for i, v := range dst {
			dst[i] = math.Float64bits(float64(math.Float32frombits(uint32(v << (32 - d.width)))))
		}
	case d.meaning == quantised:
		step := (d.high - d.low) / float64(uint64(1)<<d.width-1)
		for i, v := range dst {
			value := float64(float64(v)*step) + d.low // the conversion forbids a fused multiply-add
			if d.kind == columnar.Float32 {
				value = float64(float32(value))
			}
			dst[i] = math.Float64bits(value)
		}
	default:
		d.kind.Widen(dst, d.width)
	}
}
