package rootfile

import (
	"errors"
	"fmt"
)

// These limits hold for the branches or fields of one table.
const (
	MaxColumns   = 1 << 17
	MaxDepth     = 64
	maxNameBytes = 16 << 20
)

// ErrTooComplex is the error for a table past those limits.
var ErrTooComplex = fmt.Errorf("it passes the limit of %d columns, %d MiB of names, or %d levels of nesting",
	MaxColumns, maxNameBytes>>20, MaxDepth)

// NoNumber is the error for a column whose type cannot be read.
func NoNumber[Text string | []byte](typeName Text) error {
	return fmt.Errorf("its type %.200s is no number, nor a list of numbers", typeName)
}

// A Catalog finds what describes a column by the column's name. The zero value is empty.
type Catalog[T any] struct {
	names []string
	found map[string]*T // nil for a name that several columns have
	bytes int
}

// Add lists a column.
func (c *Catalog[T]) Add(name string, column *T) error {
	if c.bytes += len(name); c.bytes > maxNameBytes || len(c.names) == MaxColumns {
		return ErrTooComplex
	}
	if c.found == nil {
		c.found = map[string]*T{}
	}
	if c.Has(name) {
		column = nil
	} else {
		c.names = append(c.names, name)
	}
	c.found[name] = column
	return nil
}

// Has says whether a name is listed.
func (c *Catalog[T]) Has(name string) bool {
	_, ok := c.found[name]
	return ok
}

// Names returns the names in the order in which they came.
func (c *Catalog[T]) Names() []string { return c.names }

// Find returns the one column of a name.
func (c *Catalog[T]) Find(name string) (*T, error) {
	switch column, ok := c.found[name]; {
	case !ok:
		return nil, errors.New("there is no such column")
	case column == nil:
		return nil, errors.New("several columns have this name; a member of a class also goes by object.member")
	default:
		return column, nil
	}
}
