package table

import (
	"os"
	"slices"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// Read replaces the columns' slices with the file's contents. A column that the file has is not
// nil afterwards, even if there are no rows.
func Read(path string, columns ...Column) (*Rows, error) {
	s, err := open(path, "", 0, columns)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Read(0, End, maxRows, columns...)
}

// End lies beyond the last entry of any table.
const End = 1 << 62

// A Sheet is an open table whose names are known, so that the columns can be chosen by what it has.
//
// It is read by entries. In text an entry is a row. In a binary format it may hold lists, which
// are read as a row for each element.
type Sheet struct {
	file   *os.File
	size   int64
	names  []string // folded
	text   *reader
	binary *binaryTable
	next   int64
}

// Open finds a table that has all the names of one of the sets. In a file with several, tree picks
// one, unless it is empty.
func Open(path, tree string, sets ...[]string) (*Sheet, error) {
	layouts := make([][]Column, len(sets))
	for i, names := range sets {
		for _, name := range names {
			layouts[i] = append(layouts[i], Column{name: name})
		}
	}
	return open(path, tree, 0, layouts...)
}

func open(path, tree string, leading int, layouts ...[]Column) (*Sheet, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &Sheet{file: f}
	if err := s.start(path, tree, leading, layouts); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sheet) start(path, tree string, leading int, layouts [][]Column) error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	s.size = info.Size()
	if format := columnar.Recognise(s.file); format != "" {
		if s.binary, err = openBinary(format, s.file, s.size, tree, leading, layouts); err != nil {
			return (&Rows{path: path}).at(0, err)
		}
		s.names = s.binary.header.names
		return nil
	}
	if s.text, err = newReader(path, s.file, leading, layouts...); err != nil {
		return err
	}
	s.names = s.text.names
	return nil
}

// Close releases the file, which was only read.
func (s *Sheet) Close() { _ = s.file.Close() }

// Has says whether the table has the column.
func (s *Sheet) Has(name string) bool { return slices.Contains(s.names, fold(name)) }

// Tree is the table's name, in a file that can hold several.
func (s *Sheet) Tree() string {
	if s.binary == nil {
		return ""
	}
	return s.binary.name
}

// Lists returns the number of entries if the column has a list in each.
func (s *Sheet) Lists(name string) (entries int64, ok bool) {
	if s.binary == nil || !s.Has(name) {
		return 0, false
	}
	// An error comes again when the column is read.
	if c, err := s.binary.column(name); err != nil || !c.List() {
		return 0, false
	}
	return s.binary.Entries(), true
}

// Distance is how far the sheet has to go to reach an entry, or -1 if it cannot: text is read in
// one direction.
func (s *Sheet) Distance(entry int64) int64 {
	if entry < s.next && s.text != nil {
		return -1
	}
	return max(entry-s.next, s.next-entry)
}

// Read reads the entries from from up to to, or to the table's end, as the package's [Read] does.
// More rows than limit are an error. After an error the sheet can only be closed.
func (s *Sheet) Read(from, to int64, limit int, columns ...Column) (*Rows, error) {
	for i := range columns {
		columns[i].clear()
	}
	count := int(min(to-from, int64(limit)+1))
	var rows *Rows
	var err error
	if s.binary != nil {
		rows, err = s.binary.read(s.file.Name(), from, from+int64(count), columns)
	} else if err = s.text.skip(from - s.next); err == nil {
		rows, err = s.text.read(s.size, count, columns)
	}
	if err != nil {
		return nil, err
	}
	if rows.len > limit {
		return nil, rows.Errorf(limit, "the table has more than the limit of %d rows", limit)
	}
	s.next = from + int64(count)
	return rows, nil
}
