package nll

import (
	"slices"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/likelihood/internal/faddeeva"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// The plan mirrors the model's tree. It gives each node its columns, and a slot for each sum over
// events that the node needs. The first slots are those that the logarithms fill.
const (
	slotCoarse = iota
	slotFine
	slotBelow
	logSlots
)

type sum struct {
	terms []*term
	// The columns of its values, and of the likelihood's derivative by them.
	value, adjoint int
}

type term struct {
	*pdf.Term
	leaves      []*leaf
	bells, rest []*leaf // the leaves again: Gaussians that are computed together, and the others
	sums        []*sum
	value, slot int // the column leaves the coefficient out
	coefficient float64
}

type leaf struct {
	*pdf.Leaf
	pair
	slot     int // the first, of one for each argument
	constant bool
	// A cached shape keeps a column for all events. That pays if it is costly or never changes;
	// a Gaussian is computed in less time than it takes to fetch.
	cached, stale bool
	first         int // of its coefficients or tables, among the engine's numbers

	args   []float64
	curves []pdf.Curve // differentiated by each argument in turn, if the gradient needs that
	launch shapeArgs
}

// A pair is a shape's kernels. Gaussians have no value of their own, as they go through bells.
type pair struct{ value, slopes *device.Map[shapeArgs] }

var kernels = map[pdf.Kind]pair{
	pdf.Gaussian:    {nil, &gaussianSlopesKernel},
	pdf.Bifurcated:  {nil, &bifurcatedSlopesKernel},
	pdf.BreitWigner: {&breitWignerKernel, &breitWignerSlopesKernel},
	pdf.CrystalBall: {&crystalBallKernel, &crystalBallSlopesKernel},
	pdf.Argus:       {&argusKernel, &argusSlopesKernel},
	pdf.Exponential: {&exponentialKernel, &exponentialSlopesKernel},
	pdf.Polynomial:  {&seriesKernel, &seriesSlopesKernel},
	pdf.Chebyshev:   {&seriesKernel, &seriesSlopesKernel},
}

const tableNodes = pdf.Cells + 3

func take(counter *int, n int) int {
	*counter += n
	return *counter - n
}

func varies(a pdf.Scalar) bool { return len(a.Uses) > 0 }

func (e *Engine) plan(from *pdf.Sum) *sum {
	s := &sum{value: take(&e.columns, 1), adjoint: take(&e.columns, 1)}
	for _, from := range from.Terms {
		t := &term{Term: from, value: take(&e.columns, 1), slot: take(&e.slots, 1)}
		e.terms, e.used = append(e.terms, t), append(e.used, t.slot)
		for _, l := range from.Leaves {
			l := e.planLeaf(l)
			if t.leaves = append(t.leaves, l); l.value == nil && !l.cached {
				t.bells = append(t.bells, l)
			} else {
				t.rest = append(t.rest, l)
			}
		}
		for _, inner := range from.Sums {
			t.sums = append(t.sums, e.plan(inner))
		}
		s.terms = append(s.terms, t)
	}
	return s
}

func (e *Engine) planLeaf(from *pdf.Leaf) *leaf {
	// A kernel may fill four slots, whatever the shape needs.
	l := &leaf{Leaf: from, slot: take(&e.slots, 4*device.CeilDiv(len(from.Args), 4)), first: len(e.numbers)}
	l.pair, l.constant = kernels[l.Kind], len(l.Uses()) == 0
	l.cached = l.constant || l.slopes == nil
	for j, a := range l.Args {
		if varies(a) {
			e.used = append(e.used, l.slot+j)
		}
	}
	switch l.Kind {
	case pdf.Voigtian:
		e.numbers = append(e.numbers, faddeeva.Coefficients()...)
	case pdf.Polynomial, pdf.Chebyshev:
		e.numbers = append(e.numbers, make([]float64, len(l.Args))...)
		if len(l.Args) <= 4 {
			l.pair = pair{&shortSeriesKernel, &shortSeriesSlopesKernel}
		}
	case pdf.Convolution:
		e.numbers = append(e.numbers, make([]float64, (1+len(l.Args))*tableNodes)...)
	}
	e.leaves = append(e.leaves, l)
	return l
}

// bind readies a shape for the parameters, unless its arguments are as they were.
func (l *leaf) bind(parameters []pdf.Number, numbers []float64) error {
	args := make([]float64, len(l.Args))
	for j, a := range l.Arguments(parameters) {
		args[j] = real(a)
	}
	if l.curves != nil && slices.Equal(args, l.args) {
		return nil
	}
	curves := make([]pdf.Curve, max(len(args), 1))
	var c pdf.Curve
	for j := range curves {
		if l.constant && j == 0 || !l.constant && varies(l.Args[j]) {
			var err error
			if c, err = l.Curve(pdf.Numbers(args, j)); err != nil {
				return err
			}
			curves[j] = c
		}
	}
	l.args, l.curves, l.stale = args, curves, true

	a := shapeArgs{Scale: 1 / real(c.Area), First: int32(l.first), Count: int32(len(args))}
	for j := range min(len(args), len(a.P)) {
		a.P[j], a.Short[j], a.Inverse[j] = args[j], args[j], 1/args[j]
	}
	switch r := l.Range; l.Kind {
	case pdf.Exponential:
		a.Origin = r.Peak(args[0])
	case pdf.Argus:
		if !varies(l.Args[0]) && !varies(l.Args[2]) {
			a.Count = 0
		}
	case pdf.Polynomial:
		a.P[0], a.P[1], a.Step = 1, 0, 1
		copy(numbers[l.first:], args)
	case pdf.Chebyshev:
		a.P[0], a.P[1], a.Origin, a.Step = 2, 1, (r.Low+r.High)/2, 2/(r.High-r.Low)
		copy(numbers[l.first:], args)
	case pdf.Convolution:
		a.Origin, a.Step, a.Count = r.Low, pdf.Cells/(r.High-r.Low), tableNodes
		for k, v := range c.Table {
			numbers[l.first+k] = real(v)
			for j := range args {
				numbers[l.first+(1+j)*tableNodes+k] = pdf.Slope(curves[j].Table[k])
			}
		}
	}
	l.launch = a
	return nil
}
