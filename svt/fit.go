package svt

import (
	"github.com/sagitta-hep/sagitta/grid/roi"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A candidate is a combination that passed the cut on chi2.
type candidate struct {
	X             coordinates
	Sector, Event int32
	Azimuth       float32
	InvPt, Cot    float32
}

type fitArgs struct {
	Strips  strips
	Roads   []road
	Sectors []sector
	Regions roi.Set
	BeamZ   float32
}

// choose returns the hits of a road's nth combination, and the slot that it does without.
func (a *fitArgs) choose(r *road, n int32) (hits [slots]point, missing int32) {
	l := &a.Strips.Layout
	for k := range slots {
		size := kernel.Int(r.without(l, int32(k)))
		if missing == int32(k) && n >= size {
			missing, n = missing+1, n-size
		}
	}
	for k := range slots {
		has := l.has(int32(k), missing)
		base := kernel.Select(has, r.Hits[k], 1)
		higher := kernel.Int(float32(n) / float32(base)) // exact, as n is below 1<<16
		hits[k], n = a.Strips.Points[kernel.Select(has, r.First[k]+n-higher*base, 0)], higher
	}
	return hits, missing
}

//sagitta:kernel
func fitCombinations(i, j int32, a *fitArgs) (candidate, bool) {
	r, l := a.Roads[i], &a.Strips.Layout
	hits, missing := a.choose(&r, j)
	c := candidate{X: l.coordinatesOf(&hits, missing, r.Azimuth), Sector: r.Sector, Event: r.Event, Azimuth: r.Azimuth}
	var chi2, phi0, z0 float32
	for k := range kernel.Uniform(r.Sector) {
		s := &a.Sectors[k]
		chi2 = s.Phi.chi2(&c.X.Phi, missing) + s.Z.chi2(&c.X.Z, missing)
		phi0, c.InvPt = s.Phi.Origin.of(&c.X.Phi), s.Phi.Slope.of(&c.X.Phi)
		z0, c.Cot = s.Z.Origin.of(&c.X.Z), s.Z.Slope.of(&c.X.Z)
	}
	good := chi2 < l.MaxChi2
	if int32(len(a.Regions.Regions)) > 0 {
		phi0 += r.Azimuth
		good = good && a.Regions.Holds(sine(phi0+fmath.Pi/2), sine(phi0), c.Cot, z0+a.BeamZ)
	}
	return c, good
}

// sine is good to 1e-3.
func sine(angle float32) float32 {
	x := fmath.Wrap(angle)
	x = kernel.Max(kernel.Min(x, fmath.Pi-x), -fmath.Pi-x)
	return x * fmath.SinRatio(x*x)
}
