package rntuple

import (
	"errors"
	"slices"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A reader gives an innermost field's numbers. Each step on the way to it maps a span of a field's
// elements to the span of their items.
type reader struct {
	table  *ntuple
	steps  []step
	values *stream
	// counts marks a cardinality field, whose values are the lengths of an index's collections.
	counts bool
	kind   columnar.Kind
	list   bool
	// cluster is the entries of the cluster that the streams are in.
	cluster span
}

// A step is a collection with its index, or else a fixed array.
type step struct {
	index  *stream
	length int64
	// nullable marks an optional number. An optional list needs no mark: without a value it is empty.
	nullable bool
}

func (t *ntuple) newReader(leaf *field) (columnar.Column, error) {
	var path []*field
	for f := leaf; f != nil; f = f.parent {
		path = append(path, f)
	}
	r := &reader{table: t, counts: leaf.hasType("ROOT::RNTupleCardinality")}
	perEntry, perItem := int64(1), int64(1)
	for _, f := range slices.Backward(path) {
		optional := f.hasType("std::optional", "std::unique_ptr")
		switch {
		// A list of lists would lose its shape.
		case f.role > record, f.role == collection && !optional && r.list, f == leaf && f.role != plain:
			return nil, rootfile.NoNumber(f.top().typeName)
		case f.repeated && (f.length < 1 || f.length > columnar.MaxValues/perItem):
			return nil, columnar.ErrTooMany
		case f.repeated:
			perEntry, perItem = perEntry*f.length, perItem*f.length
			r.add(step{length: f.length}, f.length > 1)
		case f.role == collection:
			index, err := t.newStream(f, true, perEntry)
			if err != nil {
				return nil, err
			}
			r.add(step{index: index, nullable: optional}, !optional)
			perEntry = 0
		}
	}
	var err error
	if r.values, err = t.newStream(leaf, r.counts, perEntry); err != nil {
		return nil, err
	}
	r.kind, err = r.values.kind()
	return r, err
}

func (r *reader) add(s step, list bool) {
	if list && !r.list {
		r.list = true
		for i := range r.steps {
			r.steps[i].nullable = false
		}
	}
	r.steps = append(r.steps, s)
}

func (r *reader) Kind() columnar.Kind { return r.kind }

func (r *reader) List() bool { return r.list }

func (r *reader) Append(dst []uint64, from, to int64) ([]uint64, error) {
	return r.AppendWithNulls(dst, nil, from, to)
}

// AppendWithNulls takes a null for an error, unless it is given nulls to append its place to.
func (r *reader) AppendWithNulls(dst []uint64, nulls *[]int, from, to int64) (_ []uint64, err error) {
	for from < to && err == nil {
		if !r.cluster.has(from) {
			if err := r.enter(from); err != nil {
				return dst, err
			}
		}
		end := min(to, r.cluster.end)
		dst, err = r.descend(dst, nulls, r.steps, span{from - r.cluster.first, end - r.cluster.first})
		from = end
	}
	return dst, err
}

// enter moves all streams to an entry's cluster.
func (r *reader) enter(entry int64) error {
	r.cluster = span{}
	c, err := r.table.clusterOf(entry)
	if err != nil {
		return err
	}
	for _, s := range r.steps {
		if s.index != nil {
			if err := s.index.enter(c); err != nil {
				return err
			}
		}
	}
	if err := r.values.enter(c); err != nil {
		return err
	}
	r.cluster = c.span
	return nil
}

func (r *reader) descend(dst []uint64, nulls *[]int, steps []step, elements span) ([]uint64, error) {
	for i, s := range steps {
		if s.index == nil {
			if elements.end > maxElements/s.length {
				return dst, columnar.ErrTooMany
			}
			elements = span{elements.first * s.length, elements.end * s.length}
			continue
		}
		items, err := s.index.items(elements)
		if err != nil {
			return dst, err
		}
		if s.nullable && items.len() != elements.len() {
			return r.oneByOne(dst, nulls, steps[i:], elements)
		}
		elements = items
	}
	if r.counts {
		return r.appendCounts(dst, elements)
	}
	return r.values.appendValues(dst, elements)
}

// oneByOne is for optional numbers of which some are null.
func (r *reader) oneByOne(dst []uint64, nulls *[]int, steps []step, elements span) ([]uint64, error) {
	if elements.len() > columnar.MaxValues-int64(len(dst)) {
		return dst, columnar.ErrTooMany
	}
	for i := elements.first; i < elements.end; i++ {
		value, err := steps[0].index.items(span{i, i + 1})
		switch {
		case err != nil:
		case value.len() > 1:
			err = rootfile.Damaged("an optional number has %d values", value.len())
		case value.len() == 1:
			dst, err = r.descend(dst, nulls, steps[1:], value)
		case nulls == nil:
			err = errors.New("a value is null")
		default:
			*nulls = append(*nulls, len(dst))
			dst = append(dst, 0)
		}
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func (r *reader) appendCounts(dst []uint64, collections span) ([]uint64, error) {
	if collections.len() > columnar.MaxValues-int64(len(dst)) {
		return dst, columnar.ErrTooMany
	}
	for i := collections.first; i < collections.end; i++ {
		items, err := r.values.items(span{i, i + 1})
		if err != nil {
			return dst, err
		}
		dst = append(dst, uint64(items.len()))
	}
	return dst, nil
}
