package nll

import (
	"math"

	"github.com/sagitta-hep/sagitta/kernel"
)

// rows is the number of events in a lane. Lane i of a block holds its events i, i+Lanes and so on.
const rows = 8

// sums are where a kernel leaves up to four sums for each lane of a block.
type sums struct {
	// Rows is always rows. As a constant it would unroll the loops, which drivers compile slowly.
	Rows, Lanes, Offset int32
	S0, S1, S2, S3      []float64
}

func (s *sums) store(i int32, n int, total [4]float64) {
	s.S0[i+s.Offset] = total[0]
	if n > 1 {
		s.S1[i+s.Offset] = total[1]
	}
	if n > 2 {
		s.S2[i+s.Offset] = total[2]
	}
	if n > 3 {
		s.S3[i+s.Offset] = total[3]
	}
}

type columnArgs struct {
	Factor       float64
	Fresh        int32
	A, B, C, Out []float64
	Sums         sums
}

// addTerm adds a term, times its coefficient, to a sum.
//
//sagitta:kernel
func addTerm(i int32, a *columnArgs) {
	v := a.Factor * a.A[i]
	if a.Fresh == 0 {
		v += a.Out[i]
	}
	a.Out[i] = v
}

// column multiplies a term by a factor that is already computed.
//
//sagitta:kernel
func column(i int32, a *shapeArgs) { a.multiply(i, a.X[i]) }

// descend gives the likelihood's derivative by an inner sum B, from the share A of the term around it.
//
//sagitta:kernel
func descend(i int32, a *columnArgs) { a.Out[i] = a.Factor * ratio(a.A[i], a.B[i]) }

// share multiplies a term A by the likelihood's derivative B by its sum. The total is the
// derivative by the term's coefficient.
//
//sagitta:kernel
func share(i int32, a *columnArgs) {
	var total [4]float64
	for row := range a.Sums.Rows {
		e := i + row*a.Sums.Lanes
		s := a.A[e] * a.B[e]
		a.Out[e] = s
		total[0] += s
	}
	a.Sums.store(i, 1, total)
}

// storedSlope weighs a cached shape's derivative C, over its value B, by the share A.
//
//sagitta:kernel
func storedSlope(i int32, a *columnArgs) {
	var total [4]float64
	for row := range a.Sums.Rows {
		e := i + row*a.Sums.Lanes
		total[0] = kernel.FMA(a.A[e], ratio(a.C[e], a.B[e]), total[0])
	}
	a.Sums.store(i, 1, total)
}

type logArgs struct {
	// Below Floor the logarithm goes on as a straight line, whose slope leads back to positive densities.
	Floor, InverseFloor float64
	// Adding Rounder rounds a term so coarsely that any sum of such terms is exact.
	Rounder              float64
	Density, Weight, Out []float64
	Sums                 sums
}

// logarithms sums w ln(density) as an exact part and the remainders, and counts the events that lie
// below the floor.
//
//sagitta:kernel
func logarithms(i int32, a *logArgs) {
	var total [4]float64
	add := func(term float64) {
		coarse := (term + a.Rounder) - a.Rounder
		total[0] += coarse
		total[1] += term - coarse
	}
	// Events of one weight share a logarithm, if their product is safe. A NaN is not.
	product, least, weight, unlike := 1.0, 1.0, a.Weight[i], 0.0
	for row := range a.Sums.Rows {
		e := i + row*a.Sums.Lanes
		product, least = product*a.Density[e], kernel.Min(least, a.Density[e])
		unlike += kernel.Abs(a.Weight[e] - weight)
	}
	if unlike == 0 && least > kernel.Max(a.Floor, 1e-36) && product <= math.MaxFloat64 {
		add(weight * log(product))
	} else {
		for row := range a.Sums.Rows {
			e := i + row*a.Sums.Lanes
			f := a.Density[e]
			add(a.Weight[e] * (log(kernel.Max(f, a.Floor)) + kernel.Min(f-a.Floor, 0)*a.InverseFloor))
			total[2] += kernel.Select(f >= a.Floor && f <= math.MaxFloat64, 0.0, 1.0)
		}
	}
	a.Sums.store(i, 3, total)
}

// reciprocals gives the derivative of w ln(density) by the density.
//
//sagitta:kernel
func reciprocals(i int32, a *logArgs) { a.Out[i] = a.Weight[i] / kernel.Max(a.Density[i], a.Floor) }
