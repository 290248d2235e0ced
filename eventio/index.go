package eventio

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// A span is the entries of a table that make one event.
type span struct {
	id       uint64
	from, to int64
	// more says that another event follows.
	more bool
}

var whole = span{to: table.End}

// maxFileEvents bounds the memory of an index.
const maxFileEvents = 1 << 20

// An index says where a table's events are.
type index struct {
	spans []span
	// numbered says that the ids are the table's own. Otherwise they count from 0.
	numbered bool
	byID     map[uint64]int
}

// index reads the table's event ids. An event is an entry of lists, or a run of entries with one id.
func (s *sheet) index() (*index, error) {
	shape, _ := s.name("hit_id")
	switch s.role {
	case hitsRole:
		shape = s.position()[0]
	case particlesRole:
		shape = "px"
	}
	entries, lists := s.Lists(shape)
	x := &index{numbered: s.has("event_id"), byID: map[uint64]int{}}
	tooMany := fmt.Errorf("%s has more than the limit of %d events in a file", s.path, maxFileEvents)
	if entries > maxFileEvents {
		return nil, tooMany
	}
	if !x.numbered {
		for entry := range entries {
			x.add(uint64(entry), entry)
		}
		return x.orWhole(), nil
	}
	const stride = 1 << 16
	name, _ := s.name("event_id")
	for from := int64(0); ; from += stride {
		var ids []uint64
		rows, err := s.Read(from, from+stride, stride, table.Uint64(name, &ids))
		if err != nil {
			return nil, err
		}
		for row, id := range ids {
			entry, last := from+int64(row), len(x.spans)-1
			if !lists && last >= 0 && x.spans[last].id == id {
				if x.spans[last].to++; entry-x.spans[last].from >= maxEventRows {
					return nil, rows.Errorf(row, "event %d has more than the limit of %d rows", id, maxEventRows)
				}
				continue
			}
			switch _, again := x.byID[id]; {
			case again && lists:
				return nil, rows.Errorf(row, "column %s: event %d comes again; ignore the column to number events by entry", name, id)
			case again:
				return nil, rows.Errorf(row, "column %s: event %d comes again after others; sort the table by event", name, id)
			case len(x.spans) == maxFileEvents:
				return nil, tooMany
			}
			x.add(id, entry)
		}
		if len(ids) < stride {
			return x.orWhole(), nil
		}
	}
}

func (x *index) add(id uint64, entry int64) {
	if n := len(x.spans); n > 0 {
		x.spans[n-1].more = true
	}
	x.byID[id] = len(x.spans)
	x.spans = append(x.spans, span{id: id, from: entry, to: entry + 1})
}

// orWhole makes one event of a table that has no division.
func (x *index) orWhole() *index {
	if len(x.spans) == 0 {
		return &index{spans: []span{whole}}
	}
	return x
}

// match finds, in the index of the table at path, the event that is at a span of the hits.
func (x *index) match(path string, hits *index, at span) (span, error) {
	switch i, found := x.byID[at.id]; {
	case x.numbered && hits.numbered && found:
		return x.spans[i], nil
	case x.numbered && hits.numbered:
		return span{}, fmt.Errorf("%s has no event %d", path, at.id)
	case len(x.spans) != len(hits.spans):
		return span{}, fmt.Errorf("%s has %d events and their hits have %d; give both files an event_id column",
			path, len(x.spans), len(hits.spans))
	}
	return x.spans[hits.byID[at.id]], nil
}
