package calibrate

import (
	"math"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
)

// Simulated hits may be neither smeared nor scattered, and windows of no width would find nothing.
// More material than the most is more often an error that the model lacks, such as of the field.
const (
	leastResolution, mostResolution = 0.01, 100   // mm
	leastMaterial, mostMaterial     = 0.002, 0.15 // radiation lengths
)

// sizesOf returns the sizes of the layers' sources of error, as the scales of Student's t.
func sizesOf(layers []detgeom.Layer) (sizes []float64) {
	for _, l := range layers {
		for _, variance := range [sources]float64{square(l.SigmaRPhi), square(l.SigmaAlong), highland(l.Material)} {
			sizes = append(sizes, variance/coreToVariance)
		}
	}
	return sizes
}

func highland(material float64) float64 { return float64(geometry.Highland(float32(material))) }

// setSizes is the inverse of [sizesOf], to two digits.
func setSizes(layers []detgeom.Layer, sizes []float64) {
	for i := range layers {
		l, own := &layers[i], sizes[sources*i:]
		l.SigmaRPhi = rounded(math.Sqrt(coreToVariance*own[rphiSource]), 2)
		l.SigmaAlong = rounded(math.Sqrt(coreToVariance*own[alongSource]), 2)
		material := 0.01
		for range 8 {
			material *= coreToVariance * own[scatterSource] / highland(material)
		}
		l.Material = rounded(material, 2)
	}
}

// A sizeFit finds the sizes under which some residuals are likeliest.
type sizeFit struct {
	residuals []*residual
	family    []int
	// guess stands where the residuals say nothing.
	guess []float64
}

// The priors, in the logarithm of a variance: about the guess, and about the layer before in the
// family. Few residuals tell of a track's first or last layer, which then follows its neighbour.
const guessDoubt, neighbourDoubt = 4, 0.3

// improve takes steps of Fisher scoring in the logarithms of the sizes, and returns the cost before
// the last.
func (f *sizeFit) improve(sizes []float64, steps int) (cost float64) {
	limits := sizesOf([]detgeom.Layer{
		{SigmaRPhi: leastResolution, SigmaAlong: leastResolution, Material: leastMaterial},
		{SigmaRPhi: mostResolution, SigmaAlong: mostResolution, Material: mostMaterial},
	})
	n := len(sizes)
	for range steps {
		m := newNormal(n)
		cost = f.observe(m, sizes)
		f.expect(m, sizes)
		for i, size := range sizes {
			// A size that is pushed against a limit is held, or the others would count on its step.
			if size <= limits[i%sources] && m[i][n] < 0 || size >= limits[sources+i%sources] && m[i][n] > 0 {
				m.expect(i, 0, 1e-4)
			}
		}
		for i, step := range m.solve() {
			sizes[i] = clamp(sizes[i]*math.Exp(clamp(step, -1.5, 1.5)), limits[i%sources], limits[sources+i%sources])
		}
	}
	return cost
}

func (f *sizeFit) expect(m normal, sizes []float64) {
	n, last := len(sizes), map[[2]int]int{}
	for i, size := range sizes {
		m.expect(i, math.Log(f.guess[i]/size), guessDoubt)
		kind := [2]int{f.family[i/sources], i % sources}
		if j, ok := last[kind]; ok {
			// The pull fades with the difference, as a family may turn out to hold pixels and strips.
			step := math.Log(size / sizes[j])
			w := 1 / (neighbourDoubt*neighbourDoubt + step*step/8)
			m[i][i], m[j][j], m[i][j], m[j][i] = m[i][i]+w, m[j][j]+w, m[i][j]-w, m[j][i]-w
			m[i][n], m[j][n] = m[i][n]-w*step, m[j][n]+w*step
		}
		last[kind] = i
	}
}

func (f *sizeFit) observe(m normal, sizes []float64) (cost float64) {
	const information = freedom / (2 * (freedom + 3.0))
	for _, r := range f.residuals {
		variance := r.variance(sizes)
		chi2 := r.value * r.value / variance
		cost += math.Log(variance) + robustCost(chi2)
		score := (robustWeight(chi2)*chi2 - 1) / 2
		for _, a := range r.terms {
			row, share := m[a.source], float64(a.factor)*sizes[a.source]/variance
			row[len(m)] += score * share
			share *= information / variance
			for _, b := range r.terms {
				row[b.source] += share * float64(b.factor) * sizes[b.source]
			}
		}
	}
	return cost
}

// residualsOf lists the kinks, and the smears as residuals of one source each.
func residualsOf(kinks []kink, smears []smear) (all []*residual) {
	for i := range kinks {
		all = append(all, &kinks[i].residual)
	}
	for _, s := range smears {
		rphi, along := &residual{value: s.rphi}, &residual{value: s.along}
		rphi.add(s.layer, rphiSource, 1)
		along.add(s.layer, alongSource, 1)
		all = append(all, rphi, along)
	}
	return all
}
