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

var errShort = fmt.Errorf("%w: the page does not hold what its header says", errDamaged)

// decode reads n values into the room that dst has.
func (c *column) decode(dst []uint64, src []byte, encoding format.Encoding, n int) (_ []uint64, err error) {
	dst = dst[:0]
	switch {
	case n < 0 || n > columnar.MaxValues:
		return nil, columnar.ErrTooMany
	case n == 0:
		return dst, nil
	}
	switch encoding {
	case format.PlainDictionary, format.RLEDictionary:
		return c.lookUp(dst, src, n)
	case format.DeltaBinaryPacked:
		dst, err = c.decodeDeltas(dst, src, n)
	case format.Plain, format.ByteStreamSplit:
		dst, err = c.decodeBytes(dst, src, n, encoding == format.ByteStreamSplit)
	default:
		err = fmt.Errorf("the encoding %v is not read; rewrite the file with pyarrow", encoding)
	}
	for i, v := range dst {
		switch c.kind {
		case columnar.Int32:
			dst[i] = uint64(int32(v))
		case columnar.Float32:
			dst[i] = math.Float64bits(float64(math.Float32frombits(uint32(v))))
		}
	}
	return dst, err
}

func (c *column) lookUp(dst []uint64, src []byte, n int) (_ []uint64, err error) {
	if len(src) == 0 {
		return nil, errShort
	}
	if dst, err = decodeRuns(dst, src[1:], int(src[0]), n); err != nil {
		return nil, err
	}
	for i, index := range dst {
		if index >= uint64(len(c.dictionary)) {
			return nil, errShort
		}
		dst[i] = c.dictionary[index]
	}
	return dst, nil
}

// decodeBytes reads little-endian values, or if they are split, all their first bytes, then all
// their second bytes, and so on.
func (c *column) decodeBytes(dst []uint64, src []byte, n int, split bool) ([]uint64, error) {
	if len(src) < n*c.bytes {
		return nil, errShort
	}
	dst = slices.Grow(dst, n)[:n]
	for i := range dst {
		switch {
		case split:
			dst[i] = 0
			for b := range c.bytes {
				dst[i] |= uint64(src[b*n+i]) << (8 * b)
			}
		case c.bytes == 4:
			dst[i] = uint64(binary.LittleEndian.Uint32(src[4*i:]))
		default:
			dst[i] = binary.LittleEndian.Uint64(src[8*i:])
		}
	}
	return dst, nil
}

func (c *column) decodeDeltas(dst []uint64, src []byte, n int) ([]uint64, error) {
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
	values, err := new(delta.BinaryPackedEncoding).DecodeInt64(nil, src)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	for _, v := range values {
		dst = append(dst, uint64(v)<<(64-8*c.bytes)>>(64-8*c.bytes))
	}
	return dst, nil
}

// decodeRuns reads n numbers of width bits from Parquet's mix of repeated and bit-packed runs.
func decodeRuns[T uint8 | uint64](dst []T, src []byte, width, n int) ([]T, error) {
	if width > 32 {
		return nil, errShort
	}
	for len(dst) < n {
		header, size := binary.Uvarint(src)
		count, packed := int(min(header>>1, columnar.MaxValues)), header&1 == 1
		length := (width + 7) / 8
		if packed {
			// The last run may be cut after its last number.
			count = min(8*count, n-len(dst))
			length = (count*width + 7) / 8
		}
		if size <= 0 || length > len(src)-size {
			return nil, errShort
		}
		run := src[size:][:length]
		src, count = src[size+length:], min(count, n-len(dst))
		dst = slices.Grow(dst, count)
		var window uint64
		for held := 0; count > 0; count-- {
			for ; held < width; held += 8 {
				window, run = window|uint64(run[0])<<held, run[1:]
			}
			if dst = append(dst, T(window&(1<<width-1))); packed {
				window, held = window>>width, held-width
			}
		}
	}
	return dst, nil
}
