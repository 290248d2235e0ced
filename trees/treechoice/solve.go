package treechoice

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// apart is the least share of a column's length that the columns before it must leave unexplained. With
// less, a percent of noise in the times would move its cost by more than the cost itself.
const apart = 0.01

// independent returns the places of the columns that can be told from those before them.
func independent(columns [][]float64) (places []int) {
	var basis [][]float64
	for i, column := range columns {
		rest := slices.Clone(column)
		for _, unit := range basis {
			floats.AddScaled(rest, -floats.Dot(rest, unit), unit)
		}
		if length := floats.Norm(rest, 2); length > apart*floats.Norm(column, 2) {
			floats.Scale(1/length, rest)
			basis, places = append(basis, rest), append(places, i)
		}
	}
	return places
}

// nonNegative returns the x >= 0 that brings the sum of x[i] columns[i] nearest to y, by Lawson and
// Hanson's method. No column may be 0.
func nonNegative(columns [][]float64, y []float64) ([]float64, error) {
	x, lengths := make([]float64, len(columns)), make([]float64, len(columns))
	units := make([][]float64, len(columns))
	for i, column := range columns {
		lengths[i] = floats.Norm(column, 2)
		units[i] = floats.ScaleTo(make([]float64, len(y)), 1/lengths[i], column)
	}
	var free []int
	// The bound ends a cycle that rounding could start at the solution.
	for range 4 * len(columns) {
		rest := slices.Clone(y)
		for _, i := range free {
			floats.AddScaled(rest, -x[i], units[i])
		}
		next, steepest := -1, 1e-10*floats.Norm(y, 2)
		for i, unit := range units {
			if slope := floats.Dot(rest, unit); slope > steepest && !slices.Contains(free, i) {
				next, steepest = i, slope
			}
		}
		if next < 0 {
			break
		}
		var err error
		if free, err = descend(units, y, x, append(free, next)); err != nil {
			return nil, err
		}
	}
	floats.Div(x, lengths)
	return x, nil
}

// descend moves x to the least squares of the free columns. It fixes at 0 those that would pass it, and
// returns the others.
func descend(columns [][]float64, y, x []float64, free []int) ([]int, error) {
	for len(free) > 0 {
		a := mat.NewDense(len(y), len(free), nil)
		for k, i := range free {
			a.SetCol(k, columns[i])
		}
		var best mat.VecDense
		if err := best.SolveVec(a, mat.NewVecDense(len(y), y)); err != nil {
			return nil, err
		}
		step, blocked := 1.0, -1
		for k, i := range free {
			if to := best.AtVec(k); to < 0 && x[i]/(x[i]-to) <= step {
				step, blocked = x[i]/(x[i]-to), k
			}
		}
		for k, i := range free {
			x[i] = math.Max(x[i]+step*(best.AtVec(k)-x[i]), 0)
		}
		if blocked < 0 {
			break
		}
		x[free[blocked]] = 0
		free = slices.Delete(free, blocked, blocked+1)
	}
	return free, nil
}
