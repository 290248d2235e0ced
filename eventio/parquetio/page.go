package parquetio

import (
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sagitta-hep/sagitta/eventio/internal/inflate"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// maxHeaderBytes is ample for a page of numbers, whose statistics are small.
const maxHeaderBytes = 4 << 10

// readPage reads the page at an offset, and returns the next one's. A dictionary counts as a page
// with no rows.
func (c *column) readPage(offset int64) (next int64, err error) {
	head, err := c.block(offset, min(maxHeaderBytes, c.end-offset))
	if err != nil {
		return 0, err
	}
	var h format.PageHeader
	n, err := decodeThrift(head, &h)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", errDamaged, err)
	}
	stored, err := c.block(offset+int64(n), int64(h.CompressedPageSize))
	if err != nil {
		return 0, err
	}
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(stored) {
		return 0, fmt.Errorf("%w: invalid checksum", errDamaged)
	}
	c.page = page{starts: c.page.starts[:0]}
	switch {
	case h.DictionaryPageHeader.Valid:
		err = c.readDictionary(&h.DictionaryPageHeader.V, stored, h.UncompressedPageSize)
	case h.DataPageHeader.Valid:
		err = c.readVersion1(&h.DataPageHeader.V, stored, h.UncompressedPageSize)
	case h.DataPageHeaderV2.Valid:
		err = c.readVersion2(&h.DataPageHeaderV2.V, stored, h.UncompressedPageSize)
	}
	return offset + int64(n+len(stored)), err
}

// In version 1 the levels are compressed with the values, and each kind starts with its length.
func (c *column) readVersion1(h *format.DataPageHeader, stored []byte, size int32) error {
	body, err := c.unpack(stored, size)
	if err != nil {
		return err
	}
	var levels [2][]byte
	for i, used := range []bool{c.List(), c.present > 0} {
		if !used {
			continue
		}
		if encoding := []format.Encoding{h.RepetitionLevelEncoding, h.DefinitionLevelEncoding}[i]; encoding != format.RLE {
			return fmt.Errorf("levels in the encoding %v are not read; rewrite the file with pyarrow", encoding)
		}
		if len(body) < 4 || int64(binary.LittleEndian.Uint32(body)) > int64(len(body)-4) {
			return errShort
		}
		end := 4 + int(binary.LittleEndian.Uint32(body))
		levels[i], body = body[4:end], body[end:]
	}
	return c.assemble(int(h.NumValues), levels[0], levels[1], body, h.Encoding)
}

func (c *column) readVersion2(h *format.DataPageHeaderV2, stored []byte, size int32) (err error) {
	first, second := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
	if first < 0 || second < 0 || first+second > len(stored) {
		return errShort
	}
	body := stored[first+second:]
	if len(body) > 0 && (h.IsCompressed.V || !h.IsCompressed.Valid) {
		if body, err = c.unpack(body, size-int32(first+second)); err != nil {
			return err
		}
	}
	return c.assemble(int(h.NumValues), stored[:first], stored[first:first+second], body, h.Encoding)
}

func (c *column) unpack(stored []byte, size int32) ([]byte, error) {
	if c.chunk.Codec == format.Uncompressed {
		return stored, nil
	}
	body, err := columnar.NewBlock(int64(size))
	if err != nil {
		return nil, err
	}
	switch c.chunk.Codec {
	case format.Snappy:
		if n, fault := s2.DecodedLen(stored); fault != nil || n != len(body) {
			err = inflate.ErrSize
		} else {
			body, err = s2.Decode(body, stored)
		}
	case format.Gzip:
		err = inflate.Stream(body, stored, gzip.NewReader)
	case format.Zstd:
		err = inflate.Zstd(body, stored)
	case format.Lz4Raw:
		err = inflate.LZ4(body, stored)
	default:
		return nil, fmt.Errorf("the compression %v is not read; write the file with snappy, zstd, gzip or lz4", c.chunk.Codec)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return body, nil
}

// assemble makes the page from n pairs of levels, and the values that are not null. A repetition
// level of 0 starts a row. A list that is null counts as empty.
func (c *column) assemble(n int, repetitions, definitions, body []byte, encoding format.Encoding) (err error) {
	if n < 0 || n > columnar.MaxValues {
		return columnar.ErrTooMany
	}
	p, repeated, defined := &c.page, runs{src: repetitions, width: c.lists}, runs{src: definitions, width: bits.Len32(c.present)}
	for range n {
		repetition, ok := repeated.next()
		level, alsoOK := defined.next()
		if !ok || !alsoOK || level > c.present {
			return errShort
		}
		if repetition == 0 {
			if p.rows++; c.List() {
				p.starts = append(p.starts, int32(p.slots))
			}
		}
		if level >= c.listed {
			if level < c.present {
				p.nulls = append(p.nulls, int32(p.slots))
			}
			p.slots++
		}
	}
	p.values, err = c.valuesOf(body, encoding, p.slots-len(p.nulls))
	return err
}

func (c *column) readDictionary(h *format.DictionaryPageHeader, stored []byte, size int32) error {
	body, err := c.unpack(stored, size)
	if err != nil {
		return err
	}
	if h.NumValues > columnar.MaxValues {
		return columnar.ErrTooMany
	}
	all, err := c.valuesOf(body, format.Plain, int(h.NumValues))
	if err == nil {
		c.dictionary, err = all(c.dictionary[:0], 0, int(h.NumValues))
	}
	return err
}
