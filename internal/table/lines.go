package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lines yields a file's lines as UTF-8, without their ends.
type lines struct {
	scanner *bufio.Scanner
	gzipped bool
	number  int   // of the last line yielded, from 1
	bytes   int64 // yielded so far
	end     byte  // '\n' or '\r', once the first line has shown which
}

func newLines(in io.Reader) (*lines, error) {
	l := new(lines)
	buffered := bufio.NewReader(in)
	if startsWith(buffered, "\x1f\x8b") {
		l.gzipped = true
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, l.explain(err)
		}
		buffered = bufio.NewReader(unzipped)
	}
	in = buffered
	switch {
	case startsWith(buffered, "\xff\xfe"), startsWith(buffered, "\xfe\xff"):
		in = transform.NewReader(in, unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder())
	case startsWith(buffered, "PK\x03\x04"):
		return nil, errors.New("this is a zip archive or a spreadsheet, not text; unpack it or save it as CSV")
	}
	l.scanner = bufio.NewScanner(in)
	l.scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
	l.scanner.Split(l.split)
	return l, nil
}

// startsWith drops a read error, which files and gzip streams both repeat on the next read.
func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if l.end == 0 {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			if rest := bytes.TrimLeft(data[i:], "\r"); len(rest) > 0 && rest[0] == '\n' {
				l.end = '\n'
			} else if len(rest) > 0 || atEOF {
				l.end = '\r'
			}
		}
	}
	i := -1
	if l.end != 0 {
		i = bytes.IndexByte(data, l.end)
	}
	switch {
	case i >= 0:
		advance, line = i+1, data[:i]
	case atEOF && len(data) > 0:
		advance, line = len(data), data
	default:
		return 0, nil, nil
	}
	if l.bytes += int64(advance); l.bytes > maxFileBytes {
		return 0, nil, fmt.Errorf("the text is longer than the limit of %d GiB", maxFileBytes>>30)
	}
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return advance, line, nil
}

// next returns a line that is valid until the next call, or false at the end or on an error.
func (l *lines) next() ([]byte, bool) {
	if !l.scanner.Scan() {
		return nil, false
	}
	l.number++
	return l.scanner.Bytes(), true
}

func (l *lines) err() error { return l.explain(l.scanner.Err()) }

func (l *lines) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, bufio.ErrTooLong):
		l.number++
		return fmt.Errorf("the line is longer than the limit of %d MiB", maxLineBytes>>20)
	case l.gzipped && (errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)):
		return errors.New("the gzip data end early: the file is cut short")
	}
	return err
}
