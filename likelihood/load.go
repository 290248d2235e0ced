package likelihood

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/sagitta-hep/sagitta/internal/tomltext"
)

// Bounds on a model file. The second keeps the decoder's time small, which grows as the square of the keys.
const maxFileSize, maxMarks = 1 << 20, 8192

// A source is a model file, kept to name the places of errors.
type source struct{ path, text string }

func position(text string, offset int) (line, column int) {
	before := text[:offset]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

// find returns the offset of a key's last part, or of the nearest table around it, or else -1.
func (s *source) find(key []string) int {
	at := -1
	for _, part := range key {
		if len(part) > 64 { // too slow to search for
			break
		}
		pattern := regexp.MustCompile(`(?m)^(?:[^#\n]*?[\s\[{,."'])??(` + regexp.QuoteMeta(strings.ToValidUTF8(part, "")) + `)["']?[ \t]*[=.\]]`)
		found := pattern.FindStringSubmatchIndex(s.text[at+1:])
		if found == nil {
			break
		}
		at += 1 + found[2]
	}
	return at
}

func (s *source) atKey(key []string) string {
	at := s.find(key)
	if at < 0 {
		return s.path
	}
	line, _ := position(s.text, at)
	return fmt.Sprintf("%s:%d", s.path, line)
}

func (s *source) inExpression(expression string, offset int) string {
	line, column := position(expression, offset)
	within := fmt.Sprintf("line %d, column %d of the model", line, column)
	if s == nil {
		return within
	}
	key := max(s.find([]string{"model"}), 0)
	start := strings.Index(s.text[key:], expression)
	if start < 0 { // it was written with escapes
		return s.atKey([]string{"model"}) + ": " + within
	}
	line, column = position(s.text, key+start+offset)
	return fmt.Sprintf("%s:%d:%d", s.path, line, column)
}

// Load reads a model from a TOML file. An error names the file and the line.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("likelihood: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, fmt.Errorf("likelihood: %w", err)
	}
	from := &source{path, string(tomltext.Plain(text))}
	switch {
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("likelihood: %s: a model file holds at most %d MiB; is this the data?", path, maxFileSize>>20)
	case strings.Count(from.text, "=")+strings.Count(from.text, "[") > maxMarks:
		return nil, fmt.Errorf("likelihood: %s: a model file has at most %d of the signs = and [", path, maxMarks)
	}
	var document map[string]any
	if err := toml.Unmarshal([]byte(from.text), &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path = fmt.Sprintf("%s:%d", path, line)
		}
		return nil, fmt.Errorf("likelihood: %s: not valid TOML: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	d := decoder{source: from}
	spec := d.spec(document)
	if d.err != nil {
		return nil, (&Model{source: from}).failure(d.err)
	}
	return newModel(spec, from)
}

// A decoder keeps the first fault that it meets.
type decoder struct {
	*source
	err error
}

// An entry is a value with its key. A missing one has nil.
type entry struct {
	key   []string
	value any
}

func (e entry) at(name string) entry {
	table, _ := e.value.(map[string]any)
	return entry{append(slices.Clone(e.key), name), table[name]}
}

func (e entry) name() string { return e.key[len(e.key)-1] }

func (d *decoder) want(e entry, ok bool, what string) {
	if e.value == nil {
		what += ", which is missing"
	}
	if !ok {
		d.err = cmp.Or(d.err, error(&fault{e.key, "want " + what, e.value == nil}))
	}
}

// table checks that there are no keys but the known ones.
func (d *decoder) table(e entry, known ...string) {
	table, ok := e.value.(map[string]any)
	d.want(e, ok, "a table with "+strings.Join(known, ", "))
	for _, name := range slices.Sorted(maps.Keys(table)) {
		d.want(e.at(name), slices.Contains(known, name), "one of the keys "+strings.Join(known, ", "))
	}
}

// entries lists a table of the user's names, in the file's order.
func (d *decoder) entries(e entry) (all []entry) {
	table, ok := e.value.(map[string]any)
	d.want(e, ok || e.value == nil, "a table")
	if d.want(e, len(table) <= maxParameters, fmt.Sprintf("at most %d entries", maxParameters)); d.err != nil {
		return nil
	}
	offsets := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if all = append(all, e.at(name)); len(table)*len(d.text) < 1<<24 {
			offsets[name] = d.find(e.at(name).key)
		}
	}
	slices.SortStableFunc(all, func(a, b entry) int { return offsets[a.name()] - offsets[b.name()] })
	return all
}

func (d *decoder) number(e entry) float64 {
	if whole, ok := e.value.(int64); ok {
		return float64(whole)
	}
	x, ok := e.value.(float64)
	d.want(e, ok, "a number")
	return x
}

func (d *decoder) numbers(e entry) (all []float64) {
	list, ok := e.value.([]any)
	d.want(e, ok, "a list of numbers")
	for _, v := range list {
		all = append(all, d.number(entry{e.key, v}))
	}
	return all
}

func (d *decoder) spec(document map[string]any) (s Spec) {
	root := entry{value: document}
	if version := root.at("version"); version.value != nil {
		d.want(version, version.value == int64(1), "1; a later version needs a newer Sagitta")
	}
	d.table(root, "version", "model", "weight", "observables", "parameters", "templates")
	text, ok := root.at("model").value.(string)
	d.want(root.at("model"), ok, "the expression as a string, above the first table")
	s.Model, s.Templates = Expr(text), map[string]Template{}
	if weight := root.at("weight"); weight.value != nil {
		s.Weight, _ = weight.value.(string)
		d.want(weight, s.Weight != "", "the name of a column")
	}
	for _, e := range d.entries(root.at("observables")) {
		ends := d.numbers(e)
		if d.want(e, len(ends) == 2, "a range, as [min, max]"); d.err == nil {
			s.Observables = append(s.Observables, Observable{e.name(), ends[0], ends[1]})
		}
	}
	for _, e := range d.entries(root.at("parameters")) {
		s.Parameters = append(s.Parameters, d.parameter(e))
	}
	for _, e := range d.entries(root.at("templates")) {
		d.table(e, "edges", "contents")
		s.Templates[e.name()] = Template{d.numbers(e.at("edges")), d.numbers(e.at("contents"))}
	}
	return s
}

func (d *decoder) parameter(e entry) Parameter {
	if _, isTable := e.value.(map[string]any); !isTable {
		return Parameter{Name: e.name(), Start: d.number(e), Fixed: true}
	}
	d.table(e, "start", "min", "max", "fixed", "constraint")
	p := Parameter{Name: e.name(), Start: d.number(e.at("start")), Min: math.Inf(-1), Max: math.Inf(1)}
	if limit := e.at("min"); limit.value != nil {
		p.Min = d.number(limit)
	}
	if limit := e.at("max"); limit.value != nil {
		p.Max = d.number(limit)
	}
	d.want(e, p.Min != p.Max, "min below max; a plain number fixes a parameter")
	if fixed := e.at("fixed"); fixed.value != nil {
		var ok bool
		p.Fixed, ok = fixed.value.(bool)
		d.want(fixed, ok, "true or false")
	}
	if c := e.at("constraint"); c.value != nil {
		d.table(c, "mean", "sigma")
		p.Constraint = &Constraint{d.number(c.at("mean")), d.number(c.at("sigma"))}
	}
	return p
}
