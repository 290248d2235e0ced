package petfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// A Kind says what a binary file's records are. It is the file's first 12 bytes.
type Kind string

// The kinds of file.
const (
	Hits         Kind = "SAGITTA-HITS"
	Singles      Kind = "SAGITTA-SNGL"
	Coincidences Kind = "SAGITTA-PAIR"
)

var nouns = map[Kind]string{Hits: "hits", Singles: "singles", Coincidences: "coincidences"}

const (
	version = 1
	// MaxFrame is the most records in a frame.
	MaxFrame = 1 << 20
	// singlesFrame is even, so that no frame parts a coincidence.
	singlesFrame = 4096
)

// A Writer writes frames. The first error stays, and every later call returns it.
type Writer struct {
	w       io.Writer
	frame   []byte
	records uint64
	err     error
}

// NewWriter starts a file.
func NewWriter(w io.Writer, kind Kind) *Writer {
	out := &Writer{w: w}
	out.write(binary.LittleEndian.AppendUint32([]byte(kind), version))
	return out
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.w.Write(data)
	}
}

func (w *Writer) grow(records int) []byte {
	at := len(w.frame)
	w.frame = slices.Grow(w.frame, records*RecordSize)[:at+records*RecordSize]
	return w.frame[at:]
}

func (w *Writer) flush() {
	if len(w.frame) == 0 {
		return
	}
	n := uint64(len(w.frame) / RecordSize)
	w.write(binary.LittleEndian.AppendUint64(nil, n|uint64(crc32.ChecksumIEEE(w.frame))<<32))
	w.write(w.frame)
	w.records, w.frame = w.records+n, w.frame[:0]
}

// Hits writes up to MaxFrame hits as one frame.
func (w *Writer) Hits(hits []Hit) error {
	room := w.grow(len(hits))
	for i, h := range hits {
		h.Put(room[i*RecordSize:])
	}
	w.flush()
	return w.err
}

// Singles writes frames of one size, so that a file does not depend on how its singles came.
func (w *Writer) Singles(singles []Single) error {
	for len(singles) > 0 {
		n := min(len(singles), singlesFrame-len(w.frame)/RecordSize)
		room := w.grow(n)
		for i, s := range singles[:n] {
			s.Put(room[i*RecordSize:])
		}
		if singles = singles[n:]; len(w.frame) == singlesFrame*RecordSize {
			w.flush()
		}
	}
	return w.err
}

// End writes what is left, and the mark without which a file counts as truncated.
func (w *Writer) End() error {
	w.flush()
	w.write(binary.LittleEndian.AppendUint64(make([]byte, 8), w.records))
	return w.err
}

// A Reader reads frames, and checks all but the contents of their records.
type Reader struct {
	r       *bufio.Reader
	name    string
	frame   []byte
	head    [16]byte
	offset  int64
	records uint64
	ended   bool
}

// NewReader reads a file's header. Errors start with the name.
func NewReader(r io.Reader, name string, kind Kind) (*Reader, error) {
	in := &Reader{r: bufio.NewReaderSize(r, 16<<10), name: name}
	err := in.read(in.head[:], "its header")
	found, v := Kind(in.head[:len(kind)]), binary.LittleEndian.Uint32(in.head[len(kind):])
	known := min(int(in.offset), len(kind))
	switch {
	case found != kind && nouns[found] != "":
		return nil, fmt.Errorf("%s: holds %s, not %s", name, nouns[found], nouns[kind])
	case found[:known] != kind[:known]:
		return nil, fmt.Errorf("%s: is not a file of PET %s: it starts with %q, not %q", name, nouns[kind], found[:known], kind)
	case err != nil:
		return nil, err
	case v != version:
		return nil, fmt.Errorf("%s: has format version %d, and this Sagitta reads version %d", name, v, version)
	}
	return in, nil
}

func (r *Reader) read(into []byte, what string) error {
	n, err := io.ReadFull(r.r, into)
	r.offset += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return r.errorAt(r.offset, "the file is truncated: it stops short of the end of %s", what)
	}
	if err != nil {
		return r.errorAt(r.offset, "%w", err)
	}
	return nil
}

// Next returns a frame's records, which last until the next call, or io.EOF after the last.
func (r *Reader) Next() ([]byte, error) {
	if r.ended {
		return nil, io.EOF
	}
	start := r.offset
	if err := r.read(r.head[:8], "a frame's header or the end mark"); err != nil {
		return nil, err
	}
	n, sum := binary.LittleEndian.Uint32(r.head[:]), binary.LittleEndian.Uint32(r.head[4:])
	if n > MaxFrame {
		return nil, r.errorAt(start, "a frame claims %d records, but may have at most %d", n, MaxFrame)
	}
	r.frame = slices.Grow(r.frame[:0], int(n)*RecordSize)[:n*RecordSize]
	if err := r.read(r.frame, "a frame"); err != nil {
		return nil, err
	}
	if got := crc32.ChecksumIEEE(r.frame); got != sum {
		return nil, r.errorAt(start, "the frame is corrupt: its CRC-32 is %08x, but its header says %08x", got, sum)
	}
	if n == 0 {
		return nil, r.end(start)
	}
	r.records += uint64(n)
	return r.frame, nil
}

func (r *Reader) end(start int64) error {
	if err := r.read(r.head[:8], "the end mark"); err != nil {
		return err
	}
	if total := binary.LittleEndian.Uint64(r.head[:]); total != r.records {
		return r.errorAt(start, "the end mark counts %d records, but the frames hold %d", total, r.records)
	}
	if _, err := r.r.ReadByte(); err == nil {
		return r.errorAt(r.offset, "there is data after the end mark")
	} else if !errors.Is(err, io.EOF) {
		return r.errorAt(r.offset, "%w", err)
	}
	r.ended = true
	return io.EOF
}

// Bytes is how much has been read.
func (r *Reader) Bytes() int64 { return r.offset }

// Errorf returns an error that names the record at this offset in the last frame.
func (r *Reader) Errorf(offset int, format string, args ...any) error {
	back := len(r.frame) - offset
	return r.errorAt(r.offset-int64(back), "record %d: %w", r.records-uint64(back/RecordSize), fmt.Errorf(format, args...))
}

func (r *Reader) errorAt(offset int64, format string, args ...any) error {
	return fmt.Errorf("%s: byte %d: %w", r.name, offset, fmt.Errorf(format, args...))
}
