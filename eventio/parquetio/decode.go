package parquetio

import (
	"encoding/binary"
	"fmt"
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
	case c.width == 1 && encoding == format.RLE && len(src) >= 4:
		return lookUp([]uint64{0, 1}, src[4:], 1), nil // the runs follow their length
	case c.width == 1 && encoding != format.Plain:
		return nil, errShort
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
		if 8*int64(len(src)) < int64(n)*c.width {
			return nil, errShort
		}
		return c.plain(src, n, encoding == format.ByteStreamSplit), nil
	}
	return nil, fmt.Errorf("the encoding %v is not read; rewrite the file with pyarrow", encoding)
}

// plain reads n values that lie one after another, or are split into their bytes.
func (c *column) plain(src []byte, n int, split bool) values {
	return func(dst []uint64, low, high int) ([]uint64, error) {
		old := len(dst)
		dst = slices.Grow(dst, high-low)[:old+high-low]
		columnar.Gather(dst[old:], src, int64(low), int64(n), c.width, split)
		c.kind.Widen(dst[old:], c.width)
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
			dst = append(dst, uint64(v)&(1<<c.width-1))
		}
		c.kind.Widen(dst[len(dst)-(high-low):], c.width)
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
