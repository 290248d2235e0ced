package likelihood

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sagitta-hep/sagitta/internal/tomltext"
)

const formatVersion, maxFileSize = 1, 1 << 20

// A document is a model file as it is written.
type document struct {
	Version     float64                   `toml:"version"`
	Model       string                    `toml:"model"`
	Weight      string                    `toml:"weight"`
	Observables map[string][]float64      `toml:"observables"`
	Parameters  map[string]parameterTable `toml:"parameters"`
	Templates   map[string]struct {
		Edges    []float64 `toml:"edges"`
		Contents []float64 `toml:"contents"`
	} `toml:"templates"`
}

type parameterTable struct {
	Start      float64 `toml:"start"`
	Min        float64 `toml:"min"`
	Max        float64 `toml:"max"`
	Fixed      bool    `toml:"fixed"`
	Constraint struct {
		Mean  float64 `toml:"mean"`
		Sigma float64 `toml:"sigma"`
	} `toml:"constraint"`
	// plain is what stands in place of the table, if anything does.
	plain *string
}

// UnmarshalText takes the plain number that fixes a parameter.
func (t *parameterTable) UnmarshalText(text []byte) error {
	t.plain = new(strings.ReplaceAll(string(text), "_", ""))
	return nil
}

// Load reads a model from a TOML file. An error names the file and the line.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("likelihood: %w", err)
	}
	defer func() { _ = f.Close() }() // only read
	var doc document
	d := decoder{}
	if d.File, err = tomltext.Decode(path, f, maxFileSize, formatVersion, &doc); err != nil {
		return nil, fmt.Errorf("likelihood: %w", err)
	}
	spec := d.spec(&doc)
	if d.err != nil {
		return nil, (&Model{source: d.File}).failure(d.err)
	}
	return newModel(spec, d.File)
}

// A decoder keeps the first fault that it meets.
type decoder struct {
	*tomltext.File
	err error
}

func (d *decoder) want(ok bool, what string, key ...string) {
	if !ok {
		d.err = cmp.Or(d.err, faultf(key, "want %s", what))
	}
}

func (d *decoder) require(what string, key ...string) {
	d.want(d.Has(key...), what+", which is missing", key...)
}

func (d *decoder) spec(doc *document) Spec {
	d.want(doc.Version == formatVersion || !d.Has("version"), "1", "version")
	d.require("the expression as a string, above the first table", "model")
	d.want(doc.Weight != "" || !d.Has("weight"), "the name of a column", "weight")
	s := Spec{Model: Expr(doc.Model), Weight: doc.Weight, Templates: map[string]Template{}}
	for _, name := range d.Names("observables") {
		ends := doc.Observables[name]
		if d.want(len(ends) == 2, "a range, as [min, max]", "observables", name); d.err == nil {
			s.Observables = append(s.Observables, Observable{name, ends[0], ends[1]})
		}
	}
	for _, name := range d.Names("parameters") {
		s.Parameters = append(s.Parameters, d.parameter(name, doc.Parameters[name]))
	}
	d.want(len(doc.Templates) <= maxParameters, fmt.Sprintf("at most %d entries", maxParameters), "templates")
	for _, name := range d.Names("templates") {
		d.require("a list of numbers", "templates", name, "edges")
		d.require("a list of numbers", "templates", name, "contents")
		s.Templates[name] = Template(doc.Templates[name])
	}
	return s
}

func (d *decoder) parameter(name string, t parameterTable) Parameter {
	const table = "parameters"
	if t.plain != nil {
		value, err := strconv.ParseFloat(*t.plain, 64)
		d.want(err == nil, "a decimal number, or a table", table, name)
		return Parameter{Name: name, Start: value, Fixed: true}
	}
	d.require("a number", table, name, "start")
	p := Parameter{Name: name, Start: t.Start, Min: math.Inf(-1), Max: math.Inf(1), Fixed: t.Fixed}
	if d.Has(table, name, "min") {
		p.Min = t.Min
	}
	if d.Has(table, name, "max") {
		p.Max = t.Max
	}
	d.want(p.Min != p.Max, "min below max; a plain number fixes a parameter", table, name)
	if d.Has(table, name, "constraint") {
		d.require("a number", table, name, "constraint", "mean")
		d.require("a number", table, name, "constraint", "sigma")
		p.Constraint = (*Constraint)(&t.Constraint)
	}
	return p
}

func position(text string, offset int) (line, column int) {
	before := text[:offset]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

// place names an offset in the expression, as a place in its file if it has one.
func (m *Model) place(offset int) string {
	line, column := position(m.text, offset)
	within, f := fmt.Sprintf("line %d, column %d of the model", line, column), m.source
	if f == nil {
		return within
	}
	key := f.Offset("model")
	start := strings.Index(f.Text[key:], m.text)
	if start < 0 { // it was written with escapes
		return f.At("model") + ": " + within
	}
	line, column = position(f.Text, key+start+offset)
	return fmt.Sprintf("%s:%d:%d", f.Path, line, column)
}
