// Package pdf compiles a model's expression to a tree of sums, products and normalised shapes. It
// does what concerns no event in particular: integrals, convolutions, curves to draw, and toys.
package pdf

import "math"

// A Range is an observable.
type Range struct {
	Name      string
	Low, High float64
}

// A Model is a compiled expression. Its parameters are the free ones; the others are constants in it.
type Model struct {
	Root        *Sum
	Observables []Range
	Used        map[string]bool // the parameters and observables that the expression names
}

// A Scalar is a function of the parameters that it uses.
type Scalar struct {
	At   func(parameters []Number) Number
	Uses []int
}

// A Sum adds terms in the same observables.
type Sum struct {
	Terms []*Term
	over  uint64 // a bit for each observable
}

// A Term is a coefficient times shapes and sums, no two of which share an observable.
type Term struct {
	Coefficient Scalar
	Leaves      []*Leaf
	Sums        []*Sum
	Text        string
	over        uint64
}

// A Leaf is a shape in one observable.
type Leaf struct {
	Kind       Kind
	Name       string
	Inner      string // the name of a user's shape inside a convolution
	Observable int
	Range      Range
	Args       []Scalar

	shape       shape
	convolution *convolution
	offset      int
}

// Walk visits every term, each before those inside it. It does not enter a convolution.
func (s *Sum) Walk(visit func(*Term)) {
	for _, t := range s.Terms {
		visit(t)
		for _, inner := range t.Sums {
			inner.Walk(visit)
		}
	}
}

// Total is the sum's integral: the expected number of events, or 1 for a sum with fractions.
func (s *Sum) Total(parameters []Number) (total Number) {
	for _, t := range s.Terms {
		total += t.total(parameters)
	}
	return total
}

func (t *Term) total(parameters []Number) Number {
	v := t.Coefficient.At(parameters)
	for _, inner := range t.Sums {
		v *= inner.Total(parameters)
	}
	return v
}

// A Curve is a shape at given arguments, not normalised, with its integral over the range.
type Curve struct {
	At   func(x float64) Number
	Area Number
	// Table holds a convolution at equal steps, from one step below the range to one above.
	Table []Number
}

// Uses lists the parameters that the shape depends on.
func (l *Leaf) Uses() (uses []int) {
	for _, a := range l.Args {
		uses = union(uses, a.Uses)
	}
	return uses
}

// Arguments evaluates the shape's arguments.
func (l *Leaf) Arguments(parameters []Number) []Number {
	args := make([]Number, len(l.Args))
	for j, a := range l.Args {
		args[j] = a.At(parameters)
	}
	return args
}

// Curve fails with an [*Error] where the arguments give no density.
func (l *Leaf) Curve(args []Number) (c Curve, err error) {
	for _, j := range l.shape.positive {
		if !(real(args[j]) > 0) {
			return c, errorAt(l.offset, "the %s of %s is %g, and must be above 0", l.shape.args[j], l.Name, real(args[j]))
		}
	}
	if l.Kind == Convolution {
		c, err = l.convolve(args)
	} else {
		c = l.shape.curve(l.Range, args)
	}
	if area := real(c.Area); err == nil && !(area > 1e-300 && area <= math.MaxFloat64) {
		err = errorAt(l.offset, "%s has no positive, finite integral over the range of %s", l.Name, l.Range.Name)
	}
	return c, err
}

func (l *Leaf) normalised(parameters []Number) (func(float64) Number, error) {
	c, err := l.Curve(l.Arguments(parameters))
	scale := 1 / c.Area
	return func(x float64) Number { return c.At(x) * scale }, err
}

// Project is the sum's density in one observable, integrated over the others.
func (s *Sum) Project(parameters []Number, observable int) (func(x float64) Number, error) {
	type product struct {
		weight Number
		factor func(float64) Number
	}
	var terms []product
	for _, t := range s.Terms {
		p := product{weight: t.Coefficient.At(parameters)}
		var err error
		for _, l := range t.Leaves {
			if l.Observable == observable {
				p.factor, err = l.normalised(parameters)
			}
		}
		for _, inner := range t.Sums {
			if inner.over>>observable&1 == 1 {
				p.factor, err = inner.Project(parameters, observable)
			} else {
				p.weight *= inner.Total(parameters)
			}
		}
		if err != nil {
			return nil, err
		}
		terms = append(terms, p)
	}
	return func(x float64) (v Number) {
		for _, p := range terms {
			v += p.weight * p.factor(x)
		}
		return v
	}, nil
}

// Area integrates a projection over a short stretch, such as a bin.
func Area(f func(float64) Number, low, high float64) float64 { return real(integrate(f, low, high, 2)) }

// Components splits the model into its outermost terms, looking inside a lone factor such as a yield.
func (m *Model) Components() (parts []*Sum, names []string) {
	only := m.Root.Terms[0]
	if len(m.Root.Terms) > 1 || len(only.Sums) != 1 {
		for _, t := range m.Root.Terms {
			parts, names = append(parts, &Sum{[]*Term{t}, t.over}), append(names, t.Text)
		}
		return parts, names
	}
	for _, t := range only.Sums[0].Terms {
		outer := *only
		outer.Sums = []*Sum{{[]*Term{t}, t.over}}
		parts, names = append(parts, &Sum{[]*Term{&outer}, outer.over}), append(names, t.Text)
	}
	return parts, names
}
