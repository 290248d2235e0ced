package pdf

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// A Number is a value in its real part, and [Tiny] times a derivative in its imaginary part. The
// square of that part is lost in rounding, so Go's complex arithmetic carries derivatives exactly.
type Number = complex128

// Tiny scales the derivative in a [Number].
const Tiny = 0x1p-200

func num(x float64) Number { return complex(x, 0) }

// Numbers converts values, to differentiate by the one at index by. No index gives plain values.
func Numbers(values []float64, by int) []Number {
	out := make([]Number, len(values))
	for i, v := range values {
		if out[i] = num(v); i == by {
			out[i] = complex(v, Tiny)
		}
	}
	return out
}

// Slope is the derivative in z.
func Slope(z Number) float64 { return imag(z) / Tiny }

// chain applies a function, given its value and slope at z.
func chain(z Number, value, slope float64) Number {
	if imag(z) == 0 {
		return num(value)
	}
	return complex(value, slope*imag(z))
}

func exp(z Number) Number {
	e := math.Exp(real(z))
	return chain(z, e, e)
}

func log(z Number) Number { return chain(z, math.Log(real(z)), 1/real(z)) }

func sqrt(z Number) Number { return chain(z, math.Sqrt(real(z)), 0.5/math.Sqrt(real(z))) }

func erfc(z Number) Number {
	x := real(z)
	return chain(z, math.Erfc(x), -2/math.SqrtPi*math.Exp(-x*x))
}

// expRatio is (exp(z) - 1)/z.
func expRatio(z Number) Number {
	if math.Abs(real(z)) < 0.02 {
		return 1 + z/2*(1+z/3*(1+z/4*(1+z/5*(1+z/6*(1+z/7*(1+z/8))))))
	}
	return (exp(z) - 1) / z
}

// bellArea is the integral of exp(-t^2/2) from a to b, which keeps its digits in either tail.
func bellArea(a, b Number) Number {
	if real(a+b) < 0 {
		a, b = -b, -a
	}
	return math.SqrtPi / math.Sqrt2 * (erfc(a/math.Sqrt2) - erfc(b/math.Sqrt2))
}

func lesser(a, b Number) Number {
	if real(a) < real(b) {
		return a
	}
	return b
}

func greater(a, b Number) Number { return -lesser(-a, -b) }

var legendre = sync.OnceValue(func() (rule struct{ x, w [12]float64 }) {
	quad.Legendre{}.FixedLocations(rule.x[:], rule.w[:], 0, 1)
	return rule
})

func panel(f func(float64) Number, a, b float64) (sum Number) {
	rule := legendre()
	for i, x := range rule.x {
		sum += num(rule.w[i]) * f(a+x*(b-a))
	}
	return sum * num(b-a)
}

// integrate is adaptive Gauss-Legendre quadrature, to about 1e-13. It starts from equal panels, cut
// again where f is known to change quickly.
func integrate(f func(float64) Number, low, high float64, panels int, cuts ...float64) (total Number) {
	cuts = slices.DeleteFunc(cuts, func(x float64) bool { return !(x > low && x < high) })
	for i := range panels {
		cuts = append(cuts, low+(high-low)*float64(i)/float64(panels))
	}
	slices.Sort(cuts)
	cuts = append(cuts, high)
	first, size := make([]Number, len(cuts)-1), 0.0
	for i := range first {
		first[i] = panel(f, cuts[i], cuts[i+1])
		size += math.Abs(real(first[i]))
	}
	splitsLeft := 2000
	var refine func(a, b float64, whole Number) Number
	refine = func(a, b float64, whole Number) Number {
		middle := (a + b) / 2
		left, right := panel(f, a, middle), panel(f, middle, b)
		if splitsLeft--; splitsLeft < 0 || !(math.Abs(real(left+right-whole)) > 1e-13*size) {
			return left + right
		}
		return refine(a, middle, left) + refine(middle, b, right)
	}
	for i, whole := range first {
		total += refine(cuts[i], cuts[i+1], whole)
	}
	return total
}
