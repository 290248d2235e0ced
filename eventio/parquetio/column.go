package parquetio

import (
	"fmt"
	"slices"
	"sort"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A column reads the pages of one leaf, in one row group at a time.
type column struct {
	*file
	leaf
	index int
	kind  columnar.Kind
	width int64 // of a value, in bits

	group      int
	chunk      *format.ColumnMetaData
	end        int64 // of the chunk in the file
	dictionary []uint64
	// marks has each data page that has been met, and the one after. Few files have an index of pages.
	marks []mark
	// page is the one at marks[loaded].
	page   page
	loaded int
}

// A mark is a page's place in the file, and how many of the group's rows start before it.
type mark struct{ offset, first int64 }

// A page may start with the end of the last page's list.
type page struct {
	// A slot has a value or a null.
	rows, slots int
	values      values
	// starts has the first slot of each row that starts here, for lists.
	starts []int32
	// nulls are slots.
	nulls []int32
}

// start returns the first slot of a row, which counts from the page's first and may lie outside.
func (p *page) start(row int64) int {
	switch {
	case row < 0:
		return 0
	case row >= int64(p.rows):
		return p.slots
	case len(p.starts) > 0:
		return int(p.starts[row])
	}
	return int(row)
}

func (c *column) Kind() columnar.Kind { return c.kind }

func (c *column) List() bool { return c.lists > 0 }

func (c *column) Append(dst []uint64, from, to int64) ([]uint64, error) {
	return c.AppendWithNulls(dst, nil, from, to)
}

func (c *column) AppendWithNulls(dst []uint64, nulls *[]int, from, to int64) (_ []uint64, err error) {
	for from < to && err == nil {
		group := sort.Search(len(c.firsts), func(i int) bool { return c.firsts[i] > from }) - 1
		c.enter(group)
		first, stop := c.firsts[group], min(to, c.firsts[group+1])
		dst, err = c.appendRows(dst, nulls, from-first, stop-first)
		from = stop
	}
	return dst, err
}

func (c *column) enter(group int) {
	if group == c.group {
		return
	}
	c.group, c.chunk = group, &c.footer.RowGroups[group].Columns[c.index].MetaData
	start := c.chunk.DataPageOffset
	if at := c.chunk.DictionaryPageOffset; at > 0 && at < start {
		start = at
	}
	c.end, c.dictionary, c.marks, c.loaded = start+c.chunk.TotalCompressedSize, c.dictionary[:0], append(c.marks[:0], mark{offset: start}), -1
}

// appendRows takes rows that count from the group's first. If nulls is nil, a null is an error.
func (c *column) appendRows(dst []uint64, nulls *[]int, from, to int64) ([]uint64, error) {
	for i := sort.Search(len(c.marks), func(i int) bool { return c.marks[i].first > from }) - 1; ; i++ {
		at := c.marks[i]
		if at.offset >= c.end && at.first < to {
			return dst, fmt.Errorf("%w: row group %d ends after %d rows", errDamaged, c.group, at.first)
		}
		if at.offset >= c.end || at.first > to || at.first == to && !c.List() {
			return dst, nil
		}
		if err := c.load(i); err != nil {
			return dst, err
		}
		low, high := c.page.start(from-at.first), c.page.start(to-at.first)
		if low == high {
			continue
		}
		j, _ := slices.BinarySearch(c.page.nulls, int32(low))
		if nulls == nil && j < len(c.page.nulls) && int(c.page.nulls[j]) < high {
			row := int64(c.page.nulls[j])
			if c.List() {
				row = int64(sort.Search(len(c.page.starts), func(i int) bool { return c.page.starts[i] > c.page.nulls[j] }) - 1)
			}
			return dst, fmt.Errorf("a value in entry %d is null", c.firsts[c.group]+at.first+row)
		}
		if len(dst)+high-low > columnar.MaxValues {
			return dst, columnar.ErrTooMany
		}
		var err error
		if dst, err = c.page.appendSlots(dst, nulls, low, high, j); err != nil {
			return dst, err
		}
	}
}

// appendSlots appends the slots from low up to high. Of the page's nulls, j come before low.
func (p *page) appendSlots(dst []uint64, nulls *[]int, low, high, j int) (_ []uint64, err error) {
	for ; j < len(p.nulls) && int(p.nulls[j]) < high; j++ {
		null := int(p.nulls[j])
		if low < null {
			if dst, err = p.values(dst, low-j, null-j); err != nil {
				return dst, err
			}
		}
		*nulls, dst, low = append(*nulls, len(dst)), append(dst, 0), null+1
	}
	if low == high {
		return dst, nil
	}
	return p.values(dst, low-j, high-j)
}

func (c *column) load(i int) error {
	if i == c.loaded {
		return nil
	}
	c.loaded = -1
	next, err := c.readPage(c.marks[i].offset)
	if err != nil {
		return fmt.Errorf("the page at offset %d: %w", c.marks[i].offset, err)
	}
	if c.loaded = i; i == len(c.marks)-1 {
		c.marks = append(c.marks, mark{next, c.marks[i].first + int64(c.page.rows)})
	}
	return nil
}
