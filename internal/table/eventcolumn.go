package table

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// This file is the one rule for which column numbers a table's events.

const eventField = "event_id"

var (
	// eventNumbers plainly name an event's number, best first.
	eventNumbers = []string{
		eventField, "event", "event_nr", "event_no", "event_number", "evt", "evt_id",
		"event_num", "evt_nr", "evt_no", "evt_num", "evt_number", "ev_id", "ev_nr", "ev_no", "ev_num",
	}
	// eventCounters count the events of one file, so that another's may be the same.
	eventCounters = []string{"ievt", "ievent", "iev", "event_index", "event_idx", "evt_index", "evt_idx"}

	// These match folded names. An event's number is unique only within a run, or a part of one.
	runLike   = regexp.MustCompile(`^(.*\.)?[if]?(run|subrun|spill|lumi|lumiblock|lumisection|luminosityblock)` + numberWord + `$`)
	eventLike = regexp.MustCompile(`(event|evt)([^.]*|.*\.` + numberWord + `)$|^(.*\.)?[a-z]?(ev|entry|trig|trigger|tlu|frame|timeframe|shot|l1a?)` + numberWord + `$`)
	// hitLike is what a hit has of its own, such as time_in_event, and units such as keV.
	hitLike = regexp.MustCompile(`(in|per)(event|evt)$|^[kmgt]ev$`)
)

const numberWord = `(id|n|nr|no|num|number|count|counter|index|idx)?`

// runFactor makes one number of a run's and an event's, in which both can still be read.
const runFactor = 10_000_000_000

// A divider is given a table's rows in turn, and says which event each is of.
type divider struct {
	index *Index
	// lists says that an entry is an event.
	lists bool
	// id is the column of numbers, and run the one that is paired with it. Either may have no name.
	id, run keys
	// tentative says that id is pandas' "entry" with no "subentry", which may count events or rows.
	tentative bool
	// guards must not change within an event. Without an id, they must not look like one.
	guards []*keys
	rows   int64
	last   int // the last row's event
}

// keys are the part of a column that was read last, and what earlier parts have shown.
type keys struct {
	name   string
	values []uint64
	// ofEvent has the value in each event.
	ofEvent         []uint64
	previous        uint64
	changes, recurs bool
}

func (s *Sheet) newDivider(lists bool) *divider {
	d := &divider{index: &Index{places: map[uint64]int32{}}, lists: lists}
	name, mapped := s.Columns[eventField]
	if mapped && name == "" {
		return d
	}
	if run, event, pair := strings.Cut(name, "+"); pair && !s.Has(name) {
		d.run.name, name = strings.TrimSpace(run), strings.TrimSpace(event)
	}
	if !mapped {
		name = s.memberNamed(eventNumbers)
	}
	if name == "" {
		name = s.memberNamed(eventCounters)
		if name == "" && !lists && s.comparable("entry") {
			name, d.tentative = "entry", !s.Has("subentry")
		}
		d.index.Counted = name != ""
	}
	if d.id.name = name; lists {
		return d
	}
	h := s.header()
	for i, folded := range h.names {
		other := h.spelled[i]
		suspect := (name == "" || d.tentative) && eventLike.MatchString(folded) && !hitLike.MatchString(folded)
		switch {
		case !suspect && !runLike.MatchString(folded) && (folded != "entry" || !s.Has("subentry")):
		case folded == fold(name) || folded == fold(d.run.name) || s.Columns.takes(other):
		case s.comparable(other):
			d.guards = append(d.guards, &keys{name: other})
		case name == "":
			d.index.unchecked = other
		}
	}
	return d
}

// memberNamed returns the first of the names that the table has, or else a structure's one member
// with such a name.
func (s *Sheet) memberNamed(names []string) string {
	for _, name := range names {
		if s.Has(name) && !s.Columns.takes(name) {
			return name
		}
	}
	h := s.header()
	for i, folded := range h.names {
		dot := strings.LastIndexByte(folded, '.')
		if dot > 0 && slices.ContainsFunc(names, func(name string) bool { return fold(name) == folded[dot+1:] }) && s.comparable(h.spelled[i]) {
			return h.spelled[i]
		}
	}
	return ""
}

// comparable says whether the table has one column of the name, whose cells can be read as keys.
func (s *Sheet) comparable(name string) bool {
	h := s.header()
	if i := h.place(name); i < 0 || h.repeats(i) || s.Columns.takes(name) {
		return false
	}
	if s.binary == nil {
		return true
	}
	c, err := s.binary.column(name)
	return err == nil && !c.List()
}

// columns are those to read before each call of add.
func (d *divider) columns() (columns []Column) {
	for _, k := range append([]*keys{&d.id, &d.run}, d.guards...) {
		if c := Uint64(k.name, &k.values); k.name != "" {
			if k != &d.run && (k != &d.id || d.tentative) {
				c.kind = kindKey
			}
			columns = append(columns, c)
		}
	}
	return columns
}

// add calls see with each row, its event's place in the index, and whether it is that event's first.
func (d *divider) add(rows *Rows, see func(row, event int, first bool) error) error {
	if d.rows == 0 && d.tentative && !inRuns(d.id.values) {
		d.guards, d.id, d.index.Counted = append(d.guards, &keys{name: d.id.name, values: d.id.values}), keys{}, false
	}
	x := d.index
	x.Column = d.id.name
	for row := range rows.len {
		id, err := d.number(row)
		if err != nil {
			return rows.Errorf(row, "%w", err)
		}
		first := false
		if len(x.ids) == 0 || x.ids[d.last] != id {
			place, known := x.places[id]
			if first = !known; first {
				if len(x.ids) == maxEvents {
					return rows.Errorf(row, "there are more than the limit of %d events in a file", maxEvents)
				}
				place = int32(len(x.ids))
				x.places[id], x.ids = place, append(x.ids, id)
			}
			d.last = int(place)
		}
		for _, k := range d.guards {
			if err := d.check(k, row, first); err != nil {
				return rows.Errorf(row, "%w", err)
			}
		}
		if err := see(row, d.last, first); err != nil {
			return err
		}
		d.rows++
	}
	return nil
}

func (d *divider) number(row int) (uint64, error) {
	switch {
	case d.id.name == "" && d.lists:
		return uint64(d.rows), nil
	case d.id.name == "":
		return 0, nil
	}
	id := d.id.values[row]
	if d.tentative && id >= hashed {
		return 0, fmt.Errorf("column %s numbers the events, and this cell %w", d.id.name, errNotWhole)
	}
	if d.run.name == "" {
		return id, nil
	}
	if run := d.run.values[row]; run < hashed/runFactor && id < runFactor {
		return run*runFactor + id, nil
	}
	return 0, fmt.Errorf("columns %s and %s are too large to make one number of", d.run.name, d.id.name)
}

func (d *divider) check(k *keys, row int, first bool) error {
	value := k.values[row]
	if d.id.name != "" {
		if first {
			k.ofEvent = append(k.ofEvent, value)
		}
		if k.ofEvent[d.last] == value {
			return nil
		}
		return fmt.Errorf("column %s changes within event %d of column %s; to tell them apart by both, give --columns event_id=%[1]s+%[3]s",
			k.name, d.id.values[row], d.id.name)
	}
	if d.rows == 0 {
		sample := k.values[:min(len(k.values), strideRows)]
		k.recurs = 4*distinct(sample) <= 3*len(sample)
	} else {
		k.changes, k.recurs = k.changes || value != k.previous, k.recurs || value == k.previous
	}
	// A constant is one event's number, and a value for each row is no event's.
	if k.previous = value; !k.changes || !k.recurs {
		return nil
	}
	return fmt.Errorf("column %s looks like an event's number; if it is, name it event_id or give --columns event_id=%[1]s, "+
		"and if the table is one event, give --columns event_id=", k.name)
}

func distinct(values []uint64) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

// inRuns says whether a column starts as events' numbers do: with whole numbers that repeat, and
// never come back.
func inRuns(values []uint64) bool {
	values = values[:min(len(values), strideRows)]
	runs := slices.Compact(slices.Clone(values))
	return len(runs) < len(values) && distinct(runs) == len(runs) && slices.Max(runs) < hashed
}

// hashed marks the key of a cell that is no whole number.
const hashed = 1 << 63

var keySeed = maphash.MakeSeed()

func keyOf(field []byte) uint64 {
	if end, v := scanDigits(field, 0, 0); end > 0 && end < maxExactDigits && (end == len(field) || string(field[end:]) == ".0") {
		return v
	}
	return maphash.Bytes(keySeed, field) | hashed
}

func keyOfNumber(kind columnar.Kind, bits uint64) uint64 {
	if v, negative, err := wholeOf(kind, bits); err == nil && !negative {
		return v
	}
	return maphash.Comparable(keySeed, bits) | hashed
}
