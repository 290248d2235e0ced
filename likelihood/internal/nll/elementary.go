package nll

import (
	"math"

	"github.com/sagitta-hep/sagitta/kernel"
)

// ln 2 in two parts, of which the first times any exponent is exact.
const ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10

// exp is good to 2 units in the last place up to 709. Below -708 it is 0.
func exp(x float64) float64 {
	const rounder = 3 << 51 // adding it leaves a whole number in the low word
	shifted := kernel.FMA(x, math.Log2E, rounder+1023)
	k := shifted - (rounder + 1023)
	r := kernel.FMA(k, -ln2Low, kernel.FMA(k, -ln2High, x))
	r2 := r * r
	even := kernel.FMA(r2, 1./479001600, 1./3628800)
	odd := kernel.FMA(r2, 1./39916800, 1./362880)
	even, odd = kernel.FMA(r2, even, 1./40320), kernel.FMA(r2, odd, 1./5040)
	even, odd = kernel.FMA(r2, even, 1./720), kernel.FMA(r2, odd, 1./120)
	even, odd = kernel.FMA(r2, even, 1./24), kernel.FMA(r2, odd, 1./6)
	series := kernel.FMA(r2, kernel.FMA(r, odd, kernel.FMA(r2, even, 0.5)), r) + 1
	_, exponent := kernel.Words(shifted)
	return kernel.Select(x < -708, 0, series*kernel.FromWords(exponent<<20, 0))
}

// log takes a positive, normal number.
func log(x float64) float64 {
	const rootHalf = 0x3fe6a09e // the high word of 1/sqrt(2)
	high, low := kernel.Words(x)
	high += 0x3ff00000 - rootHalf
	k := float64(int32(high>>20) - 1023)
	m := kernel.FromWords(high&0xfffff+rootHalf, low)
	// ln m = 2 artanh s
	s := (m - 1) / (m + 1)
	s2 := s * s
	s4 := s2 * s2
	a := kernel.FMA(s4, kernel.FMA(s4, kernel.FMA(s4, kernel.FMA(s4, 2./19, 2./15), 2./11), 2./7), 2./3)
	b := kernel.FMA(s4, kernel.FMA(s4, kernel.FMA(s4, 2./17, 2./13), 2./9), 2./5)
	return kernel.FMA(k, ln2High, kernel.FMA(s, kernel.FMA(s2, kernel.FMA(s2, b, a), 2), k*ln2Low))
}

// ratio is a/b, and 0 where b is: a shape that vanishes at an event has no share in it.
func ratio(a, b float64) float64 { return kernel.Select(kernel.Abs(b) > 1e-300, a/b, 0) }
