package table

import (
	"bufio"
	"encoding/binary"
	"slices"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A window spares a binary column from unpacking a block for each small event. It keeps the numbers
// that it read last, since goroutines that take events in turn arrive a little out of order. A reader
// that keeps going further back gets a spool.
type window struct {
	columnar.Column
	entries int64
	// values has the entries from first up to next. For lists, ends has where each of them ends.
	first, next int64
	values      []uint64
	ends        []int
	// These count all that has been asked for, and how often that lay behind the window.
	askedEntries, askedValues, returns int64

	spool *spool
	// spooled has the place in the spool of each list, and of their end.
	spooled []int64
	bytes   []byte
	// tried keeps a column that cannot be spooled, for a bad entry or a full disk, to the slow way.
	tried bool
}

const (
	// windowValues are kept. An event with more needs no help.
	windowValues = 1 << 15
	// blockValues is typical of what going back costs.
	blockValues = 1 << 16
	// maxSpooledValues fill 2 GiB.
	maxSpooledValues = 1 << 28
)

func (w *window) Append(dst []uint64, from, to int64) (_ []uint64, err error) {
	if from == to {
		return dst, nil
	}
	before, width := len(dst), max(w.askedValues/max(w.askedEntries, 1), 1)
	small := (to-from)*width < windowValues
	if from < w.first && small && !w.tried {
		// Spool once going back has cost as much as that will.
		if w.returns++; w.entries <= min(w.returns*blockValues, maxSpooledValues)/width && w.returns > maxPasses {
			w.spool, _ = newSpool(w.fill)
			w.tried = true
		}
	}
	switch {
	case w.spool != nil:
		return w.appendSpooled(dst, from, to)
	case small && w.cover(from, to, width):
		dst = append(dst, w.values[w.offset(from):w.offset(to)]...)
	default:
		dst, err = w.Column.Append(dst, from, to)
	}
	w.askedEntries, w.askedValues = w.askedEntries+to-from, w.askedValues+int64(len(dst)-before)
	return dst, err
}

func (w *window) offset(entry int64) int {
	if i := int(entry - w.first); i == 0 || !w.List() {
		return i
	}
	return w.ends[entry-w.first-1]
}

// cover brings the entries into the window. It fails at a bad one, which may be another event's.
func (w *window) cover(from, to, width int64) bool {
	if from < w.first || from-w.next > windowValues/width {
		w.startAt(from)
	}
	if keep := min(from, w.next-windowValues/width); keep > w.first && len(w.values)+len(w.ends) > 2*windowValues {
		dropped := w.offset(keep)
		if w.values = slices.Delete(w.values, 0, dropped); w.List() {
			w.ends = slices.Delete(w.ends, 0, int(keep-w.first))
			for i := range w.ends {
				w.ends[i] -= dropped
			}
		}
		w.first = keep
	}
	for w.next < to {
		// Lists may be far longer than those that the width is from.
		if w.next < from && len(w.values) > 4*windowValues {
			w.startAt(from)
		}
		end := to
		if w.List() {
			end = w.next + 1
		}
		values, err := w.Column.Append(w.values, w.next, end)
		if err != nil || !w.List() && len(values) != int(end-w.first) {
			w.startAt(to)
			return false
		}
		if w.values, w.next = values, end; w.List() {
			w.ends = append(w.ends, len(values))
		}
	}
	return true
}

func (w *window) startAt(entry int64) {
	w.first, w.next, w.values, w.ends = entry, entry, w.values[:0], w.ends[:0]
}

func (w *window) fill(out *bufio.Writer) (err error) {
	defer columnar.Recover(&err)
	step := int64(windowValues)
	if w.List() {
		step, w.spooled = 1, []int64{0}
	}
	var values []uint64
	for entry, total := int64(0), int64(0); entry < w.entries; entry += step {
		if values, err = w.Column.Append(values[:0], entry, min(entry+step, w.entries)); err != nil {
			return err
		}
		if total += int64(len(values)); total > maxSpooledValues {
			return columnar.ErrTooMany
		}
		if w.List() {
			w.spooled = append(w.spooled, total)
		}
		if err := binary.Write(out, binary.LittleEndian, values); err != nil {
			return err
		}
	}
	return nil
}

func (w *window) appendSpooled(dst []uint64, from, to int64) ([]uint64, error) {
	if w.List() {
		from, to = w.spooled[from], w.spooled[to]
	}
	w.bytes = slices.Grow(w.bytes[:0], int(8*(to-from)))[:8*(to-from)]
	if _, err := w.spool.ReadAt(w.bytes, 8*from); err != nil {
		return dst, err
	}
	for value := range slices.Chunk(w.bytes, 8) {
		dst = append(dst, binary.LittleEndian.Uint64(value))
	}
	return dst, nil
}
