package svt

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A lesson is an example in the frame of its road.
type lesson struct {
	*example
	x       coordinates
	azimuth float32
}

func (l *layout) lessonOf(e *example, rotation int32) lesson {
	hits, _ := l.slotHits(e)
	azimuth := float32(rotation) * l.stripWidth()
	return lesson{example: e, x: l.coordinatesOf(&hits, noSlot, azimuth), azimuth: azimuth}
}

// A view is one plane of lessons.
type view struct {
	used        int
	coordinates func(*lesson) *[slots]float32
	// floor is a variance, about that of float32's rounding, that keeps a perfect detector's fits finite.
	floor float64
}

var errDegenerate = errors.New("the training tracks are too much alike to give linear constants")

// moments returns the means and covariance of the coordinates and of one more number, over the
// lessons that have it.
func (v view) moments(lessons []lesson, target func(*lesson) (float32, bool)) ([]float64, *mat.SymDense, bool) {
	n := v.used + 1
	data := make([]float64, 0, n*len(lessons))
	for i := range lessons {
		if y, ok := target(&lessons[i]); ok {
			for _, x := range v.coordinates(&lessons[i])[:v.used] {
				data = append(data, float64(x))
			}
			data = append(data, float64(y))
		}
	}
	if len(data) < n*leastLessons {
		return nil, nil, false
	}
	table, means, covariance := mat.NewDense(len(data)/n, n, data), make([]float64, n), mat.NewSymDense(n, nil)
	stat.CovarianceMatrix(covariance, table, nil)
	for k := range n {
		means[k] = stat.Mean(mat.Col(nil, k, table), nil)
		covariance.SetSym(k, k, covariance.At(k, k)+v.floor)
	}
	return means, covariance, true
}

// leastLessons is the fewest from which a scalar product is learnt.
const leastLessons = 30

// regress fits a number by least squares, from the coordinates but the one skipped. It also
// returns the variance that is left.
func (v view) regress(lessons []lesson, skip int, target func(*lesson) (float32, bool)) (l linear, variance float32, ok bool) {
	means, covariance, ok := v.moments(lessons, target)
	if !ok {
		return l, 0, false
	}
	var inputs []int
	var cross []float64
	for k := range v.used {
		if k != skip {
			inputs, cross = append(inputs, k), append(cross, covariance.At(k, v.used))
		}
	}
	var (
		normal  mat.SymDense
		factors mat.Cholesky
		slopes  mat.VecDense
	)
	normal.SubsetSym(covariance, inputs)
	if !factors.Factorize(&normal) || factors.SolveVecTo(&slopes, mat.NewVecDense(len(cross), cross)) != nil {
		return l, 0, false
	}
	intercept, left := means[v.used], covariance.At(v.used, v.used)
	for i, k := range inputs {
		l.Slopes[k] = float32(slopes.AtVec(i))
		intercept, left = intercept-float64(l.Slopes[k])*means[k], left-slopes.AtVec(i)*cross[i]
	}
	l.Intercept = float32(intercept)
	return l, float32(max(left, v.floor)), true
}

// plane takes the principal components of the coordinates. The two largest are the track's
// parameters, and the others its constraints.
func (v view) plane(lessons []lesson, origin, slope func(*lesson) float32) (p plane, ok bool) {
	means, covariance, ok := v.moments(lessons, func(*lesson) (float32, bool) { return 0, true })
	var (
		components mat.EigenSym
		vectors    mat.Dense
	)
	if !ok || !components.Factorize(covariance.SliceSym(0, v.used), true) {
		return p, false
	}
	components.VectorsTo(&vectors)
	for c, variance := range components.Values(nil)[:v.used-2] {
		var mean float64
		for k := range v.used {
			p.Constraints[c].Slopes[k] = float32(vectors.At(k, c) / math.Sqrt(max(variance, v.floor)))
			mean += float64(p.Constraints[c].Slopes[k]) * means[k]
		}
		p.Constraints[c].Intercept = float32(-mean)
	}
	learn := func(skip int, target func(*lesson) float32) linear {
		l, _, learnt := v.regress(lessons, skip, func(e *lesson) (float32, bool) { return target(e), true })
		ok = ok && learnt
		return l
	}
	for k := range v.used {
		p.Guesses[k] = learn(k, func(e *lesson) float32 { return v.coordinates(e)[k] })
	}
	p.Origin, p.Slope = learn(noSlot, origin), learn(noSlot, slope)
	return p, ok
}

func (l *layout) views() (phi, z view) {
	return view{int(l.Used), func(e *lesson) *[slots]float32 { return &e.x.Phi }, 4e-12},
		view{int(l.Used), func(e *lesson) *[slots]float32 { return &e.x.Z }, 4e-6}
}

func (s *sector) chi2(e *lesson) float32 {
	return s.Phi.chi2(&e.x.Phi, noSlot) + s.Z.chi2(&e.x.Z, noSlot)
}

// addSector learns constants twice. The second time it leaves out the tracks that scattered hard.
func (b *Bank) addSector(lessons []lesson) error {
	const outlierChi2 = 100
	phi, z := b.layout.views()
	var s sector
	for range 2 {
		var okPhi, okZ bool
		s.Phi, okPhi = phi.plane(lessons, func(e *lesson) float32 { return fmath.Wrap(e.phi0 - e.azimuth) }, func(e *lesson) float32 { return e.invPt })
		s.Z, okZ = z.plane(lessons, func(e *lesson) float32 { return e.z0 }, func(e *lesson) float32 { return e.cot })
		if !okPhi || !okZ {
			return errDegenerate
		}
		lessons = slices.DeleteFunc(lessons, func(e lesson) bool { return !(s.chi2(&e) < outlierChi2) })
	}
	b.sectors = append(b.sectors, s)
	for cylinder := range b.radii {
		b.predictions = append(b.predictions, b.learnPrediction(lessons, cylinder))
	}
	return nil
}

// learnPrediction points far outside any detector where too few of a sector's tracks have a hit.
func (b *Bank) learnPrediction(lessons []lesson, cylinder int) (p prediction) {
	phi, z := b.layout.views()
	own := slices.IndexFunc(b.layout.Slots[:b.layout.Used], func(s slot) bool { return int(s.Cylinder) == cylinder })
	var okPhi, okZ bool
	p.Phi, p.VarPhi, okPhi = phi.regress(lessons, own, func(e *lesson) (float32, bool) {
		angle, _ := e.x.Course.straighten(e.hits[cylinder], b.radii[cylinder], e.azimuth)
		return angle, e.hits[cylinder].R != 0
	})
	p.Z, p.VarZ, okZ = z.regress(lessons, own, func(e *lesson) (float32, bool) {
		_, height := e.x.Course.straighten(e.hits[cylinder], b.radii[cylinder], e.azimuth)
		return height, e.hits[cylinder].R != 0
	})
	if !okPhi || !okZ {
		return prediction{Z: linear{Intercept: 1e9}, VarPhi: float32(phi.floor), VarZ: float32(z.floor)}
	}
	return p
}
