package cdf

import "github.com/sagitta-hep/sagitta/kernel"

// Six coordinates give three parameters, and three constraints that are 0 for a perfect track.
const (
	coordinates = 6
	parameters  = 3
	rows        = coordinates
)

type linearRow struct {
	Slopes    [coordinates]float32
	Intercept float32
}

// A linearFit has the rows of curvature, impact parameter and phi, and then the constraints.
type linearFit [rows]linearRow

// fitColumns have a row for each fit. They are sorted by Set, so that lanes share their constants.
type fitColumns struct {
	Constants                []linearFit
	Set                      []uint32
	X0, X1, X2, X3, X4, X5   []float32
	Curvature, D0, Phi, Chi2 []float32
}

//sagitta:kernel
func fit(i int32, a *fitColumns) {
	x := [coordinates]float32{a.X0[i], a.X1[i], a.X2[i], a.X3[i], a.X4[i], a.X5[i]}
	var y [rows]float32
	var chi2 float32
	for set := range kernel.Uniform(int32(a.Set[i])) {
		var sums [rows]float32
		for r := range rows {
			row := &a.Constants[set][r]
			sums[r] = row.Intercept
			for k := range coordinates {
				sums[r] = kernel.FMA(row.Slopes[k], x[k], sums[r])
			}
		}
		y, chi2 = sums, kernel.FMA(sums[3], sums[3], kernel.FMA(sums[4], sums[4], sums[5]*sums[5]))
	}
	a.Curvature[i], a.D0[i], a.Phi[i], a.Chi2[i] = y[0], y[1], y[2], chi2
}

type batchArgs struct {
	Combinations []combination
	Columns      fitColumns
	Owner        []int32 // of each row: its combination
	Row          []int32 // of each fit, in the order of the combinations
	PhiOrigin    int32
	Chi2Max      float32
}

//sagitta:kernel
func listFits(i int32, a *batchArgs) {
	c := a.Combinations[i]
	for n := range c.fits() {
		a.Columns.Set[c.FirstFit+n], a.Owner[c.FirstFit+n] = uint32(c.set(c.leftOut(n))), i
	}
}

//sagitta:kernel
func fillColumns(i int32, a *batchArgs) {
	c, to := a.Combinations[a.Owner[i]], &a.Columns
	out := int32(to.Set[i]) % siliconLayers
	var x [siliconLayers - 1]float32
	for k := range siliconLayers - 1 {
		x[k] = float32(int32(kernel.Select(int32(k) < out, c.Hits[k], c.Hits[k+1]) & coordinateMask))
	}
	to.X0[i], to.X1[i], to.X2[i], to.X3[i] = x[0], x[1], x[2], x[3]
	// Wedge 0 has tracks from just below a full turn.
	const turn = wedges * phiPerWedge
	phi := driftPhi(c.Drift) - a.PhiOrigin
	phi += kernel.Select(phi > turn/2, int32(-turn), 0) + kernel.Select(phi < -turn/2, int32(turn), 0)
	to.X4[i], to.X5[i] = float32(phi), float32(driftCurvature(c.Drift))
	a.Row[c.FirstFit+kernel.Select(c.Absent < 0, out, 0)] = i
}

// A fitted is a combination with its best fit.
type fitted struct {
	Hits                     combination
	Set                      int32
	Curvature, D0, Phi, Chi2 float32
}

//sagitta:kernel
func keepBest(i int32, a *batchArgs) (fitted, bool) {
	c, from := a.Combinations[i], &a.Columns
	best := a.Row[c.FirstFit]
	for n := int32(1); n < c.fits(); n++ {
		row := a.Row[c.FirstFit+n]
		best = kernel.Select(from.Chi2[row] < from.Chi2[best], row, best)
	}
	f := fitted{Hits: c, Set: int32(from.Set[best]), Curvature: from.Curvature[best], D0: from.D0[best], Phi: from.Phi[best], Chi2: from.Chi2[best]}
	return f, f.Chi2 < a.Chi2Max
}
