package pdf

import (
	"math"
	"sort"

	"github.com/sagitta-hep/sagitta/likelihood/internal/faddeeva"
)

// A Kind tells the shapes apart.
type Kind uint8

// The kinds of shape.
const (
	Gaussian Kind = iota
	Bifurcated
	BreitWigner
	Voigtian
	CrystalBall
	Argus
	Exponential
	Polynomial
	Chebyshev
	Histogram
	Convolution
	Custom
)

type shape struct {
	kind Kind
	// args names those after the observable. A series has any number, up to maxOrder.
	args     []string
	positive []int // which must be above 0
	curve    func(r Range, a []Number) Curve
}

var shapes = map[string]shape{
	"gaussian": {Gaussian, []string{"mean", "sigma"}, []int{1}, func(r Range, a []Number) Curve {
		return bifurcated(r, []Number{a[0], a[1], a[1]})
	}},
	"bifurcated_gaussian": {Bifurcated, []string{"mean", "left", "right"}, []int{1, 2}, bifurcated},
	"breit_wigner":        {BreitWigner, []string{"mean", "width"}, []int{1}, breitWigner},
	"voigtian":            {Voigtian, []string{"mean", "width", "sigma"}, []int{2}, voigtian},
	"crystal_ball":        {CrystalBall, []string{"mean", "sigma", "alpha", "n"}, []int{1, 3}, crystalBall},
	"argus":               {Argus, []string{"m0", "c", "p"}, []int{0}, argus},
	"exponential":         {Exponential, []string{"c"}, nil, exponential},
	"polynomial":          {kind: Polynomial, curve: polynomial},
	"chebyshev":           {kind: Chebyshev, curve: chebyshev},
}

func bifurcated(r Range, a []Number) Curve {
	low, high := num(r.Low)-a[0], num(r.High)-a[0]
	area := a[1]*bellArea(lesser(low, 0)/a[1], lesser(high, 0)/a[1]) + a[2]*bellArea(greater(low, 0)/a[2], greater(high, 0)/a[2])
	return Curve{At: func(x float64) Number {
		t := (num(x) - a[0]) / a[2]
		if x < real(a[0]) {
			t = (num(x) - a[0]) / a[1]
		}
		return exp(-t * t / 2)
	}, Area: area}
}

func breitWigner(r Range, a []Number) Curve {
	half := a[1] / 2
	// The difference of two arc tangents, as one angle.
	s, c := half*num(r.High-r.Low), half*half+(num(r.High)-a[0])*(num(r.Low)-a[0])
	angle := complex(math.Atan2(real(s), real(c)), (real(c)*imag(s)-real(s)*imag(c))/real(s*s+c*c))
	return Curve{At: func(x float64) Number { return 1 / ((num(x)-a[0])*(num(x)-a[0]) + half*half) }, Area: angle / half}
}

func voigtian(r Range, a []Number) Curve {
	if !(real(a[1]) >= 0) {
		return Curve{}
	}
	series, unit := faddeeva.Coefficients(), 1/(a[2]*math.Sqrt2)
	at := func(x float64) Number {
		u, v := (num(x)-a[0])*unit, a[1]/2*unit
		w, slope := faddeeva.W(real(u), real(v), func(k int32) float64 { return series[k] })
		return complex(max(w.Re, 0), slope.Re*imag(u)-slope.Im*imag(v))
	}
	var cuts []float64
	for d := real(a[1]/2 + a[2]); d < r.High-r.Low && len(cuts) < 100; d *= 3 {
		cuts = append(cuts, real(a[0])-d, real(a[0])+d)
	}
	return Curve{At: at, Area: integrate(at, r.Low, r.High, 1, cuts...)}
}

func crystalBall(r Range, a []Number) Curve {
	sigma, alpha, n := a[1], a[2], a[3]
	if real(alpha) < 0 {
		sigma, alpha = -sigma, -alpha
	}
	// The tail is exp(-alpha^2/2) z^-n.
	logZ := func(t Number) Number { return log(1 - alpha/n*lesser(alpha+t, 0)) }
	from, to := (num(r.Low)-a[0])/sigma, (num(r.High)-a[0])/sigma
	from, to = lesser(from, to), greater(from, to)
	near, span := logZ(to), logZ(from)-logZ(to)
	tail := n / alpha * exp((1-n)*near-alpha*alpha/2) * span * expRatio((1-n)*span)
	return Curve{At: func(x float64) Number {
		t := (num(x) - a[0]) / sigma
		core := greater(t, -alpha)
		return exp(-core*core/2 - n*logZ(t))
	}, Area: a[1] * (tail + bellArea(greater(from, -alpha), greater(to, -alpha)))}
}

func argus(r Range, a []Number) Curve {
	m0, c, p := a[0], a[1], a[2]
	if !(real(p) > -1) {
		return Curve{}
	}
	below := func(x float64) Number { return (m0 - num(x)) * (m0 + num(x)) / (m0 * m0) }
	at := func(x float64) Number {
		if u := below(x); real(u) > 0 && x > 0 {
			return num(x) * exp(c*u+p*log(u))
		}
		return 0
	}
	// upTo is the integral of u^p exp(c u) from 0, as a series with no negative term.
	upTo := func(u Number) Number {
		if real(u) <= 0 {
			return 0
		}
		front, term, sum := (p+1)*log(u), Number(1), Number(0)
		if real(c) < 0 {
			front += c * u
		}
		for k := Number(1); real(term) > 1e-18*real(sum) && real(k) < 5000; k++ {
			if sum += term / (p + k); real(c) < 0 {
				term *= -c * u / (p + k)
			} else {
				term *= c * u / k
			}
		}
		return exp(front) * sum
	}
	// Where the two ends' series would cancel or overflow, quadrature takes over.
	if real(c*below(r.High)) < -3 && r.High < real(m0) || math.Abs(real(c*below(r.Low))) > 600 {
		return Curve{At: at, Area: integrate(at, r.Low, r.High, 16, real(m0))}
	}
	return Curve{At: at, Area: m0 * m0 / 2 * (upTo(below(r.Low)) - upTo(below(r.High)))}
}

// Peak is the end of the range at which exp(c x) is greatest. The exponential is 1 there, so it
// cannot overflow.
func (r Range) Peak(c float64) float64 {
	if c > 0 {
		return r.High
	}
	return r.Low
}

func exponential(r Range, a []Number) Curve {
	origin, width := r.Peak(real(a[0])), num(r.High-r.Low)
	fall := a[0] * num(r.Low+r.High-2*origin)
	return Curve{At: func(x float64) Number { return exp(a[0] * num(x-origin)) }, Area: width * expRatio(fall)}
}

func polynomial(r Range, a []Number) Curve {
	// mean is that of x^k over the range, times k+1. So computed, it does not cancel in a narrow range.
	area, mean, power := Number(1), 1.0, 1.0
	for k, c := range a {
		power *= r.Low
		mean = mean*r.High + power
		area += c * num(mean/float64(k+2))
	}
	return Curve{At: func(x float64) (v Number) {
		for k := len(a) - 1; k >= 0; k-- {
			v = (v + a[k]) * num(x)
		}
		return 1 + v
	}, Area: area * num(r.High-r.Low)}
}

func chebyshev(r Range, a []Number) Curve {
	area := Number(1)
	for k := 2; k <= len(a); k += 2 {
		area += a[k-1] / num(float64(1-k*k))
	}
	return Curve{At: func(x float64) Number {
		t := (2*x - r.Low - r.High) / (r.High - r.Low)
		v, last, now := Number(1), 1.0, t
		for _, c := range a {
			v += c * num(now)
			last, now = now, 2*t*now-last
		}
		return v
	}, Area: area * num(r.High-r.Low)}
}

// A Template is a histogram: a bin's content is spread evenly between its edges.
type Template struct{ Edges, Contents []float64 }

func (t Template) curve(r Range, _ []Number) Curve {
	area := 0.0
	for i, content := range t.Contents {
		a, b := t.Edges[i], t.Edges[i+1]
		area += content * max(min(b, r.High)-max(a, r.Low), 0) / (b - a)
	}
	return Curve{At: func(x float64) Number {
		if x < t.Edges[0] || x > t.Edges[len(t.Contents)] {
			return 0
		}
		// The end of the range belongs to the bin below it.
		i := sort.Search(len(t.Contents)-1, func(i int) bool { return t.Edges[i+1] > x || t.Edges[i+1] == x && x == r.High })
		return num(t.Contents[i] / (t.Edges[i+1] - t.Edges[i]))
	}, Area: num(area)}
}

// A Func is a shape that a user wrote in Go.
type Func struct {
	Args     int
	Density  func(x float64, args []float64) float64
	Gradient func(x float64, args, gradient []float64)
}

func (f Func) curve(r Range, a []Number) Curve {
	values := make([]float64, len(a))
	for j := range a {
		values[j] = real(a[j])
	}
	at := func(x float64) Number {
		v := num(f.Density(x, values))
		for j := range a {
			if imag(a[j]) != 0 {
				v += complex(0, imag(a[j])*f.slope(x, values, j))
			}
		}
		return v
	}
	return Curve{At: at, Area: integrate(at, r.Low, r.High, 64)}
}

func (f Func) slope(x float64, args []float64, j int) float64 {
	scratch := append([]float64(nil), args...)
	if f.Gradient != nil {
		f.Gradient(x, args, scratch)
		return scratch[j]
	}
	h := 1e-5 * max(math.Abs(args[j]), 1e-2)
	moved := func(by float64) float64 {
		scratch[j] = args[j] + by
		return f.Density(x, scratch)
	}
	return (8*(moved(h)-moved(-h)) - (moved(2*h) - moved(-2*h))) / (12 * h)
}
