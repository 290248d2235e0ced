package table

import (
	"fmt"
	"sort"
)

// Rows says how many rows were read and where, so that a later check can name a place.
type Rows struct {
	path string
	len  int
	// From each jump to the next, rows of text are on consecutive lines.
	jumps []jump
	// A binary table's rows are its entries from first on, or the elements of that one entry.
	binary, elements bool
	first            int64
	// picked, unless it is nil, has each row's number among those that the rest describes.
	picked []int32
}

type jump struct{ row, line int }

// Len is the number of rows.
func (r *Rows) Len() int { return r.len }

// Line is the line, from 1, of a row of text, from 0. In a binary table it is the row, from 1.
func (r *Rows) Line(row int) int {
	if row = r.original(row); r.binary {
		return row + 1
	}
	j := r.jumps[sort.Search(len(r.jumps), func(i int) bool { return r.jumps[i].row > row })-1]
	return j.line + row - j.row
}

func (r *Rows) original(row int) int {
	if r.picked != nil {
		return int(r.picked[row])
	}
	return row
}

// Place names a row as its file's own tools count: "line 3" or "entry 2".
func (r *Rows) Place(row int) string {
	switch {
	case r.elements:
		return fmt.Sprintf("entry %d, element %d", r.first, r.original(row))
	case r.binary:
		return fmt.Sprintf("entry %d", r.first+int64(r.original(row)))
	}
	return fmt.Sprintf("line %d", r.Line(row))
}

// Errorf returns an error that starts with the file and place of a row.
func (r *Rows) Errorf(row int, format string, args ...any) error {
	if r.binary {
		return fmt.Errorf("%s: %s: %w", r.path, r.Place(row), fmt.Errorf(format, args...))
	}
	return r.at(r.Line(row), fmt.Errorf(format, args...))
}

func (r *Rows) at(line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	return fmt.Errorf("%s:%d: %w", r.path, line, err)
}

func (r *Rows) add(line int) {
	if n := len(r.jumps); n == 0 || r.jumps[n-1].line+r.len-r.jumps[n-1].row != line {
		r.jumps = append(r.jumps, jump{r.len, line})
	}
	r.len++
}
