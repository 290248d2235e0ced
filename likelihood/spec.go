package likelihood

import "strings"

// An Expr is a model, or a part of one, in the language of a model file. A number or a name is one too.
type Expr string

// Call applies a shape to its observable and arguments, as in Call("gaussian", "x", "mean", "0.5").
func Call(shape string, args ...Expr) Expr { return Expr(shape) + join(", ", args) }

// Sum adds terms, each of which has its yield or fraction as a factor.
func Sum(terms ...Expr) Expr { return join(" + ", terms) }

// Product multiplies coefficients, and shapes in different observables.
func Product(factors ...Expr) Expr {
	texts := make([]string, len(factors))
	for i, f := range factors {
		if texts[i] = string(f); strings.ContainsAny(texts[i], "+-") {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return Expr(strings.Join(texts, " * "))
}

func join(separator string, parts []Expr) Expr {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = string(p)
	}
	return Expr("(" + strings.Join(texts, separator) + ")")
}

// A Spec describes a model.
type Spec struct {
	Model       Expr
	Observables []Observable
	Parameters  []Parameter
	// Templates are named by histogram(observable, name).
	Templates map[string]Template
	// Shapes are called by their names, as the built-in ones are. They run only on the backend cpu.
	Shapes map[string]Shape
	// Weight names the column that [Model.ReadData] takes weights from, if any.
	Weight string
}

// An Observable is a column of the data, with the range over which shapes are normalised. Both ends
// belong to it.
type Observable struct {
	Name     string
	Min, Max float64
}

// A Parameter may be named any number of times in a model.
type Parameter struct {
	Name  string
	Start float64
	// Min and Max may be infinite. If both are 0 there are no limits.
	Min, Max float64
	Fixed    bool
	// Constraint, if not nil, adds ((value - Mean)/Sigma)^2 / 2 to the NLL of a free parameter.
	Constraint *Constraint
}

// A Constraint is an outside measurement of a parameter.
type Constraint struct{ Mean, Sigma float64 }

// A Template is a histogram, with one more edge than contents. Edges rise. A bin's content is spread
// evenly between its edges.
type Template struct{ Edges, Contents []float64 }

// A Shape is a density written in Go, which is normalised by quadrature. Its functions are called
// from several goroutines at once, and must not keep or change args.
type Shape struct {
	// Args is the number of arguments after the observable.
	Args    int
	Density func(x float64, args []float64) float64
	// Gradient sets the derivatives of Density by each argument. If it is nil, they are taken numerically.
	Gradient func(x float64, args, gradient []float64)
}
