package rntuple

import (
	"slices"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A stream is the elements of one field in one cluster, in whichever representation the cluster has.
type stream struct {
	*storage
	codecs []codec // one for each representation
	// perEntry is the number of elements in an entry, or 0 within a collection.
	perEntry int64

	active *codec
	// The pages follow so many zeros, which stand for the entries from before the field was added.
	zeros int64
	pages []page

	// loaded is the page that was read last. An index is decoded whole, and other pages as needed.
	loaded span
	bytes  []byte
	ends   []uint64
}

func (t *ntuple) newStream(f *field, isIndex bool, perEntry int64) (*stream, error) {
	s := &stream{storage: &t.storage, perEntry: perEntry}
	for i, c := range f.columns {
		d, err := newCodec(c, f)
		switch {
		case err != nil:
			return nil, err
		case (d.meaning == index) != isIndex, c.representation != int64(i):
			return nil, rootfile.NoNumber(f.top().typeName)
		}
		s.codecs = append(s.codecs, d)
	}
	if len(s.codecs) == 0 {
		return nil, rootfile.NoNumber(f.top().typeName)
	}
	return s, nil
}

// kind is the one that can hold the elements of every representation.
func (s *stream) kind() (columnar.Kind, error) {
	kind := s.codecs[0].kind
	for _, d := range s.codecs {
		if d.kind != kind && min(d.kind, kind) < columnar.Float32 {
			return kind, rootfile.Damaged("its representations are different kinds of number")
		}
		kind = max(kind, d.kind)
	}
	return kind, nil
}

func (s *stream) enter(c *cluster) error {
	s.loaded, s.zeros, s.active = span{}, 0, &s.codecs[0]
	var added int64
	for i := range s.codecs {
		added = max(added, s.codecs[i].first)
	}
	for i := range s.codecs {
		var active bool
		var err error
		if s.pages, active, err = c.pages(s.pages[:0], s.codecs[i].id); err != nil {
			return err
		} else if active {
			s.active = &s.codecs[i]
			break
		}
		s.pages = s.pages[:0]
	}
	if s.perEntry == 0 {
		return nil
	}
	if c.end > maxElements/s.perEntry {
		return rootfile.Damaged("it counts %d entries of %d numbers", c.end, s.perEntry)
	}
	var stored int64
	if len(s.pages) > 0 {
		stored = s.pages[len(s.pages)-1].end
	}
	s.zeros = c.len()*s.perEntry - stored
	if s.zeros < 0 || s.zeros > max(0, added-c.first*s.perEntry) {
		return rootfile.Damaged("the cluster from entry %d has %d numbers for %d entries", c.first, stored, c.len())
	}
	return nil
}

// load reads the page that has an element, unless it is loaded.
func (s *stream) load(element int64) error {
	if s.loaded.has(element) {
		return nil
	}
	p, ok := find(s.pages, element-s.zeros)
	switch {
	case !ok:
		return rootfile.Damaged("its lists are longer than its pages")
	case p.len() > columnar.MaxValues:
		return columnar.ErrTooMany
	}
	where := p.locator
	if p.checksummed {
		where.stored += checksumBytes
	}
	payload, err := s.read(where)
	if err != nil {
		return err
	}
	if p.checksummed {
		if payload, _, ok = verify(payload); !ok {
			return rootfile.Damaged("the page at offset %d has the wrong checksum", p.at)
		}
	}
	s.loaded = span{}
	if s.bytes, err = unpack(payload, (p.len()*s.active.width+7)/8, p.at); err != nil {
		return err
	}
	if s.active.meaning == index {
		s.ends = slices.Grow(s.ends[:0], int(p.len()))[:p.len()]
		s.active.decode(s.ends, s.bytes, 0, p.len())
		if !slices.IsSorted(s.ends) || s.ends[len(s.ends)-1] > maxElements {
			return rootfile.Damaged("the lists in the page at offset %d are out of order", p.at)
		}
	}
	s.loaded = span{s.zeros + p.first, s.zeros + p.end}
	return nil
}

// appendValues appends some elements of a stream that is no index.
func (s *stream) appendValues(dst []uint64, want span) ([]uint64, error) {
	if want.len() > columnar.MaxValues-int64(len(dst)) {
		return dst, columnar.ErrTooMany
	}
	if n := min(want.end, s.zeros) - want.first; n > 0 {
		dst, want.first = append(dst, make([]uint64, n)...), want.first+n
	}
	for want.len() > 0 {
		if err := s.load(want.first); err != nil {
			return dst, err
		}
		old, n := len(dst), int(min(want.end, s.loaded.end)-want.first)
		dst = slices.Grow(dst, n)[:old+n]
		s.active.decode(dst[old:], s.bytes, want.first-s.loaded.first, s.loaded.len())
		want.first += int64(n)
	}
	return dst, nil
}

// start returns where the items of a collection start, which is where those of the one before end.
func (s *stream) start(collection int64) (int64, error) {
	before := collection - 1
	if before < s.zeros {
		return 0, nil
	}
	if err := s.load(before); err != nil {
		return 0, err
	}
	return int64(s.ends[before-s.loaded.first]), nil
}

// items returns the items of some collections.
func (s *stream) items(collections span) (items span, err error) {
	if items.first, err = s.start(collections.first); err == nil {
		items.end, err = s.start(collections.end)
	}
	if err == nil && items.len() < 0 {
		err = rootfile.Damaged("its lists are out of order")
	}
	return items, err
}
