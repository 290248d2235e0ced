package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A header is one reading of a line as column names.
type header struct {
	line      int
	text      string
	delimiter byte
	names     []string // folded
	found     int      // how many of the wanted columns it names
	missing   []string // the required ones that it does not
}

// readHeader finds the first line that names every required column, and lays out the slots by it.
func (r *reader) readHeader(columns []Column) error {
	var best *header
	for r.lines.number < maxTitleLines {
		line, ok := r.lines.next()
		if !ok {
			break
		}
		line = bytes.TrimLeft(line, "\ufeff#") // numpy writes its header as a comment
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		for _, delimiter := range []byte(",;\t| ") {
			h := newHeader(line, delimiter, columns)
			h.line = r.lines.number
			if best == nil || h.betterThan(best) {
				best = h
			}
		}
		if best.complete() {
			return r.bind(best, columns)
		}
	}
	if err := r.lines.err(); err != nil {
		return r.at(r.lines.number, err)
	}
	switch {
	case best == nil:
		return r.at(0, errors.New("the file is empty; even a table with no rows has a header"))
	case strings.ContainsRune(best.text, 0):
		return r.at(0, errors.New("this is not text in UTF-8, nor in UTF-16 with a byte order mark"))
	}
	return r.at(best.line, fmt.Errorf("no column %s in the header %s", strings.Join(best.missing, ", "), quote(best.text, 120)))
}

func newHeader(line []byte, delimiter byte, columns []Column) *header {
	h := &header{text: string(line), delimiter: delimiter}
	if fields, err := splitFields(nil, line, delimiter); err == nil {
		for _, f := range trimEmpty(fields) {
			h.names = append(h.names, fold(string(f)))
		}
	}
	for _, c := range columns {
		if slices.Contains(h.names, fold(c.name)) {
			h.found++
		} else if !c.optional {
			h.missing = append(h.missing, c.name)
		}
	}
	return h
}

func (h *header) complete() bool { return len(h.missing) == 0 && h.found > 0 }

func (h *header) betterThan(other *header) bool {
	if h.complete() != other.complete() {
		return h.complete()
	}
	return h.found > other.found
}

// fold makes "Hit ID", "hit-id" and "hitId" all equal to "hit_id". An optional column that went
// unrecognised would be dropped in silence.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_- \u00a0\u200b\ufeff", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func (r *reader) bind(h *header, columns []Column) error {
	r.delimiter, r.names = h.delimiter, h.names
	r.slots = make([]Column, len(h.names))
	for _, c := range columns {
		i := slices.Index(h.names, fold(c.name))
		if i < 0 {
			continue
		}
		if slices.Contains(h.names[i+1:], h.names[i]) {
			return r.at(h.line, fmt.Errorf("the header names column %s twice", c.name))
		}
		r.slots[i], r.wanted = c, append(r.wanted, c)
	}
	return nil
}

// quote shows at most limit bytes of a file's text.
func quote(text string, limit int) string {
	if len(text) > limit {
		return fmt.Sprintf("%q...", text[:limit])
	}
	return fmt.Sprintf("%q", text)
}
