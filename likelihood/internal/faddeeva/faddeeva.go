// Package faddeeva computes w(z) = exp(-z^2) erfc(-iz) in the upper half plane, by Weideman's
// rational series, in a form that kernels can call. Its error is about 1e-15 of |w|.
package faddeeva

import (
	"math"
	"sync"

	"github.com/sagitta-hep/sagitta/kernel"
)

const (
	terms = 40
	pole  = 5.3182958969449885 // sqrt(terms / sqrt 2)
)

// Coefficients are those of the series, the highest first.
var Coefficients = sync.OnceValue(func() []float64 {
	const nodes = 2 * terms
	c := make([]float64, terms)
	for k := 1 - nodes; k < nodes; k++ {
		theta := math.Pi * float64(k) / nodes
		t := pole * math.Tan(theta/2)
		f := math.Exp(-t*t) * (pole*pole + t*t) / (2 * nodes)
		for n := range c {
			c[n] += f * math.Cos(float64(terms-n)*theta)
		}
	}
	return c
})

// Complex is a complex number that a kernel can hold.
type Complex struct{ Re, Im float64 }

// times is a*b + c.
func times(a, b Complex, c float64) Complex {
	return Complex{kernel.FMA(a.Re, b.Re, kernel.FMA(-a.Im, b.Im, c)), kernel.FMA(a.Re, b.Im, a.Im*b.Re)}
}

// W returns w(x+iy) and its derivative, for y >= 0. coefficient indexes [Coefficients].
func W(x, y float64, coefficient func(int32) float64) (w, slope Complex) {
	norm := 1 / ((pole+y)*(pole+y) + x*x)
	over := Complex{(pole + y) * norm, x * norm} // 1/(pole - iz)
	z := times(Complex{pole - y, x}, over, 0)
	var p Complex
	for k := range int32(terms) {
		p = times(p, z, coefficient(k))
	}
	w = times(times(Complex{2 * p.Re, 2 * p.Im}, over, 1/math.SqrtPi), over, 0)
	slope = times(Complex{-2 * x, -2 * y}, w, 0)
	slope.Im += 2 / math.SqrtPi
	return w, slope
}
