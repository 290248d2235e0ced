package pdf

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Cells is the number of steps in which a convolution crosses its range.
const Cells = 2048

// A convolution's arguments are the parameters that it uses.
type convolution struct {
	source, resolution *Sum
	uses               []int
	parameters         int
}

// samples holds numbers as two columns.
type samples struct{ values, slopes []float64 }

func sample(f func(float64) Number, origin, step float64, from, to int) (s samples) {
	for k := from; k <= to; k++ {
		v := f(origin + float64(k)*step)
		s.values, s.slopes = append(s.values, real(v)), append(s.slopes, Slope(v))
	}
	if !slices.ContainsFunc(s.slopes, func(v float64) bool { return v != 0 }) {
		s.slopes = nil
	}
	return s
}

// convolve sums directly, where a Fourier transform would bury the tails in its rounding. The source
// is taken beyond the range, as far as the resolution reaches, which is at most the range's width.
func (l *Leaf) convolve(args []Number) (Curve, error) {
	v := l.convolution
	parameters := make([]Number, v.parameters)
	for j, i := range v.uses {
		parameters[i] = args[j]
	}
	source, err := v.source.Project(parameters, l.Observable)
	if err != nil {
		return Curve{}, err
	}
	resolution, err := v.resolution.Project(parameters, l.Observable)
	if err != nil {
		return Curve{}, err
	}
	low, step := l.Range.Low, (l.Range.High-l.Range.Low)/Cells
	r := sample(resolution, 0, -step, -Cells, Cells)
	from, to, least := 0, 2*Cells, 1e-18*floats.Max(r.values)
	for from < to && math.Abs(r.values[from]) < least {
		from++
	}
	for from < to && math.Abs(r.values[to]) < least {
		to--
	}
	s := sample(source, low, step, from-Cells-1, to+1)
	for _, values := range [][]float64{r.values, s.values} {
		// A Gaussian whose sigma is one step has an effective width of 3.5 samples.
		if sum := floats.Sum(values); !(sum*sum > 3.5*floats.Dot(values, values)) {
			return Curve{}, errorAt(l.offset, "a shape in this convolution vanishes, or is narrower than 1/%d of the range of %s", Cells, l.Range.Name)
		}
	}
	dot := func(s, r []float64, k int) float64 {
		if s == nil || r == nil {
			return 0
		}
		return floats.Dot(s[k:k+to+1-from], r[from:to+1])
	}
	t := make([]Number, Cells+3)
	for k := range t {
		t[k] = complex(dot(s.values, r.values, k), Tiny*(dot(s.slopes, r.values, k)+dot(s.values, r.slopes, k)))
	}
	c := Curve{Table: t, At: func(x float64) Number {
		k := min(max(int((x-low)/step), 0), Cells-1)
		f := num((x-low)/step - float64(k))
		return (t[k+3]*(f+1)-t[k]*(f-2))*f*(f-1)/6 + (t[k+1]*(f-1)-t[k+2]*f)*(f+1)*(f-2)/2
	}}
	for k := range Cells {
		c.Area += (13*(t[k+1]+t[k+2]) - t[k] - t[k+3]) * num(step/24)
	}
	return c, nil
}
