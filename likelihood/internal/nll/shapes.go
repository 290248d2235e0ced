package nll

import (
	"math"

	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/likelihood/internal/faddeeva"
)

// Each shape has two kernels. The first multiplies a term's column by the shape. The second sums
// the derivatives of the shape's logarithm, weighted by the term's share of each event.

// shapeArgs serves every shape. Package pdf defines the shapes and the order of their arguments.
type shapeArgs struct {
	P, Inverse [4]float64 // the shape's arguments, and their reciprocals
	Scale      float64    // 1 over its integral
	// A series runs in t = (x-Origin)*Step, and a table is indexed by it.
	Origin, Step float64
	Short        [4]float64
	Numbers      []float64 // Count coefficients or nodes, from First
	First, Count int32
	Skip         int32 // how many of a series' coefficients come before those to differentiate by
	Fresh        int32 // 1 for a term's first factor
	X, Out       []float64
	Share        []float64
	Sums         sums
}

func (a *shapeArgs) multiply(i int32, v float64) {
	v *= a.Scale
	if a.Fresh == 0 {
		v *= a.Out[i]
	}
	a.Out[i] = v
}

// weigh sums the first n slopes over the events of lane i.
func (a *shapeArgs) weigh(i int32, n int, slopes func(x float64) [4]float64) {
	var total [4]float64
	for row := range a.Sums.Rows {
		e := i + row*a.Sums.Lanes
		s := slopes(a.X[e])
		for j := range n {
			total[j] = kernel.FMA(a.Share[e], s[j], total[j])
		}
	}
	a.Sums.store(i, n, total)
}

// A bell is a Gaussian, which may be bifurcated.
type bell struct {
	Mean, Left, Right float64 // the last two are 1/sigma
	X                 []float64
}

func (b *bell) square(i int32) float64 {
	d := b.X[i] - b.Mean
	t := kernel.Max(d*-b.Left, d*b.Right)
	return t * t
}

type bellArgs struct {
	Shape   shapeArgs // Count is the number of bells
	A, B, C bell
}

// bells is a product of up to three, which then need only one exponential.
//
//sagitta:kernel
func bells(i int32, a *bellArgs) {
	sum := a.A.square(i)
	if a.Shape.Count > 1 {
		sum += a.B.square(i)
	}
	if a.Shape.Count > 2 {
		sum += a.C.square(i)
	}
	a.Shape.multiply(i, exp(-0.5*sum))
}

//sagitta:kernel
func gaussianSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 2, func(x float64) [4]float64 {
		t := (x - a.P[0]) * a.Inverse[1]
		byMean := t * a.Inverse[1]
		return [4]float64{byMean, byMean * t}
	})
}

//sagitta:kernel
func bifurcatedSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 3, func(x float64) [4]float64 {
		left, right := kernel.Min(x-a.P[0], 0)*a.Inverse[1], kernel.Max(x-a.P[0], 0)*a.Inverse[2]
		l, r := left*a.Inverse[1], right*a.Inverse[2]
		return [4]float64{l + r, l * left, r * right}
	})
}

func (a *shapeArgs) lorentzian(x float64) float64 {
	d := x - a.P[0]
	return 1 / kernel.FMA(d, d, 0.25*a.P[1]*a.P[1])
}

//sagitta:kernel
func breitWigner(i int32, a *shapeArgs) { a.multiply(i, a.lorentzian(a.X[i])) }

//sagitta:kernel
func breitWignerSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 2, func(x float64) [4]float64 {
		v := a.lorentzian(x)
		return [4]float64{2 * (x - a.P[0]) * v, -0.5 * a.P[1] * v}
	})
}

//sagitta:kernel
func exponential(i int32, a *shapeArgs) { a.multiply(i, exp(a.P[0]*(a.X[i]-a.Origin))) }

//sagitta:kernel
func exponentialSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 1, func(x float64) [4]float64 { return [4]float64{x - a.Origin} })
}

// tail gives the Crystal Ball's t, signed so that the tail is below -alpha, and the base z of its
// power law, which is 1 in the core.
func (a *shapeArgs) tail(x float64) (sign, t, alpha, z float64) {
	sign, alpha = kernel.Select(a.P[2] < 0, -1.0, 1.0), kernel.Abs(a.P[2])
	t = (x - a.P[0]) * (sign * a.Inverse[1])
	return sign, t, alpha, 1 - alpha*a.Inverse[3]*kernel.Min(alpha+t, 0)
}

//sagitta:kernel
func crystalBall(i int32, a *shapeArgs) {
	_, t, alpha, z := a.tail(a.X[i])
	t = kernel.Max(t, -alpha)
	a.multiply(i, exp(-0.5*t*t-a.P[3]*log(z)))
}

//sagitta:kernel
func crystalBallSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 4, func(x float64) [4]float64 {
		sign, t, alpha, z := a.tail(x)
		over := 1 / z
		fall := kernel.Max(t, -alpha) * over * a.Inverse[1]
		byAlpha := kernel.Select(t < -alpha, (2*alpha+t)*over-alpha, 0)
		return [4]float64{sign * fall, t * fall, sign * byAlpha, 1 - over - log(z)}
	})
}

// below is ARGUS's u = 1 - (x/m0)^2.
func (a *shapeArgs) below(x float64) float64 {
	return (a.P[0] - x) * (a.P[0] + x) * (a.Inverse[0] * a.Inverse[0])
}

//sagitta:kernel
func argus(i int32, a *shapeArgs) {
	u := a.below(a.X[i])
	var v float64
	if a.P[2] == 0.5 {
		v = kernel.Sqrt(u) * exp(a.P[1]*u)
	} else {
		v = exp(a.P[1]*u + a.P[2]*log(u))
	}
	a.multiply(i, kernel.Select(u > 0, a.X[i]*v, 0))
}

// Most fits fix m0 and p, whose slopes are the costly ones. Count is then 0.
//
//sagitta:kernel
func argusSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 3, func(x float64) (s [4]float64) {
		u := a.below(x)
		u = kernel.Select(u > 0, u, 1)
		if s[1] = u; a.Count != 0 {
			s[0], s[2] = (a.P[2]/u+a.P[1])*(1-u)*(2*a.Inverse[0]), log(u)
		}
		return s
	})
}

// A basis runs through B[k+1] = P[0] t B[k] - P[1] B[k-1]: the powers of t, or Chebyshev's polynomials.
type basis struct{ t, last, now float64 }

func (a *shapeArgs) basis(x float64) basis {
	t := (x - a.Origin) * a.Step
	return basis{a.P[0] * t, 1, t}
}

func (b *basis) next(a *shapeArgs) float64 {
	b.last, b.now = b.now, kernel.FMA(b.t, b.now, -a.P[1]*b.last)
	return b.last
}

func (a *shapeArgs) sumSeries(x float64) float64 {
	b, v := a.basis(x), 1.0
	for k := range a.Count {
		v = kernel.FMA(a.Numbers[a.First+k], b.next(a), v)
	}
	return v
}

//sagitta:kernel
func series(i int32, a *shapeArgs) { a.multiply(i, a.sumSeries(a.X[i])) }

//sagitta:kernel
func seriesSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 4, func(x float64) (s [4]float64) {
		b, over := a.basis(x), ratio(1, a.sumSeries(x))
		for range a.Skip {
			b.next(a)
		}
		for j := range 4 {
			s[j] = b.next(a) * over
		}
		return s
	})
}

// firstFour is a series of up to four terms, which needs no loop. Those that it lacks have 0 in Short.
func (a *shapeArgs) firstFour(x float64) (terms [4]float64, v float64) {
	b := a.basis(x)
	v = 1
	for j := range 4 {
		terms[j] = b.next(a)
		v = kernel.FMA(a.Short[j], terms[j], v)
	}
	return terms, v
}

//sagitta:kernel
func shortSeries(i int32, a *shapeArgs) {
	_, v := a.firstFour(a.X[i])
	a.multiply(i, v)
}

//sagitta:kernel
func shortSeriesSlopes(i int32, a *shapeArgs) {
	a.weigh(i, 4, func(x float64) [4]float64 {
		s, v := a.firstFour(x)
		over := ratio(1, v)
		return [4]float64{s[0] * over, s[1] * over, s[2] * over, s[3] * over}
	})
}

// interpolate is the cubic through the four nearest nodes of a table that has a spare node at each end.
//
//sagitta:kernel
func interpolate(i int32, a *shapeArgs) {
	t := (a.X[i] - a.Origin) * a.Step
	cell := kernel.Max(kernel.Min(kernel.Int(t), a.Count-4), 0)
	f, k := t-float64(cell), a.First+cell
	outer := (a.Numbers[k+3]*(f+1) - a.Numbers[k]*(f-2)) * f * (f - 1)
	inner := (a.Numbers[k+1]*(f-1) - a.Numbers[k+2]*f) * (f + 1) * (f - 2)
	a.multiply(i, outer*(1./6)+inner*0.5)
}

type voigtArgs struct {
	Shape                    shapeArgs
	ByMean, ByWidth, BySigma []float64
}

// voigtian stores Re w(z), z = (x - mean + i width/2)/(sigma sqrt 2), with its derivatives.
//
//sagitta:kernel
func voigtian(i int32, v *voigtArgs) {
	a := &v.Shape
	unit := a.Inverse[2] * (1 / math.Sqrt2)
	x, y := (a.X[i]-a.P[0])*unit, 0.5*a.P[1]*unit
	w, slope := faddeeva.W(x, y, func(k int32) float64 { return a.Numbers[a.First+k] })
	unit *= a.Scale
	a.Out[i] = kernel.Max(w.Re, 0) * a.Scale
	v.ByMean[i], v.ByWidth[i] = -slope.Re*unit, -0.5*slope.Im*unit
	v.BySigma[i] = (y*slope.Im - x*slope.Re) * unit * math.Sqrt2
}
