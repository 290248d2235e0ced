package rntuple

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

const checksumBytes = 8

var le = binary.LittleEndian

// A locator is a range of the file.
type locator struct{ at, stored int64 }

// A link leads to an envelope, which has size bytes when it is unpacked.
type link struct {
	locator
	size int64
}

// storage reads envelopes and pages.
type storage struct {
	file *rootfile.File
	// maxKey is the size above which a payload is spread over several keys, or 0.
	maxKey int64
}

// readAnchor returns the links to the header and the footer. Unlike all else, it is big-endian.
func (s *storage) readAnchor(key rootfile.Key) (header, footer link, err error) {
	if key.Class != "ROOT::RNTuple" {
		return header, footer, errors.New("it has the experimental format from before ROOT 6.34, which is not read")
	}
	_, c, err := s.file.Record(key.At, key.Stored)
	if err != nil {
		return header, footer, err
	}
	const sizeMark, versionBytes = 0x4000_0000, 2
	size := int64(c.Uint(4) &^ sizeMark)
	c.Take(versionBytes)
	fields := c.Part(size - versionBytes)
	all := fields
	if epoch := fields.Uint(2); xxh3.Hash(all.Take(all.Left())) != c.Uint(checksumBytes) {
		c.Fail(rootfile.Damaged("its anchor has the wrong checksum"))
	} else if epoch != 1 {
		c.Fail(fmt.Errorf("its format has the epoch %d, and only 1 is read", epoch))
	}
	fields.Take(3 * 2) // the rest of the version, which is for reporting only
	header = link{locator{fields.Int(8), fields.Int(8)}, fields.Int(8)}
	footer = link{locator{fields.Int(8), fields.Int(8)}, fields.Int(8)}
	s.maxKey = fields.Int(8)
	return header, footer, c.Err()
}

// read joins a payload from its keys. The first of several ends with the offsets of the others.
func (s *storage) read(l locator) ([]byte, error) {
	if s.maxKey <= 0 || l.stored <= s.maxKey || l.stored > columnar.MaxBlockBytes {
		return s.file.Block(l.at, l.stored)
	}
	others := (l.stored - 1) / s.maxKey
	if l.stored+8*others > (others+1)*s.maxKey {
		others++
	}
	if 8*others > s.maxKey {
		return nil, rootfile.Damaged("%d bytes cannot be spread over keys of %d", l.stored, s.maxKey)
	}
	first, err := s.file.Block(l.at, s.maxKey)
	if err != nil {
		return nil, err
	}
	split := s.maxKey - 8*others
	payload := first[:split:split]
	for offsets := first[split:]; len(offsets) > 0; offsets = offsets[8:] {
		part, err := s.file.Block(int64(le.Uint64(offsets)), min(s.maxKey, l.stored-int64(len(payload))))
		if err != nil {
			return nil, err
		}
		payload = append(payload, part...)
	}
	return payload, nil
}

// unpack takes a payload of the expected size for one that is not compressed.
func unpack(payload []byte, size, at int64) ([]byte, error) {
	if int64(len(payload)) == size {
		return payload, nil
	}
	return rootfile.Unpack(nil, payload, size, at)
}

// verify checks the checksum with which a block ends, and cuts it off.
func verify(block []byte) (body []byte, checksum uint64, ok bool) {
	if len(block) < checksumBytes {
		return nil, 0, false
	}
	body = block[:len(block)-checksumBytes]
	checksum = le.Uint64(block[len(body):])
	return body, checksum, xxh3.Hash(body) == checksum
}

// The types of envelope.
const (
	headerEnvelope = iota + 1
	footerEnvelope
	pageListEnvelope
)

var envelopeNames = [...]string{headerEnvelope: "header", footerEnvelope: "footer", pageListEnvelope: "page list"}

func (s *storage) envelope(l link, kind uint64) (f frame, checksum uint64, err error) {
	block, err := s.read(l.locator)
	if err == nil {
		block, err = unpack(block, l.size, l.at)
	}
	if err != nil {
		return f, 0, err
	}
	body, checksum, ok := verify(block)
	f.Cursor = rootfile.NewCursor(body, le)
	if !ok || f.Uint(8) != uint64(l.size)<<16|kind {
		return f, 0, rootfile.Damaged("its %s at offset %d has the wrong checksum or size", envelopeNames[kind], l.at)
	}
	return f, checksum, nil
}

// A frame is a record or a list. It starts with its size, so later versions can add to its end.
type frame struct{ rootfile.Cursor }

const frameHeader = 8

func (f *frame) record() frame { return frame{f.Part(f.Int(8) - frameHeader)} }

// list enters a list, which has a negative size, of n items that have at least so many bytes each.
func (f *frame) list(least int64) (items frame, n int) {
	items = frame{f.Part(-f.Int(8) - frameHeader)}
	n = items.Count(int64(items.Uint(4)), least)
	return items, n
}

// records visits a list of records.
func (f *frame) records(visit func(frame)) {
	items, n := f.list(frameHeader)
	for i := 0; i < n && f.Err() == nil; i++ {
		visit(items.record())
	}
}

func (f *frame) text() []byte { return f.Take(int64(f.Uint(4))) }

func (f *frame) locator() (l locator) {
	if l.stored = f.Int(4); l.stored >= 0 {
		l.at = f.Int(8)
		return l
	}
	// Negated, the size has the locator's type in its highest byte and its own size in the lowest two.
	const large = 1
	if -l.stored>>24 != large {
		f.Fail(errors.New("its pages are not in this file, but in an object store"))
	}
	return locator{stored: f.Int(8), at: f.Int(8)}
}

// features refuses what a later format has added that changes the meaning of the rest.
func (f *frame) features() {
	if flags := f.Uint(8); flags != 0 {
		f.Fail(fmt.Errorf("it uses features of a later format than 1.0 (flags %#x), which are not read", flags))
	}
}
