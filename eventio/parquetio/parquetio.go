// Package parquetio lets [github.com/sagitta-hep/sagitta/eventio] read and write Parquet. It is
// imported for that effect alone:
//
//	import _ "github.com/sagitta-hep/sagitta/eventio/parquetio"
//
// A column may have a number or a list of numbers in each row. Columns are read a page at a time,
// so a row group need not fit in memory, and those that are not asked for are never opened.
//
// Of parquet-go only the format's description and one encoding are used: its reader takes 2 GB for a
// damaged file of 575 bytes and overflows the stack on a deep footer, and its writer adds 6 MB to a program.
package parquetio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

func init() { columnar.Register("parquet", columnar.Format{Open: open, Create: create}) }

const (
	magic = "PAR1"
	// maxFooterBytes is less than a block's, since a footer is many times larger once decoded.
	maxFooterBytes = 64 << 20
	maxDepth       = 32
)

var errDamaged = errors.New("the file is damaged")

// A file is also its one table.
type file struct {
	r      io.ReaderAt
	size   int64
	footer format.FileMetaData
	firsts []int64 // the first row of each row group, and the one after the last
	names  []string
	leaves []leaf
}

// A leaf is a column of the schema.
type leaf struct {
	format.SchemaElement
	// lists is how many lists it lies within.
	lists int
	// A value's definition level is at least listed if its list has it, and present unless it is null.
	listed, present uint32
	// wraps marks the level around a list's element.
	wraps bool
}

func open(r io.ReaderAt, size int64) (columnar.File, error) {
	f := &file{r: r, size: size, firsts: []int64{0}}
	tail, err := f.block(size-8, 8)
	if err != nil || string(tail[4:]) != magic {
		return nil, errors.New("the Parquet file has no footer: it is cut short, or its writer did not close it")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	if length > maxFooterBytes {
		return nil, fmt.Errorf("the footer is longer than the limit of %d MiB", maxFooterBytes>>20)
	}
	footer, err := f.block(size-8-length, length)
	if err != nil {
		return nil, err
	}
	if _, err := decodeThrift(footer, &f.footer); err != nil {
		return nil, fmt.Errorf("%w in its footer: %w", errDamaged, err)
	}
	if len(f.footer.Schema) == 0 {
		return nil, fmt.Errorf("%w: it has no schema", errDamaged)
	}
	if rest, ok := f.walk(f.footer.Schema, nil, leaf{}); !ok || len(rest) > 0 {
		return nil, fmt.Errorf("%w in its schema", errDamaged)
	}
	for i, group := range f.footer.RowGroups {
		if f.firsts = append(f.firsts, f.firsts[i]+group.NumRows); f.firsts[i+1] < f.firsts[i] || len(group.Columns) != len(f.leaves) {
			return nil, fmt.Errorf("%w in row group %d", errDamaged, i)
		}
	}
	return f, nil
}

// decodeThrift returns how many bytes it took.
func decodeThrift(src []byte, dst any) (int, error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(src)
	err := thrift.NewDecoder(&shallow{protocol: r}).Decode(dst)
	return r.BytesRead(), err
}

// shallow stops the decoder, which follows any nesting by recursion, before its stack overflows.
// Every level passes through one of these methods.
type shallow struct {
	protocol
	calls int
}

// protocol is another name, since the interface has a method called Reader.
type protocol = thrift.Reader

func (s *shallow) ReadField() (thrift.Field, error) { return unlessDeep(s, s.protocol.ReadField) }
func (s *shallow) ReadList() (thrift.List, error)   { return unlessDeep(s, s.protocol.ReadList) }
func (s *shallow) ReadSet() (thrift.Set, error)     { return unlessDeep(s, s.protocol.ReadSet) }
func (s *shallow) ReadMap() (thrift.Map, error)     { return unlessDeep(s, s.protocol.ReadMap) }

func unlessDeep[T any](s *shallow, read func() (T, error)) (none T, err error) {
	const stride, maxFrames = 1 << 10, 1 << 12
	if s.calls++; s.calls%stride == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return none, errors.New("its structures are nested too deeply")
	}
	return read()
}

func (f *file) block(at, n int64) ([]byte, error) { return columnar.ReadBlock(f.r, f.size, at, n) }

// walk adds the leaves below the first element, which is at path, and returns the elements after
// them. A name leaves out the levels that Parquet puts between a list and its elements.
func (f *file) walk(elements []format.SchemaElement, path []string, l leaf) (rest []format.SchemaElement, ok bool) {
	parent, rest := elements[0], elements[1:]
	for range parent.NumChildren.V {
		if len(rest) == 0 || len(path) > maxDepth {
			return nil, false
		}
		child, name := l, rest[0].Name
		child.SchemaElement = rest[0]
		if repetition := child.RepetitionType.V; repetition != format.Required {
			if child.present++; repetition == format.Repeated {
				child.lists, child.listed = child.lists+1, child.present
			}
		}
		switch {
		case hasType(parent, deprecated.List):
			name, child.wraps = "", child.NumChildren.V == 1
		case l.wraps:
			name, child.wraps = "", false
		}
		inner := append(slices.Clip(path), name)
		if child.NumChildren.V > 0 {
			if rest, ok = f.walk(rest, inner, child); !ok {
				return nil, false
			}
			continue
		}
		name = strings.Join(slices.DeleteFunc(inner, func(part string) bool { return part == "" }), ".")
		f.names, f.leaves, rest = append(f.names, name), append(f.leaves, child), rest[1:]
	}
	return rest, true
}

func hasType(e format.SchemaElement, types ...deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && slices.Contains(types, e.ConvertedType.V)
}

func (f *file) Tables() ([]string, error) { return []string{""}, nil }

func (f *file) Table(string) (columnar.Table, error) { return f, nil }

func (f *file) Entries() int64 { return f.firsts[len(f.firsts)-1] }

func (f *file) Names() []string { return f.names }

func (f *file) Column(name string) (columnar.Column, error) {
	index := slices.Index(f.names, name)
	c := &column{file: f, index: index, leaf: f.leaves[index], group: -1}
	_, isHalf := c.LogicalType.Value.(*format.Float16Type)
	switch physical := c.Type.V; {
	case c.lists > 1:
		return nil, errors.New("it has lists within lists")
	case hasType(c.SchemaElement, deprecated.Decimal):
		return nil, errors.New("it has decimals; store floats or integers")
	case physical == format.Float:
		c.kind, c.width = columnar.Float32, 32
	case physical == format.Double:
		c.kind, c.width = columnar.Float64, 64
	case physical == format.Int32:
		c.kind, c.width = columnar.Int32, 32
	case physical == format.Int64:
		c.kind, c.width = columnar.Int64, 64
	case physical == format.Boolean:
		c.kind, c.width = columnar.Uint64, 1
	case physical == format.FixedLenByteArray && c.TypeLength.V == 2 && isHalf:
		c.kind, c.width = columnar.Float32, 16
	default:
		return nil, fmt.Errorf("its type %v is no plain number, nor a list of them", physical)
	}
	if hasType(c.SchemaElement, deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64) {
		c.kind = columnar.Uint64
	}
	return c, nil
}
