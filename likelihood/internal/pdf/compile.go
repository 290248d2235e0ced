package pdf

import (
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// A Scope is what the names in an expression stand for.
type Scope struct {
	Observables []Range  // at most 64
	Free        []string // in the order of the vector of parameters
	Fixed       map[string]float64
	Templates   map[string]Template
	Funcs       map[string]Func
}

var functions = map[string]func(Number) Number{"exp": exp, "log": log, "sqrt": sqrt}

// Reserved reports whether the language has a shape or function of that name.
func Reserved(name string) bool {
	return shapes[name].curve != nil || functions[name] != nil || name == "histogram" || name == "convolve"
}

type compiler struct {
	Scope
	text     string
	used     map[string]bool
	shapes   int
	smearing bool // inside a convolution
}

// Compile checks an expression. A fault in it is an [*Error].
func Compile(text string, scope Scope) (*Model, error) {
	s, err := parse(text)
	if err != nil {
		return nil, err
	}
	c := compiler{Scope: scope, text: text, used: map[string]bool{}}
	root, err := c.sum(s)
	return &Model{Root: root, Observables: scope.Observables, Used: c.used}, err
}

func hasShape(s *syntax) bool {
	return s.op == 'f' && functions[s.name] == nil || slices.ContainsFunc(s.args, hasShape)
}

func (c *compiler) observable(name string) int {
	return slices.IndexFunc(c.Observables, func(r Range) bool { return r.Name == name })
}

func constant(v float64) Scalar { return Scalar{At: func([]Number) Number { return num(v) }} }

func parameter(i int) Scalar { return Scalar{func(p []Number) Number { return p[i] }, []int{i}} }

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func combine(op byte, a, b Scalar) Scalar {
	return Scalar{func(p []Number) Number {
		x, y := a.At(p), b.At(p)
		switch op {
		case '+':
			return x + y
		case '-':
			return x - y
		case '*':
			return x * y
		}
		return x / y
	}, union(a.Uses, b.Uses)}
}

func (c *compiler) scalar(s *syntax) (Scalar, error) {
	switch s.op {
	case 'n':
		return constant(s.value), nil
	case 'v':
		c.used[s.name] = true
		if v, ok := c.Fixed[s.name]; ok {
			return constant(v), nil
		}
		if i := slices.Index(c.Free, s.name); i >= 0 {
			return parameter(i), nil
		}
		if c.observable(s.name) >= 0 {
			return Scalar{}, errorAt(s.from, "the observable %s can only be a shape's first argument", s.name)
		}
		return Scalar{}, errorAt(s.from, "%s is not among the parameters", s.name)
	case 'f':
		f := functions[s.name]
		if f == nil {
			return Scalar{}, errorAt(s.from, "want a number here; %s is none of exp, log and sqrt", s.name)
		}
		if len(s.args) != 1 {
			return Scalar{}, errorAt(s.from, "%s takes one argument", s.name)
		}
		a, err := c.scalar(s.args[0])
		return Scalar{func(p []Number) Number { return f(a.At(p)) }, a.Uses}, err
	}
	a, err := c.scalar(s.args[0])
	if err != nil {
		return a, err
	}
	b, err := c.scalar(s.args[1])
	return combine(s.op, a, b), err
}

func (c *compiler) sum(s *syntax) (*Sum, error) {
	sum := new(Sum)
	return sum, c.addTerms(sum, s, 1)
}

func (c *compiler) addTerms(sum *Sum, s *syntax, sign float64) error {
	if s.op == '+' || s.op == '-' {
		if err := c.addTerms(sum, s.args[0], sign); err != nil {
			return err
		}
		if s.op == '-' {
			sign = -sign
		}
		return c.addTerms(sum, s.args[1], sign)
	}
	t := &Term{Coefficient: constant(sign), Text: strings.Join(strings.Fields(c.text[s.from:s.to]), " ")}
	if err := c.addFactors(t, s); err != nil {
		return err
	}
	if t.over == 0 {
		return errorAt(s.from, "this term has no shape")
	}
	if len(sum.Terms) > 0 && t.over != sum.over {
		name := c.Observables[bits.TrailingZeros64(t.over^sum.over)].Name
		return errorAt(s.from, "only some terms of this sum have a shape in %s; a flat one is polynomial(%[1]s)", name)
	}
	sum.Terms, sum.over = append(sum.Terms, t), t.over
	return nil
}

func (c *compiler) addFactors(t *Term, s *syntax) error {
	scale := func(op byte, s *syntax) error {
		factor, err := c.scalar(s)
		t.Coefficient = combine(op, t.Coefficient, factor)
		return err
	}
	var over uint64
	switch {
	case !hasShape(s):
		return scale('*', s)
	case s.op == '*' || s.op == '/':
		if err := c.addFactors(t, s.args[0]); err != nil {
			return err
		}
		if s.op == '/' {
			return scale('/', s.args[1])
		}
		return c.addFactors(t, s.args[1])
	case s.op == 'f':
		l, err := c.leaf(s)
		if err != nil {
			return err
		}
		t.Leaves, over = append(t.Leaves, l), 1<<l.Observable
	default:
		inner, err := c.sum(s)
		if err != nil {
			return err
		}
		t.Sums, over = append(t.Sums, inner), inner.over
	}
	if twice := t.over & over; twice != 0 {
		return errorAt(s.from, "this product already has a shape in %s", c.Observables[bits.TrailingZeros64(twice)].Name)
	}
	t.over |= over
	return nil
}

func (c *compiler) leaf(s *syntax) (*Leaf, error) {
	if c.shapes++; c.shapes > maxShapes {
		return nil, errorAt(s.from, "a model has at most %d shapes", maxShapes)
	}
	if s.name == "convolve" {
		return c.convolution(s)
	}
	def, args := shapes[s.name], s.args[1:]
	if f, ok := c.Funcs[s.name]; ok {
		if def = (shape{kind: Custom, curve: f.curve}); len(args) != f.Args {
			return nil, errorAt(s.from, "%s takes an observable and %d more arguments, not %d", s.name, f.Args, len(args))
		}
	}
	switch {
	case s.name == "histogram":
		if len(args) != 1 || args[0].op != 'v' || c.Templates[args[0].name].Edges == nil {
			return nil, errorAt(s.from, "want histogram(observable, template), with one of the model's templates")
		}
		def, args = shape{kind: Histogram, curve: c.Templates[args[0].name].curve}, nil
	case def.curve == nil:
		return nil, errorAt(s.from, "%s is not a shape; there are %s, histogram and convolve", s.name, strings.Join(slices.Sorted(maps.Keys(shapes)), ", "))
	case def.args != nil && len(args) != len(def.args):
		return nil, errorAt(s.from, "want %s(observable, %s), which is %d arguments, not %d", s.name, strings.Join(def.args, ", "), len(def.args)+1, len(s.args))
	case len(args) > maxOrder:
		return nil, errorAt(s.from, "a shape has at most %d arguments after its observable", maxOrder)
	}
	l := &Leaf{Kind: def.kind, Name: s.name, Observable: c.observable(s.args[0].name), shape: def, offset: s.from}
	if s.args[0].op != 'v' || l.Observable < 0 {
		return nil, errorAt(s.args[0].from, "the first argument of %s must be one of the observables", s.name)
	}
	l.Range = c.Observables[l.Observable]
	if c.used[l.Range.Name] = true; l.Kind == Argus && l.Range.Low < 0 {
		return nil, errorAt(s.from, "argus is negative below 0, where the range of %s starts", l.Range.Name)
	}
	for _, arg := range args {
		a, err := c.scalar(arg)
		if err != nil {
			return nil, err
		}
		l.Args = append(l.Args, a)
	}
	return l, nil
}

func (c *compiler) convolution(s *syntax) (*Leaf, error) {
	if len(s.args) != 2 || c.smearing {
		return nil, errorAt(s.from, "want convolve(shape, resolution), with no convolution inside")
	}
	c.smearing = true
	defer func() { c.smearing = false }()
	source, err := c.sum(s.args[0])
	if err != nil {
		return nil, err
	}
	resolution, err := c.sum(s.args[1])
	if err != nil {
		return nil, err
	}
	if source.over != resolution.over || bits.OnesCount64(source.over) != 1 {
		return nil, errorAt(s.from, "a shape and its resolution must be in one observable, and the same")
	}
	l := &Leaf{Kind: Convolution, Name: s.name, Observable: bits.TrailingZeros64(source.over), offset: s.from}
	l.Range = c.Observables[l.Observable]
	v := &convolution{source: source, resolution: resolution, parameters: len(c.Free)}
	width := l.Range.High - l.Range.Low
	for _, sum := range []*Sum{source, resolution} {
		sum.Walk(func(t *Term) {
			v.uses = union(v.uses, t.Coefficient.Uses)
			for _, inner := range t.Leaves {
				if inner.Kind == Custom {
					l.Inner = inner.Name
				}
				if sum == resolution {
					inner.Range.Low, inner.Range.High = -width, width
				}
				v.uses = union(v.uses, inner.Uses())
			}
		})
	}
	for _, i := range v.uses {
		l.Args = append(l.Args, parameter(i))
	}
	l.convolution = v
	return l, nil
}
