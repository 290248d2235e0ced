package ttree

import (
	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A column reads one leaf from its branch's baskets.
type column struct {
	layout
	baskets baskets
	current basket
}

func (c *column) Append(dst []uint64, from, to int64) ([]uint64, error) {
	for entry := from; entry < to; entry++ {
		if entry < c.current.first || entry >= c.current.end {
			if err := c.load(entry); err != nil {
				return dst, err
			}
		}
		values, ok := c.valuesIn(c.current.entry(entry, c.whole))
		if !ok {
			return dst, rootfile.Damaged("entry %d does not have the size of its type", entry)
		}
		if int64(len(values)) > (columnar.MaxValues-int64(len(dst)))*c.bytes {
			return dst, columnar.ErrTooMany
		}
		for ; len(values) > 0; values = values[c.bytes:] {
			dst = append(dst, c.decode(values))
		}
	}
	return dst, nil
}

func (c *column) load(entry int64) error {
	b, err := c.baskets.of(entry)
	if err == nil {
		err = b.check(c.whole)
	}
	if err == nil {
		c.current = b
	}
	return err
}
