package rootfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/xxHash/xxHash64"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/sagitta-hep/sagitta/eventio/internal/inflate"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A chunk starts with three bytes for its method, and three for each of its sizes.
const chunkHeader = 9

func chunkSizes(chunk []byte) (packed, unpacked int) {
	uint24 := func(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }
	return chunkHeader + uint24(chunk[3:]), uint24(chunk[6:])
}

// Unpack returns prefix followed by the size bytes that the chunks, from offset at, unpack to.
func Unpack(prefix, chunks []byte, size, at int64) ([]byte, error) {
	damaged := func(cause error) ([]byte, error) {
		return nil, fmt.Errorf("%w at offset %d: %w", ErrDamaged, at, cause)
	}
	// Nothing is allocated for a size that the chunks do not confirm.
	for rest, missing := chunks, size; missing != 0; {
		if len(rest) < chunkHeader {
			return damaged(inflate.ErrSize)
		}
		packed, unpacked := chunkSizes(rest)
		if packed > len(rest) || int64(unpacked) > missing || unpacked == 0 {
			return damaged(inflate.ErrSize)
		}
		rest, missing = rest[packed:], missing-int64(unpacked)
	}
	whole, err := columnar.NewBlock(int64(len(prefix)) + size)
	if err != nil {
		return nil, err
	}
	for dst := whole[copy(whole, prefix):]; len(dst) > 0; {
		packed, unpacked := chunkSizes(chunks)
		if err := unpackChunk(dst[:unpacked], chunks[chunkHeader:packed], string(chunks[:2])); err != nil {
			return damaged(err)
		}
		dst, chunks = dst[unpacked:], chunks[packed:]
	}
	return whole, nil
}

func unpackChunk(dst, src []byte, method string) error {
	switch method {
	case "ZL":
		return inflate.Stream(dst, src, zlib.NewReader)
	case "CS":
		return inflate.Stream(dst, src, func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil })
	case "XZ":
		// The dictionary grows to the size in the stream's header. By default it has 8 MiB at least.
		return inflate.Stream(dst, src, xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader)
	case "ZS":
		return inflate.Zstd(dst, src)
	case "L4":
		const checksumBytes = 8
		if len(src) < checksumBytes || binary.BigEndian.Uint64(src) != xxHash64.Checksum(src[checksumBytes:], 0) {
			return errors.New("lz4: invalid checksum")
		}
		return inflate.LZ4(dst, src[checksumBytes:])
	}
	return fmt.Errorf("unknown compression %q", method)
}
