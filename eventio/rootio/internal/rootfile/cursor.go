package rootfile

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrDamaged is the error for a file that contradicts itself.
var ErrDamaged = errors.New("the file is damaged")

// Damaged returns an [ErrDamaged] with its cause.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// A Cursor reads a part of a block of metadata, and allocates nothing by the sizes that it finds.
// After a failure all cursors on the block give zeros, so a parser checks [Cursor.Err] once.
type Cursor struct {
	*block
	at, end int
}

type block struct {
	bytes []byte
	order binary.ByteOrder
	err   error
}

// NewCursor starts at the first of the bytes.
func NewCursor(bytes []byte, order binary.ByteOrder) Cursor {
	return Cursor{&block{bytes: bytes, order: order}, 0, len(bytes)}
}

// Err returns the first failure.
func (c *Cursor) Err() error { return c.err }

// Fail records a failure, unless there is an earlier one.
func (c *Cursor) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Left returns the number of bytes that can still be read.
func (c *Cursor) Left() int64 {
	if c.err != nil {
		return 0
	}
	return int64(c.end - c.at)
}

// Take returns the next n bytes, without a copy.
func (c *Cursor) Take(n int64) []byte {
	if n < 0 || n > c.Left() {
		if c.err == nil {
			c.err = Damaged("at byte %d its metadata call for %d bytes, where %d are left", c.at, n, c.Left())
		}
		return nil
	}
	c.at += int(n)
	return c.bytes[c.at-int(n) : c.at : c.at]
}

// Part skips n bytes, and returns a cursor that cannot leave them.
func (c *Cursor) Part(n int64) Cursor {
	start := c.at
	c.Take(n)
	return Cursor{c.block, start, c.at}
}

// From returns a cursor at a position in the whole block.
func (c *Cursor) From(at int64) Cursor {
	other := Cursor{c.block, 0, len(c.bytes)}
	other.Take(at)
	return other
}

// Uint reads an integer of 1, 2, 4 or 8 bytes.
func (c *Cursor) Uint(bytes int) uint64 {
	switch b := c.Take(int64(bytes)); len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(c.order.Uint16(b))
	case 4:
		return uint64(c.order.Uint32(b))
	case 8:
		return c.order.Uint64(b)
	}
	return 0
}

// Int is [Cursor.Uint] with a sign.
func (c *Cursor) Int(bytes int) int64 {
	spare := 64 - 8*bytes
	return int64(c.Uint(bytes)<<spare) >> spare
}

// Count checks a number of items against the bytes that are left, of which each needs least.
func (c *Cursor) Count(n, least int64) int {
	if n < 0 || n > c.Left()/least {
		c.Fail(Damaged("at byte %d its metadata count more items than they hold", c.at))
		return 0
	}
	return int(n)
}

// TString reads ROOT's string, whose length has one byte, or four more after 255.
func (c *Cursor) TString() []byte {
	n := c.Uint(1)
	if n == 255 {
		n = c.Uint(4)
	}
	return c.Take(int64(n))
}
