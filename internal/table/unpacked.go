package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"
)

// unpacked gives any part of a text that can be decoded only from its start. It keeps what it decoded
// last, since goroutines that take events in turn arrive a little out of order. A reader that keeps
// going further back gets a spool.
type unpacked struct {
	mu     sync.Mutex
	text   io.Reader
	chunks [][]byte
	// The chunks hold the text from start up to end.
	start, end int64
	// longest is the longest part so far.
	longest int64
	passes  int
	spool   *spool
}

const (
	chunkBytes = 64 << 10
	// These bound the text that is kept.
	leastKeptBytes, mostKeptBytes = 1 << 20, 256 << 20
	// maxPasses leaves room for a look at some events before all are read.
	maxPasses = 3
)

// section returns the text between two offsets. stored is the file, from its start.
func (u *unpacked) section(stored io.Reader, from, to int64) (io.Reader, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if tooLong := to-from > mostKeptBytes; u.spool == nil && (u.text == nil || from < u.start || tooLong) {
		if err := u.rewind(stored, tooLong || u.passes >= maxPasses); err != nil {
			return nil, err
		}
	}
	if u.spool != nil {
		return io.NewSectionReader(u.spool, from, to-from), nil
	}
	u.longest = max(u.longest, to-from)
	kept := min(leastKeptBytes+u.longest*int64(2*runtime.GOMAXPROCS(0)), mostKeptBytes)
	for u.end < to {
		chunk := make([]byte, chunkBytes)
		n, err := io.ReadFull(u.text, chunk)
		if n < chunkBytes && u.end+int64(n) < to {
			u.text = nil
			return nil, errors.Join(errors.New("the file has changed since it was first read"), err)
		}
		u.chunks, u.end = append(u.chunks, chunk[:n]), u.end+int64(n)
		for u.start+chunkBytes <= min(from, u.end-kept) {
			u.chunks[0] = nil
			u.chunks, u.start = u.chunks[1:], u.start+chunkBytes
		}
	}
	var parts []io.Reader
	for at := from; at < to; {
		part := u.chunks[(at-u.start)/chunkBytes][at%chunkBytes:]
		part = part[:min(int64(len(part)), to-at)]
		parts, at = append(parts, bytes.NewReader(part)), at+int64(len(part))
	}
	return io.MultiReader(parts...), nil
}

func (u *unpacked) rewind(stored io.Reader, spooled bool) error {
	u.text, u.chunks, u.start, u.end = nil, nil, 0, 0
	u.passes++
	text, err := new(lines).decode(stored)
	if err != nil || !spooled {
		u.text = text
		return err
	}
	u.spool, err = newSpool(func(w *bufio.Writer) error {
		_, err := io.Copy(w, io.LimitReader(text, maxFileBytes))
		return err
	})
	return err
}
