package calibrate

import (
	"math"
	"slices"
	"strconv"
)

// Residuals are taken to follow Student's t with this many degrees of freedom, so that hard scatters
// and wrong hits count little. Its squared scale is 1/coreToVariance of a Gaussian sample's variance.
const freedom, coreToVariance = 6, 1.28

// robustWeight is the weight that Student's t gives to a residual of that chi2.
func robustWeight(chi2 float64) float64 { return (freedom + 1) / (freedom + chi2) }

// robustCost is twice the negative log likelihood of such a residual, but for its scale.
func robustCost(chi2 float64) float64 { return (freedom + 1) * math.Log1p(chi2/freedom) }

// normal is the normal equations of a least-squares fit: each row has its right-hand side last.
type normal [][]float64

func newNormal(n int) normal {
	rows := make(normal, n)
	for i := range rows {
		rows[i] = make([]float64, n+1)
	}
	return rows
}

// observe adds a residual, given its slope in each parameter.
func (m normal) observe(slopes []float64, residual, weight float64) {
	for i, a := range slopes {
		for j, b := range slopes {
			m[i][j] += weight * a * b
		}
		m[i][len(m)] += weight * a * residual
	}
}

// expect adds a prior: that parameter i moves by step, to within sigma.
func (m normal) expect(i int, step, sigma float64) {
	m[i][i] += 1 / (sigma * sigma)
	m[i][len(m)] += step / (sigma * sigma)
}

// solve consumes the equations. Priors must have made them positive definite.
func (m normal) solve() []float64 {
	n := len(m)
	for i, pivot := range m {
		for _, row := range m[i+1:] {
			if f := row[i] / pivot[i]; f != 0 {
				for j := i; j <= n; j++ {
					row[j] -= f * pivot[j]
				}
			}
		}
	}
	x := make([]float64, n)
	for i, row := range slices.Backward(m) {
		sum := row[n]
		for j := i + 1; j < n; j++ {
			sum -= row[j] * x[j]
		}
		x[i] = sum / row[i]
	}
	return x
}

func quantile(rising []float64, share float64) float64 {
	return rising[int(share*float64(len(rising)-1)+0.5)]
}

// median sorts its values.
func median(values []float64) float64 {
	slices.Sort(values)
	return quantile(values, 0.5)
}

func square(x float64) float64 { return x * x }

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// rounded keeps so many significant digits, for a file that people read.
func rounded(x float64, digits int) float64 {
	y, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // it was just printed
	return y
}
