package calibrate

import (
	"math"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/internal/geometry"
)

// Simulated hits may be neither smeared nor scattered, and windows of no width would find nothing.
const (
	leastResolution, mostResolution = 0.01, 100 // mm
	leastMaterial, mostMaterial     = 0.002, 1  // radiation lengths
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

// The priors, in the logarithm of a variance: of a family about the guess, and of a layer about its family.
const familyDoubt, layerDoubt = 3, 0.7

// improve takes steps of Fisher scoring in the logarithms of the sizes, and returns the cost before
// the last. The parameters are each layer's own and, after those, each family's factor on the guess.
func (f *sizeFit) improve(sizes []float64, steps int) (cost float64) {
	limits := sizesOf([]detgeom.Layer{
		{SigmaRPhi: leastResolution, SigmaAlong: leastResolution, Material: leastMaterial},
		{SigmaRPhi: mostResolution, SigmaAlong: mostResolution, Material: mostMaterial},
	})
	n := len(sizes)
	for range steps {
		m := newNormal(2 * n)
		cost = f.observe(m, sizes)
		for i, size := range sizes {
			// The family's factor starts from 1 at each step, as its equations are linear.
			group, offset := n+sources*f.family[i/sources]+i%sources, math.Log(size/f.guess[i])
			const w = 1 / (layerDoubt * layerDoubt)
			m[i][i], m[group][group] = m[i][i]+w, m[group][group]+w
			m[i][group], m[group][i] = m[i][group]-w, m[group][i]-w
			m[i][2*n], m[group][2*n] = m[i][2*n]-w*offset, m[group][2*n]+w*offset
			m.expect(n+i, 0, familyDoubt)
			// A size that is pushed against its floor is held, or the others would count on its fall.
			if size <= limits[i%sources] && m[i][2*n] < 0 {
				m.expect(i, 0, 1e-4)
			}
		}
		for i, step := range m.solve()[:n] {
			sizes[i] = clamp(sizes[i]*math.Exp(clamp(step, -1.5, 1.5)), limits[i%sources], limits[sources+i%sources])
		}
	}
	return cost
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
