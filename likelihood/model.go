package likelihood

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/tomltext"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// Bounds on a model.
const maxObservables, maxParameters = 64, 512

// A Model is a checked [Spec]. It is safe to use from many goroutines.
type Model struct {
	tree     *pdf.Model
	text     string
	free     []Parameter
	weight   string
	extended bool
	source   *tomltext.File // nil unless it came from a file
}

// A fault is an error in the part of a spec that a file has under key.
type fault struct {
	key     []string
	message string
}

func (f *fault) Error() string { return strings.Join(f.key, ".") + ": " + f.message }

func faultf(key []string, format string, args ...any) error {
	return &fault{key: key, message: fmt.Sprintf(format, args...)}
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x-x != 0 })
}

// New checks a spec. An error names the place of the fault.
func New(spec Spec) (*Model, error) { return newModel(spec, nil) }

func newModel(spec Spec, from *tomltext.File) (*Model, error) {
	m := &Model{text: string(spec.Model), weight: spec.Weight, source: from}
	scope, err := m.declare(spec)
	if err == nil {
		m.tree, err = pdf.Compile(m.text, scope)
	}
	if err == nil {
		err = m.checkUse()
	}
	if err != nil {
		return nil, m.failure(err)
	}
	return m, nil
}

// failure is an error as the package returns it, with its place in the model.
func (m *Model) failure(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*pdf.Error](err); ok {
		return fmt.Errorf("likelihood: %s: %w", m.place(e.Offset), err)
	}
	if f, ok := errors.AsType[*fault](err); ok && m.source != nil {
		return fmt.Errorf("likelihood: %s: %w", m.source.At(f.key...), err)
	}
	return fmt.Errorf("likelihood: %w", err)
}

func (m *Model) declare(spec Spec) (pdf.Scope, error) {
	scope := pdf.Scope{Fixed: map[string]float64{}, Templates: map[string]pdf.Template{}, Funcs: map[string]pdf.Func{}}
	if n := len(spec.Observables); n == 0 || n > maxObservables {
		return scope, faultf([]string{"observables"}, "there are %d; want 1 to %d", n, maxObservables)
	}
	if n := len(spec.Parameters); n > maxParameters {
		return scope, faultf([]string{"parameters"}, "there are %d; the limit is %d", n, maxParameters)
	}
	var err error
	taken := map[string]bool{}
	check := func(table, name string, ok bool, format string, args ...any) {
		if !ok {
			err = cmp.Or(err, faultf([]string{table, name}, format, args...))
		}
	}
	claim := func(table, name string) {
		check(table, name, pdf.IsName(name), "a name has only letters, digits and _, and starts with no digit")
		check(table, name, !taken[name], "the name is used twice")
		taken[name] = true
	}
	for _, o := range spec.Observables {
		claim("observables", o.Name)
		check("observables", o.Name, o.Min < o.Max && finite(o.Max-o.Min), "the range [%g, %g] must be finite, and rise", o.Min, o.Max)
		scope.Observables = append(scope.Observables, pdf.Range{Name: o.Name, Low: o.Min, High: o.Max})
	}
	for _, p := range spec.Parameters {
		if claim("parameters", p.Name); p.Min == 0 && p.Max == 0 {
			p.Min, p.Max = math.Inf(-1), math.Inf(1)
		}
		check("parameters", p.Name, p.Min < p.Max, "min %g must be below max %g", p.Min, p.Max)
		check("parameters", p.Name, finite(p.Start) && p.Start >= p.Min && p.Start <= p.Max, "%g must be finite, and within [%g, %g]", p.Start, p.Min, p.Max)
		if c := p.Constraint; c != nil {
			check("parameters", p.Name, c.Sigma > 0 && finite(c.Mean, c.Sigma), "a constraint needs a finite mean, and a sigma above 0")
			p.Constraint = new(*c)
		}
		if p.Fixed {
			scope.Fixed[p.Name] = p.Start
		} else {
			scope.Free, m.free = append(scope.Free, p.Name), append(m.free, p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Templates)) {
		t := pdf.Template{Edges: slices.Clone(spec.Templates[name].Edges), Contents: slices.Clone(spec.Templates[name].Contents)}
		check("templates", name, len(t.Contents) > 0 && len(t.Edges) == len(t.Contents)+1, "want one more edge than contents, not %d and %d", len(t.Edges), len(t.Contents))
		for i, edge := range t.Edges {
			check("templates", name, finite(edge) && (i == 0 || edge > t.Edges[i-1]), "edge %d must be finite, and above the one before", i+1)
		}
		for i, content := range t.Contents {
			check("templates", name, finite(content) && content >= 0, "content %d must be finite, and not negative", i+1)
		}
		scope.Templates[name] = t
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Shapes)) {
		check("shapes", name, !pdf.Reserved(name), "a built-in shape or function has that name")
		check("shapes", name, spec.Shapes[name].Density != nil, "Density is nil")
		scope.Funcs[name] = pdf.Func(spec.Shapes[name])
	}
	return scope, err
}

// checkUse also tells yields from fractions: a model is extended unless its integral is always 1.
func (m *Model) checkUse() error {
	for _, o := range m.tree.Observables {
		if !m.tree.Used[o.Name] {
			return faultf([]string{"observables", o.Name}, "the model has no shape in it")
		}
	}
	moved := m.start()
	for i, p := range m.free {
		if !m.tree.Used[p.Name] {
			return faultf([]string{"parameters", p.Name}, "it is free, but the model does not use it")
		}
		moved[i] += min(0.01, p.Max-p.Start) * (1 + math.Sin(float64(i))/2) / 2
		moved[i] -= min(0.001, p.Start-p.Min)
	}
	for _, values := range [][]float64{m.start(), moved} {
		m.extended = m.extended || math.Abs(m.total(values)-1) > 1e-12
	}
	return nil
}

// Parameters returns the free parameters, in the order that every list of values follows.
func (m *Model) Parameters() []Parameter {
	all := slices.Clone(m.free)
	for i, p := range all {
		if p.Constraint != nil {
			all[i].Constraint = new(*p.Constraint)
		}
	}
	return all
}

func (m *Model) start() []float64 {
	values := make([]float64, len(m.free))
	for i, p := range m.free {
		values[i] = p.Start
	}
	return values
}

// orStart checks a caller's values, of which nil means the starting ones.
func (m *Model) orStart(values []float64) ([]float64, error) {
	if values == nil {
		return m.start(), nil
	}
	if len(values) != len(m.free) || !finite(values...) {
		return nil, backends.BadSetting("want %d finite values, one for each free parameter, not %v", len(m.free), values)
	}
	return values, nil
}

func (m *Model) index(name string) (int, error) {
	i := slices.IndexFunc(m.free, func(p Parameter) bool { return p.Name == name })
	if i < 0 {
		return 0, backends.BadSetting("%q is not a free parameter of the model", name)
	}
	return i, nil
}

// Extended says whether the model has yields. One with fractions, whose integral is always 1, has none.
func (m *Model) Extended() bool { return m.extended }
