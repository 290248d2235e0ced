package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

var (
	errNoHeader = errors.New("this line has numbers, but a table starts with a header of names")
	errGap      = errors.New("a blank line in a table of one column may be a missing value or no row; write NaN, or remove it")
	errCategory = errors.New("is none of the model's categories")
)

// OpenFeatures opens a table that is read piece by piece through [Sheet.Feature], and may be of any
// length. It also returns the places in the header of the columns with the names, or, if names is nil,
// of the first n.
func OpenFeatures(path, tree string, names []string, n int) (s *Sheet, places []int, err error) {
	if names == nil {
		s, err = open(path, tree, n)
	} else {
		s, err = Open(path, tree, names)
	}
	if err != nil {
		return nil, nil, err
	}
	h := s.header()
	if names == nil {
		places, err = h.leading(n)
	} else {
		places, err = h.find(names)
	}
	for _, place := range places {
		if s.Lists(h.spelled[place]) {
			err = fmt.Errorf("column %s has a list in each entry, where one number is expected", h.spelled[place])
		}
	}
	if err != nil {
		s.Close()
		return nil, nil, (&Rows{path: path}).at(h.line, err)
	}
	if s.text != nil {
		s.text.lines.streamed = true
	}
	return s, places, nil
}

func (s *Sheet) header() *header {
	if s.binary != nil {
		return s.binary.header
	}
	return s.text.header
}

// Heading is the name at a place in the header, as the file spells it.
func (s *Sheet) Heading(place int) string { return s.header().spelled[place] }

// withLeading is the header's match with any n names.
func (h header) withLeading(n int) *header {
	if h.found = len(h.names); h.found < n {
		h.missing = []string{fmt.Sprint("number ", n)}
	}
	return &h
}

// widerOf returns whichever has more names: this reading of a line, or the best so far. A name may
// hold blanks, so they divide a line only if nothing else does.
func (h header) widerOf(n int, best *header) *header {
	if best != nil && (len(h.names) <= best.found || h.delimiter == ' ' && best.line == h.line && best.found > 1) {
		return best
	}
	// pandas names an array's columns by their numbers.
	counts := len(h.spelled) > 1
	for i, name := range h.spelled {
		counts = counts && name == strconv.Itoa(i)
		if _, err := strconv.ParseFloat(strings.Replace(name, ",", ".", 1), 64); err == nil && i < n {
			h.numbers = true
		}
	}
	h.numbers = h.numbers && !counts && len(h.names) >= n
	return h.withLeading(n)
}

func (h *header) leading(n int) ([]int, error) {
	places := make([]int, n)
	for i := range places {
		if name := h.spelled[i]; name == "" || strings.HasPrefix(name, "Unnamed: ") {
			return nil, fmt.Errorf("column %d has no name, so it may be an index and no feature; name it, or save the table with index=False", i+1)
		}
		places[i] = i
	}
	return places, nil
}

// find gives each name the column that is spelled as it is, or else with LightGBM's underscores for
// spaces, or else as [fold] has it. No column serves two names.
func (h *header) find(names []string) ([]int, error) {
	places, taken := slices.Repeat([]int{-1}, len(names)), make([]bool, len(h.spelled))
	exact := func(s string) string { return s }
	underscored := func(s string) string { return strings.ReplaceAll(s, " ", "_") }
	for _, key := range []func(string) string{exact, underscored, fold} {
		free := map[string][]int{}
		for place, name := range h.spelled {
			if !taken[place] {
				free[key(name)] = append(free[key(name)], place)
			}
		}
		for i, name := range names {
			switch found := free[key(name)]; {
			case places[i] >= 0 || len(found) == 0:
			case len(found) > 1:
				return nil, fmt.Errorf("%q could be column %d or %d", name, found[0]+1, found[1]+1)
			case taken[found[0]]:
				return nil, fmt.Errorf("column %q could be %q or %q", h.spelled[found[0]], names[slices.Index(places, found[0])], name)
			default:
				places[i], taken[found[0]] = found[0], true
			}
		}
	}
	if i := slices.Index(places, -1); i >= 0 {
		return nil, (&header{text: h.text, missing: names[i : i+1]}).lack()
	}
	return places, nil
}

// Feature reads the column at a place in the header. Unlike [Float64] it takes infinities, true and
// false, and missing values, which become NaN. If values is not nil, each cell is one of them or is
// missing, and becomes its index.
func (s *Sheet) Feature(place int, values []string, dst *[]float64) Column {
	c := Column{name: s.Heading(place), kind: kindFloat64, f64: dst, feature: place + 1}
	if values != nil {
		c.kind, c.categories = kindCategory, newCategories(values)
	}
	return c
}

// categories finds an index by a value's text or, as 11 may be written 11.0, by its number. What
// could be two of them has -1.
type categories struct {
	byText   map[string]int
	byNumber map[float64]int
}

func newCategories(values []string) *categories {
	c := &categories{map[string]int{}, map[float64]int{}}
	for i, value := range values {
		text := strings.TrimSpace(value)
		addOnce(c.byText, text, i)
		if x, err := parseFeature([]byte(text), new(byte)); err == nil && !math.IsNaN(x) {
			addOnce(c.byNumber, x, i)
		}
	}
	return c
}

func addOnce[K comparable](indices map[K]int, key K, i int) {
	if _, twice := indices[key]; twice {
		i = -1
	}
	indices[key] = i
}

// parseFeature takes the words for a missing value that pandas, R and spreadsheets write.
func parseFeature(field []byte, mark *byte) (float64, error) {
	switch string(field) {
	case "", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None", "-nan", "-NaN":
		return math.NaN(), nil
	case "true", "True", "TRUE":
		return 1, nil
	case "false", "False", "FALSE":
		return 0, nil
	}
	var scratch [40]byte
	text, err := normalize(scratch[:0], field, mark)
	if err != nil {
		return 0, err
	}
	x, err := parseFloat(text, 64)
	if errors.Is(err, errNotFinite) {
		return strconv.ParseFloat(string(text), 64)
	}
	return x, err
}

func (c *Column) appendFeature(field []byte, mark *byte) error {
	if c.categories != nil && len(field) > 0 {
		if i, ok := c.categories.byText[unquote(field)]; ok {
			return c.appendIndex(i, ok)
		}
	}
	x, err := parseFeature(field, mark)
	switch {
	case err == nil:
		return c.appendValue(x)
	case c.categories != nil:
		return errCategory
	}
	return err
}

func (c *Column) appendValue(x float64) error {
	if c.categories != nil && !math.IsNaN(x) {
		i, ok := c.categories.byNumber[x]
		return c.appendIndex(i, ok)
	}
	*c.f64 = append(*c.f64, x)
	return nil
}

func (c *Column) appendIndex(i int, found bool) error {
	switch {
	case !found:
		return errCategory
	case i < 0:
		return errors.New("could be two of the model's categories")
	}
	*c.f64 = append(*c.f64, float64(i))
	return nil
}

func (r *reader) readsFeatures() bool { return len(r.wanted) > 0 && r.wanted[0].feature > 0 }

// allMissing says whether a line whose fields are all empty is a row, as pandas writes one.
func (r *reader) allMissing(line []byte) bool {
	return r.readsFeatures() && len(r.fields) >= len(r.slots) && (len(r.fields) > 1 || bytes.ContainsRune(line, '"'))
}

// unquote undoes the doubling of quotes that [splitFields] leaves.
func unquote(field []byte) string { return strings.ReplaceAll(string(field), `""`, `"`) }
