package table

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Mapping gives a file's own names for a command's columns. An empty name ignores a column that
// would be recognised.
type Mapping map[string]string

// Check reports the first reason why the mapping does not suit a command with these columns. The
// event's number can always be mapped.
func (m Mapping) Check(required, optional []string) error {
	fields, fieldOf := slices.Concat(required, optional, []string{eventField}), map[string]string{}
	for _, field := range slices.Sorted(maps.Keys(m)) {
		name := m[field]
		switch {
		case !slices.Contains(fields, field):
			return fmt.Errorf("%q is none of the columns that can be mapped: %s", field, strings.Join(fields, ", "))
		case name == "" && slices.Contains(required, field):
			return fmt.Errorf("column %s cannot be ignored", field)
		case name != "" && fieldOf[name] != "":
			return fmt.Errorf("%s and %s are both mapped to %q", fieldOf[name], field, name)
		}
		fieldOf[name] = field
	}
	return nil
}

// Of returns the file's names for required columns.
func (m Mapping) Of(fields ...string) []string {
	names := slices.Clone(fields)
	for i, field := range fields {
		if name := m[field]; name != "" {
			names[i] = name
		}
	}
	return names
}

func (m Mapping) takes(name string) bool {
	for _, taken := range m {
		if taken != "" && fold(taken) == fold(name) {
			return true
		}
	}
	return false
}

// Options are what a user says of a table, and who hears of it.
type Options struct {
	// Tree picks a table, in a ROOT file where several would do.
	Tree    string
	Columns Mapping
	Warn    Warner
}

// Open is the package's [Open] for a table that must have the fields.
func (o Options) Open(path string, fields ...string) (*Sheet, error) {
	s, err := Open(path, o.Tree, o.Columns.Of(fields...))
	if err != nil {
		if errors.Is(err, ErrNoColumn) {
			err = fmt.Errorf("%w; give other names with --columns, such as %s=NAME", err, fields[0])
		}
		return nil, err
	}
	s.Columns, s.Warn = o.Columns, o.Warn
	return s, nil
}

// Name returns the table's name for a field, and whether to read it. A mapped column is read even
// if it is not there, so that a misspelt name is an error.
func (s *Sheet) Name(field string, synonyms ...string) (string, bool) {
	if name, mapped := s.Columns[field]; mapped {
		if name == "" {
			return field, false
		}
		return name, true
	}
	for _, name := range append([]string{field}, synonyms...) {
		if s.Has(name) && !s.Columns.takes(name) {
			return name, true
		}
	}
	return field, false
}

// Mapped gives columns the names that they have in the table, and drops the optional ones that it lacks.
func (s *Sheet) Mapped(columns ...Column) (present []Column) {
	for _, c := range columns {
		if name, ok := s.Name(c.name); ok || !c.optional {
			c.name, c.optional = name, false
			present = append(present, c)
		}
	}
	return present
}

// Unused lists the named columns that are neither among these nor say what a row's event is.
func (s *Sheet) Unused(columns ...Column) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.header()
	used := make([]bool, len(h.names))
	for _, c := range slices.Concat(columns, s.newDivider(false).columns()) {
		if i := h.place(c.name); i >= 0 {
			used[i] = true
		}
	}
	for i, name := range h.spelled {
		if !used[i] && !s.Columns.takes(name) && !pandasIndex.MatchString(h.names[i]) {
			names = append(names, name)
		}
	}
	return names
}

var pandasIndex = regexp.MustCompile(`^(|index|indexlevel\d+|unnamed:\d+|subentry)$`)
