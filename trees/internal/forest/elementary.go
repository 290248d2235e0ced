package forest

import "math"

// Package math gives other bits on other processors. Here float64(x*y) keeps a product from being
// fused with a sum, which is all that could differ. The fits' exp is not used: it needs fused
// operations, which are slow on a processor that lacks them.

const (
	stepBits = 8
	steps    = 1 << stepBits
	// ln 2 / steps in two parts, of which the first times any whole number below 2^21 is exact.
	stepHigh = 0x1.62e42fep-1 / steps
	stepLow  = math.Ln2/steps - stepHigh
	rounder  = 3 << 51 // adding it leaves a whole number in the low bits
)

// roots[j] is 2^(j/steps), from Taylor's series.
var roots = func() (roots [steps]float64) {
	for j := range roots {
		x, sum := float64(j)*(math.Ln2/steps), 1.0
		for n := 20.0; n > 0; n-- {
			sum = 1 + float64(sum*x)/n
		}
		roots[j] = sum
	}
	return roots
}()

// exp is good to 2 units in the last place: with x = k ln 2 / steps + r, it is 2^(k/steps) exp(r).
func exp(x float64) float64 {
	const normal = 708 // within which the result is a normal number
	if !(math.Abs(x) <= normal) {
		if math.Abs(x) <= 2*normal {
			root := exp(x / 2)
			return float64(root * root)
		}
		return max(x*math.Inf(1), 0)
	}
	shifted := float64(x*(steps/math.Ln2)) + rounder
	k := shifted - rounder
	r := x - float64(k*stepHigh) - float64(k*stepLow)
	square := r * r
	rest := r + float64(square*(0.5+float64(r*(1.0/6))+float64(square*(1.0/24))))
	power := twoTo(math.Float64bits(shifted))
	return power + float64(power*rest)
}

// twoTo is 2^(k/steps), for the bits of k + rounder.
func twoTo(bits uint64) float64 {
	return math.Float64frombits(math.Float64bits(roots[bits%steps]) + bits>>stepBits<<52)
}

// roughExp is exp(z ln 2 / steps) to 5e-10, which is ample for float32. It is short enough to be inlined.
func roughExp(z float64) float64 {
	const step = math.Ln2 / steps
	shifted := z + rounder
	r := z - (shifted - rounder)
	return float64(twoTo(math.Float64bits(shifted)) * (1 + float64(r*(step+float64(r*(step*step/2))))))
}

// inSteps gives roughExp its argument for exp(x), of which nothing beyond the range of float32 matters.
func inSteps(x float64) float64 {
	const most = 200
	if x > most {
		x = most
	} else if x < -most {
		x = -most
	}
	return float64(x * (steps / math.Ln2))
}

// log1p takes x from 0 to 1. It is 2 atanh(s), where s = x / (2 + x) is at most a third.
func log1p(x float64) float64 {
	s := x / (2 + x)
	square, sum := s*s, 0.0
	for n := 33.0; n > 0; n -= 2 {
		sum = 1/n + float64(sum*square)
	}
	return float64(2 * s * sum)
}
