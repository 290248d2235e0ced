package parquetio

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

var errShort = fmt.Errorf("%w: a page does not hold what its header says", errDamaged)

// values appends a page's values from low up to high, of those that are not null. They are decoded
// only then, since a page of a megabyte can hold millions.
type values func(dst []uint64, low, high int) ([]uint64, error)

// valuesOf prepares to read the n values of a page.
func (c *column) valuesOf(src []byte, encoding format.Encoding, n int) (values, error) {
	switch {
	case n < 0:
		return nil, errShort
	case n == 0:
		return c.plain(nil, 0, false), nil
	}
	if c.bytes == 0 {
		return booleans(src, encoding, n)
	}
	switch encoding {
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // older writers use the first
		if len(src) == 0 {
			return nil, errShort
		}
		return lookUp(c.dictionary, src[1:], int(src[0])), nil
	case format.DeltaBinaryPacked:
		return c.deltas(src, n)
	case format.Plain, format.ByteStreamSplit:
		if len(src) < n*c.bytes {
			return nil, errShort
		}
		return c.plain(src, n, encoding == format.ByteStreamSplit), nil
	}
	return nil, fmt.Errorf("the encoding %v is not read; rewrite the file with pyarrow", encoding)
}

// widen gives a stored value the form in which its kind travels.
func (c *column) widen(v uint64) uint64 {
	switch {
	case c.kind == columnar.Int32:
		return uint64(int32(v))
	case c.bytes == 2:
		return math.Float64bits(columnar.Half(uint16(v)))
	case c.kind == columnar.Float32:
		return math.Float64bits(float64(math.Float32frombits(uint32(v))))
	case c.bytes == 4:
		return uint64(uint32(v))
	}
	return v
}

// booleans reads bits, the lowest of a byte first, or runs of them that follow their length.
func booleans(src []byte, encoding format.Encoding, n int) (values, error) {
	switch {
	case encoding == format.RLE && len(src) >= 4:
		return lookUp([]uint64{0, 1}, src[4:], 1), nil
	case encoding != format.Plain || 8*len(src) < n:
		return nil, errShort
	}
	return func(dst []uint64, low, high int) ([]uint64, error) {
		for i := low; i < high; i++ {
			dst = append(dst, uint64(src[i/8]>>(i%8)&1))
		}
		return dst, nil
	}, nil
}

// plain reads little-endian values, or if they are split, all their first bytes, then all their
// second bytes, and so on.
func (c *column) plain(src []byte, n int, split bool) values {
	return func(dst []uint64, low, high int) ([]uint64, error) {
		dst = slices.Grow(dst, high-low)
		for i := low; i < high; i++ {
			var v uint64
			switch {
			case split:
				for b := range c.bytes {
					v |= uint64(src[b*n+i]) << (8 * b)
				}
			case c.bytes == 2:
				v = uint64(binary.LittleEndian.Uint16(src[2*i:]))
			case c.bytes == 4:
				v = uint64(binary.LittleEndian.Uint32(src[4*i:]))
			default:
				v = binary.LittleEndian.Uint64(src[8*i:])
			}
			dst = append(dst, c.widen(v))
		}
		return dst, nil
	}
}

// lookUp reads values from a dictionary.
func lookUp(dictionary []uint64, src []byte, width int) values {
	indexes, at := runs{src: src, width: width}, 0
	return func(dst []uint64, low, high int) ([]uint64, error) {
		if low < at {
			indexes, at = runs{src: src, width: width}, 0
		}
		for dst = slices.Grow(dst, high-low); at < high; at++ {
			index, ok := indexes.next()
			if !ok || int64(index) >= int64(len(dictionary)) {
				return dst, errShort
			}
			if at >= low {
				dst = append(dst, dictionary[index])
			}
		}
		return dst, nil
	}
}

func (c *column) deltas(src []byte, n int) (values, error) {
	// The library allocates by the header's third number.
	var count uint64
	for rest, i := src, 0; i < 3; i++ {
		var size int
		if count, size = binary.Uvarint(rest); size <= 0 {
			return nil, errShort
		}
		rest = rest[size:]
	}
	if count != uint64(n) {
		return nil, errShort
	}
	// Sums of 32-bit deltas have the right low bits in 64.
	all, err := new(delta.BinaryPackedEncoding).DecodeInt64(nil, src)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return func(dst []uint64, low, high int) ([]uint64, error) {
		for _, v := range all[low:high] {
			dst = append(dst, c.widen(uint64(v)))
		}
		return dst, nil
	}, nil
}

// runs reads numbers of width bits from Parquet's mix of repeated and bit-packed runs. Of width 0,
// it reads zeros without end.
type runs struct {
	src    []byte
	width  int
	left   uint64 // in this run
	packed bool
	window uint64 // its low held bits are the next to be read
	held   int
}

func (r *runs) next() (uint32, bool) {
	if r.width == 0 || r.width > 32 {
		return 0, r.width == 0
	}
	for r.left == 0 {
		header, size := binary.Uvarint(r.src)
		if size <= 0 {
			return 0, false
		}
		*r = runs{src: r.src[size:], width: r.width, left: header >> 1, packed: header&1 == 1}
		if r.packed {
			r.left *= 8
		}
	}
	for ; r.held < r.width; r.held += 8 {
		if len(r.src) == 0 {
			return 0, false
		}
		r.window, r.src = r.window|uint64(r.src[0])<<r.held, r.src[1:]
	}
	v := uint32(r.window & (1<<r.width - 1))
	if r.left--; r.packed {
		r.window, r.held = r.window>>r.width, r.held-r.width
	}
	return v, true
}
