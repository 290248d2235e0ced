package rntuple

import (
	"bytes"
	"math"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// The structural roles of a field that can lead to numbers.
const (
	plain = iota
	collection
	record
)

type field struct {
	name, typeName []byte
	role           uint64
	// repeated marks a fixed array, of length items.
	repeated bool
	length   int64
	parent   *field
	depth    int
	// inner says that other fields are within this one.
	inner bool
	// columns has those of all representations. A projected field has its source's.
	columns []*column
}

type column struct {
	id             int
	code, bits     int64
	representation int64
	// A column that was added late has zeros before its element first.
	first int64
	// low and high are the range of quantised reals.
	low, high float64
}

type schema struct {
	fields  []*field
	columns []*column
}

// extend reads a schema description: the header's, or the footer's of what was added while writing.
func (s *schema) extend(f *frame) {
	f.records(s.addField)
	f.records(s.addColumn)
	f.records(func(alias frame) {
		source, owner := item(&alias, s.columns), item(&alias, s.fields)
		if alias.Err() == nil {
			owner.columns = append(owner.columns, source)
		}
	})
}

// item reads an id, and returns what it names.
func item[T any](f *frame, all []*T) *T {
	id := f.Uint(4)
	if id >= uint64(len(all)) {
		f.Fail(rootfile.Damaged("its schema refers to a field or column %d that it does not have", id))
		return new(T)
	}
	return all[id]
}

func (s *schema) addField(r frame) {
	const repetitive = 1
	f := &field{}
	s.fields = append(s.fields, f)
	r.Take(2 * 4) // the versions of the field and of its type
	if parent := item(&r, s.fields); parent != f {
		f.parent, f.depth, parent.inner = parent, parent.depth+1, true
	}
	f.role, f.repeated = r.Uint(2), r.Uint(2)&repetitive != 0
	f.name, f.typeName = r.text(), r.text()
	r.text() // the type's alias
	r.text() // the description
	if f.repeated {
		f.length = r.Int(8)
	}
	if f.depth > rootfile.MaxDepth || len(s.fields) > 2*rootfile.MaxColumns {
		r.Fail(rootfile.ErrTooComplex)
	}
}

func (s *schema) addColumn(r frame) {
	const deferred, ranged = 1, 2
	c := &column{id: len(s.columns), code: int64(r.Uint(2)), bits: int64(r.Uint(2))}
	owner, flags := item(&r, s.fields), r.Uint(2)
	c.representation = int64(r.Uint(2))
	if flags&deferred != 0 {
		c.first = r.Int(8)
	}
	if flags&ranged != 0 {
		c.low, c.high = math.Float64frombits(r.Uint(8)), math.Float64frombits(r.Uint(8))
	}
	s.columns, owner.columns = append(s.columns, c), append(owner.columns, c)
	if len(s.columns) > 2*rootfile.MaxColumns {
		r.Fail(rootfile.ErrTooComplex)
	}
}

// list names the innermost fields.
func (s *schema) list(names *rootfile.Catalog[field]) error {
	for _, f := range s.fields {
		if !f.inner {
			if err := names.Add(string(f.appendPath(nil)), f); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendPath joins the names of the members that lead to a field. Items and base classes, which are
// called _0 and :_0, are left out.
func (f *field) appendPath(path []byte) []byte {
	if f.parent == nil {
		return append(path, f.name...)
	}
	path = f.parent.appendPath(path)
	if f.parent.role != record && string(f.name) == "_0" || bytes.HasPrefix(f.name, []byte(":")) {
		return path
	}
	return append(append(path, '.'), f.name...)
}

func (f *field) hasType(templates ...string) bool {
	for _, name := range templates {
		if bytes.HasPrefix(f.typeName, []byte(name+"<")) {
			return true
		}
	}
	return false
}

func (f *field) top() *field {
	for f.parent != nil {
		f = f.parent
	}
	return f
}
