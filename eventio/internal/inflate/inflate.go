// Package inflate unpacks the compressed blocks of ROOT and Parquet files. Each function fills
// dst exactly or fails, so a block cannot claim more memory than its header announced.
package inflate

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// ErrSize is the error for a block that unpacks to another size than dst's.
var ErrSize = errors.New("the block's size is not the one in its header")

// Stream unpacks with a reader such as gzip's, and reads on to the end, where the checksum is.
func Stream[R io.Reader](dst, src []byte, open func(io.Reader) (R, error)) error {
	r, err := open(bytes.NewReader(src))
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	if more > 0 {
		return ErrSize
	}
	return err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// Zstd unpacks Zstandard frames.
func Zstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	if err == nil && copy(dst, out) != max(len(dst), len(out)) {
		return ErrSize
	}
	return err
}

// LZ4 unpacks one LZ4 block, which has no frame.
func LZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return ErrSize
	}
	return err
}
