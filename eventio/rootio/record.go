package rootio

import (
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/pierrec/xxHash/xxHash64"
	"github.com/ulikunitz/xz"

	"github.com/sagitta-hep/sagitta/internal/columnar"
	"github.com/sagitta-hep/sagitta/internal/inflate"
)

// records reads the pieces of which a ROOT file is made. groot would allocate any size that a file
// names and skips checksums, so what it is to parse is checked here first.
type records struct {
	r    io.ReaderAt
	size int64
}

var errDamaged = errors.New("the file is damaged")

func (f records) block(at, n int64) ([]byte, error) { return columnar.ReadBlock(f.r, f.size, at, n) }

func int32At(b []byte, at int) int64 { return int64(int32(binary.BigEndian.Uint32(b[at:]))) }

// offsetAt reads a position in the file, which has 64 bits in a large file.
func offsetAt(b []byte, at int, large bool) int64 {
	if large {
		return int64(binary.BigEndian.Uint64(b[at:]))
	}
	return int32At(b, at)
}

func (f records) checkHeader() error {
	h, err := f.block(0, 64)
	if err != nil {
		return err
	}
	large, width := int32At(h, 4) >= 1_000_000, 4
	if large {
		width = 8
	}
	if end := offsetAt(h, 12, large); end > f.size {
		return fmt.Errorf("the file is cut short: it has %d of its %d bytes", f.size, end)
	}
	// The list of free space and the descriptions of classes each have a position, then a size.
	for _, at := range []int{12 + width, 29 + 2*width} {
		if seek := offsetAt(h, at, large); seek > 0 {
			if _, err := f.block(seek, int32At(h, at+width)); err != nil {
				return err
			}
			if err := f.checkMetadata(seek); err != nil {
				return err
			}
		}
	}
	begin, nameBytes := int32At(h, 8), int32At(h, 20+2*width)
	if _, err := f.block(begin, nameBytes); err != nil {
		return err
	}
	return f.checkFolder(begin + nameBytes)
}

func (f records) checkFolder(at int64) error {
	h, err := f.block(at, 42)
	if err != nil {
		return err
	}
	seek := offsetAt(h, 26, false)
	if binary.BigEndian.Uint16(h) > 1000 {
		seek = offsetAt(h, 34, true)
	}
	if seek <= 0 {
		return errors.New("the file has no list of its contents: its writer did not close it")
	}
	keys, err := f.block(seek, int32At(h, 10))
	if err != nil {
		return err
	}
	const leastKeyBytes = 29
	size, count := int32At(keys, 6), int32At(keys, int(binary.BigEndian.Uint16(keys[14:])))
	if size > f.size || count*leastKeyBytes > f.size {
		return fmt.Errorf("%w in its list of contents", errDamaged)
	}
	return nil
}

// A record is a key and what follows it, unpacked. Positions within a record count from its key.
type record struct {
	bytes    []byte
	keyBytes int
}

func (f records) read(at int64) (record, error) {
	h, err := f.block(at, 16)
	if err != nil {
		return record{}, err
	}
	stored, err := f.block(at, int32At(h, 0))
	if err != nil {
		return record{}, err
	}
	r := record{stored, int(binary.BigEndian.Uint16(h[14:]))}
	size := int64(r.keyBytes) + int32At(h, 6)
	if size <= int64(len(stored)) {
		return r, nil
	}
	if r.bytes, err = columnar.NewBlock(size); err != nil {
		return record{}, err
	}
	copy(r.bytes, stored[:r.keyBytes])
	if err := unpack(r.bytes[r.keyBytes:], stored[r.keyBytes:]); err != nil {
		return record{}, fmt.Errorf("%w at offset %d: %w", errDamaged, at, err)
	}
	return r, nil
}

// unpack fills dst from blocks, each of which starts with its method and its two sizes.
func unpack(dst, src []byte) error {
	const headerBytes, checksumBytes = 9, 8
	uint24 := func(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }
	for len(dst) > 0 {
		if len(src) < headerBytes || uint24(src[3:]) > len(src)-headerBytes || uint24(src[6:]) > len(dst) {
			return inflate.ErrSize
		}
		in, out := src[headerBytes:][:uint24(src[3:])], dst[:uint24(src[6:])]
		var err error
		switch method := string(src[:2]); method {
		case "ZL":
			err = inflate.Stream(out, in, zlib.NewReader)
		case "XZ":
			err = inflate.Stream(out, in, xz.NewReader)
		case "ZS":
			err = inflate.Zstd(out, in)
		case "L4":
			if len(in) < checksumBytes || binary.BigEndian.Uint64(in) != xxHash64.Checksum(in[checksumBytes:], 0) {
				return errors.New("lz4: invalid checksum")
			}
			err = inflate.LZ4(out, in[checksumBytes:])
		default:
			err = fmt.Errorf("unknown compression %q", method)
		}
		if err != nil {
			return err
		}
		dst, src = dst[len(out):], src[headerBytes+len(in):]
	}
	return nil
}
