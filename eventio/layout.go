package eventio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// A Layout describes hits files whose columns are not recognised by their names. The zero Layout
// is what [Find] uses.
type Layout struct {
	// Tree is the tree of hits, in a ROOT file where several would do.
	Tree string
	// Columns gives the file's name for any of x, y, z, hit_id, event_id, volume_id, layer_id,
	// geometry_id and particle_id. An empty name ignores a column that would be recognised.
	Columns map[string]string
	// Unit is the files' unit of length in mm: 10 for cm. 0 means 1.
	Unit float64
}

var mappable = []string{"x", "y", "z", "hit_id", "event_id", "volume_id", "layer_id", "geometry_id", "particle_id"}

// Validate reports the first reason why the layout cannot be used.
func (l Layout) Validate() error {
	if !(l.Unit >= 0 && l.Unit <= math.MaxFloat32) {
		return fmt.Errorf("eventio: the unit is %g mm, which is no length", l.Unit)
	}
	fieldOf := map[string]string{}
	for _, field := range slices.Sorted(maps.Keys(l.Columns)) {
		name := l.Columns[field]
		switch {
		case !slices.Contains(mappable, field):
			return fmt.Errorf("eventio: %q is none of the columns that can be mapped: %s", field, strings.Join(mappable, ", "))
		case name == "" && slices.Contains(positions[0], field):
			return fmt.Errorf("eventio: column %s cannot be ignored", field)
		case name != "" && fieldOf[name] != "":
			return fmt.Errorf("eventio: %s and %s are both mapped to %q", fieldOf[name], field, name)
		}
		fieldOf[name] = field
	}
	return nil
}

func (l Layout) isZero() bool { return l.Tree == "" && len(l.Columns) == 0 && cmp.Or(l.Unit, 1) == 1 }

// toMM converts lengths in place.
func toMM[T float32 | float64](unit float64, columns ...[]T) {
	if unit == 0 || unit == 1 {
		return
	}
	for _, column := range columns {
		for i, v := range column {
			column[i] = T(float64(v) * unit)
		}
	}
}

// positions are the names under which hits have theirs, best first: TrackML's and most others',
// then ACTS's measurements, the input of its space point reader, and its simulated hits.
var positions = [][]string{{"x", "y", "z"}, {"global_x", "global_y", "global_z"}, {"sp_x", "sp_y", "sp_z"}, {"tx", "ty", "tz"}}

var particleMotion = []string{"vx", "vy", "vz", "px", "py", "pz"}

// synonyms are the other names under which a column is recognised.
var synonyms = map[string][]string{
	"event_id":      {"event", "event_nr", "event_no", "event_number", "evt", "evt_id"},
	"volume_id":     {"volume"},
	"layer_id":      {"layer"},
	"geometry_id":   {"geometry_id_1"},
	"tx":            {"true_x"},
	"ty":            {"true_y"},
	"tz":            {"true_z"},
	"q":             {"charge"},
	"particle_type": {"pdg_id"},
	"nhits":         {"number_of_hits", "num_tracker_hits"},
}

// A role is what a table holds.
type role uint8

const (
	hitsRole role = iota
	truthRole
	particlesRole
)

// A sheet is an open table, and the names that its columns have there.
type sheet struct {
	*table.Sheet
	path    string
	role    role
	columns map[string]string
}

func (l Layout) open(path string, role role) (*sheet, error) {
	s := &sheet{path: path, role: role, columns: maps.Clone(l.Columns)}
	var err error
	switch role {
	case truthRole:
		s.Sheet, err = table.Open(path, "", []string{"hit_id", "particle_id"},
			[]string{cmp.Or(l.Columns["hit_id"], "hit_id"), cmp.Or(l.Columns["particle_id"], "particle_id")})
	case particlesRole:
		s.Sheet, err = table.Open(path, "", particleMotion)
	default:
		var sets [][]string
		for _, names := range positions {
			sets = append(sets, []string{
				cmp.Or(l.Columns["x"], names[0]), cmp.Or(l.Columns["y"], names[1]), cmp.Or(l.Columns["z"], names[2]),
			})
		}
		if s.Sheet, err = table.Open(path, l.Tree, sets...); errors.Is(err, table.ErrNoColumn) {
			err = fmt.Errorf("%w; give other names with --columns x=NAME,y=NAME,z=NAME, and a unit other than mm with --unit", err)
		}
	}
	if err != nil {
		return nil, err
	}
	// The mapping describes the hits. The tables beside them may share its names, or have the usual.
	maps.DeleteFunc(s.columns, func(_, name string) bool { return role != hitsRole && name != "" && !s.Has(name) })
	return s, nil
}

// name returns the table's name for a field, and whether to read it. A mapped column is read even
// if it is not there, so that a misspelt name is an error.
func (s *sheet) name(field string) (string, bool) {
	if name, mapped := s.columns[field]; mapped {
		return cmp.Or(name, field), name != ""
	}
	taken := slices.Collect(maps.Values(s.columns))
	for _, name := range append([]string{field}, synonyms[field]...) {
		if s.Has(name) && !slices.Contains(taken, name) {
			return name, true
		}
	}
	return field, false
}

func (s *sheet) has(field string) bool {
	_, ok := s.name(field)
	return ok
}

// position returns the names of x, y and z. One column of a set decides for it: a file that has
// lost its z must not be read by its true positions.
func (s *sheet) position() (names [3]string) {
	set := positions[max(slices.IndexFunc(positions, func(set []string) bool { return slices.ContainsFunc(set, s.Has) }), 0)]
	for i, field := range positions[0] {
		names[i] = cmp.Or(s.columns[field], set[i])
	}
	return names
}

// A request gathers the columns to read from a sheet.
type request struct {
	*sheet
	wanted []table.Column
}

func require[T any](r *request, column func(string, *[]T) table.Column, field string, dst *[]T) {
	name, _ := r.name(field)
	r.wanted = append(r.wanted, column(name, dst))
}

func accept[T any](r *request, column func(string, *[]T) table.Column, field string, dst *[]T) {
	if r.has(field) {
		require(r, column, field, dst)
	}
}

// maxEventRows is the most hits that reconstruction takes.
const maxEventRows = 1 << 22

// read reads one event. A table that was not divided into events must not hold several.
func (r *request) read(at span) (*table.Rows, error) {
	var eventID []uint64
	if at == whole {
		accept(r, table.Uint64, "event_id", &eventID)
	}
	rows, err := r.Read(at.from, at.to, maxEventRows, r.wanted...)
	if err != nil {
		return nil, err
	}
	for i, id := range eventID {
		if id != eventID[0] {
			return nil, rows.Errorf(i, "column event_id: event %d follows event %d, in a file that must hold one event", id, eventID[0])
		}
	}
	return rows, nil
}
