package triplets

import (
	"github.com/sagitta-hep/sagitta/internal/fmath"
	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/grid"
	"github.com/sagitta-hep/sagitta/internal/kernel"
)

// formTriplets tests a pair, and completes it with the likeliest hit on the layers beyond.
//
//sagitta:kernel
func formTriplets(i, inner int32, a *args) (Triplet, bool) {
	run := a.InnerRuns[i]
	t := Triplet{Inner: inner, Middle: run.Middle, Outer: grid.None}
	p := newPair(&a.Detector.Beam, a.Grid.Hits[inner].At, a.Grid.Hits[run.Middle].At)
	for k := range kernel.Uniform(run.Job) {
		l, event := a.job(k)
		if e := a.errorsOf(&p, l); a.admits(&p, &e, l) {
			a.complete(&t, &p, &e, l, event)
		}
	}
	return t, t.Outer != grid.None
}

// pairErrors are the variances that blur a pair's track. Those of angles are in the transverse plane.
type pairErrors struct {
	Beam                 float32 // d0, with the scattering up to the inner hit
	InnerLeft, InnerUp   float32
	MiddleLeft, MiddleUp float32
	Kink                 float32 // at the middle layer
	Curvature, Z0        float32
	Secant2              float32 // 1 + cot^2
}

func (a *args) errorsOf(p *pair, l *link) pairErrors {
	inner, middle := &a.Detector.Layers[l.Inner], &a.Detector.Layers[l.Middle]
	cot2 := p.Cot * p.Cot
	e := pairErrors{Secant2: 1 + cot2}
	innerSin2, middleSin2 := fmath.Square(0.5*p.Curvature*p.InnerR), fmath.Square(0.5*p.Curvature*p.MiddleR)
	e.InnerLeft, e.InnerUp = inner.Errors(cot2, innerSin2)
	e.MiddleLeft, e.MiddleUp = middle.Errors(cot2, middleSin2)
	secant, tan := kernel.Sqrt(e.Secant2), 1/kernel.Abs(p.Cot)
	innerPath := secant * kernel.Select(inner.Shape == geometry.Cylinder, 1+0.6*innerSin2, tan)
	middlePath := secant * kernel.Select(middle.Shape == geometry.Cylinder, 1+0.6*middleSin2, tan)

	lever := 2 / (p.Lead * (p.Lead + p.Gap))
	invPt2 := fmath.Square(l.InvBend)*(p.Curvature*p.Curvature+fmath.Square(lever*a.SigmaD0)) + a.Nominal2
	invPt2 = kernel.Min(invPt2, a.MaxInvPt*a.MaxInvPt+a.Nominal2)
	scatter := a.Scatter * invPt2 * (1 + geometry.PionMass*geometry.PionMass*invPt2/e.Secant2)
	e.Kink = scatter * middle.Scatter * middle.Depths(middlePath)
	upstream := scatter * inner.Scatter * l.Upstream * inner.Depths(innerPath) * p.Lead * p.Lead
	e.Beam = a.SigmaD0*a.SigmaD0 + upstream
	e.Curvature = geometry.CurvatureVariance(p.Lead, p.Gap, e.Beam, e.InnerLeft, e.MiddleLeft, 0)
	back := p.Lead / p.Gap
	e.Z0 = e.InnerUp*fmath.Square(1+back) + e.MiddleUp*back*back + e.Beam*e.Secant2
	return e
}

// admits is the pair filter: momentum, origin along the beam, and a course that the link serves.
func (a *args) admits(p *pair, e *pairErrors, l *link) bool {
	curvature := kernel.Abs(p.Curvature)
	excess := kernel.Max(curvature-kernel.Abs(l.Bend)*a.MaxInvPt, 0)
	beyond := kernel.Max(kernel.Abs(p.Z0)-a.MaxZ0, 0)
	return excess*excess <= pairSigmas*pairSigmas*e.Curvature && 0.5*curvature*p.MiddleR <= maxSine &&
		beyond*beyond <= pairSigmas*pairSigmas*e.Z0 && p.Cot >= l.CotMin && p.Cot <= l.CotMax && p.MiddleR > p.InnerR &&
		a.Regions.Holds(p.DX, p.DY, p.Cot, p.Z0+a.Detector.Beam.Z)
}

// A third is the best hit so far with which to complete a pair.
type third struct {
	Hit, Layer int32
	Gain       float32
	Arc, Left  float32 // from the middle hit; variance of its position
}

// complete predicts the pair's track onto the layers that follow, and filters the best triplet.
func (a *args) complete(t *Triplet, p *pair, e *pairErrors, l *link, event int32) {
	h := p.Chord.Helix(p.Middle, geometry.Head, p.Curvature*l.Ratio)
	best := third{Hit: grid.None, Gain: a.MinGain}
	holes, prior := l.Skipped, a.pairEvidence(p, e, l, event)-float32(l.Skipped)*a.Detector.Layers[l.Middle].HoleCost
	for k := l.ThirdBegin; k < l.ThirdEnd && holes <= a.Holes; k++ {
		index := a.Thirds[k]
		layer, bins := &a.Detector.Layers[index], a.Grid.Of(event, index)
		arc, ok := h.To(layer)
		there := h.After(arc)
		inside := layer.Inside(there.Along(layer))
		if !(ok && arc.Length > 0 && inside > -edge) {
			continue
		}
		c := there.Cross(layer)
		left, up := e.extrapolate(p, l, arc.Length)
		s := c.Spread(layer, left, 0, up)
		// Only hits that could beat the best so far are looked for.
		if peak := prior + grid.Peak(s.Det(), c.Density(a.Grid.Occupancy(bins, layer))); peak > best.Gain {
			m := a.Grid.Search(bins, layer, &there, &c, s, grid.Chi2At(peak-best.Gain, a.MaxChi2))
			if m.Crowded {
				t.Outer = t.Middle
				return
			}
			if m.Hit[0] != grid.None {
				best = third{Hit: m.Hit[0], Layer: index, Gain: peak - grid.Falloff(m.Chi2[0]), Arc: arc.Length}
				best.Left, _ = layer.Errors(p.Cot*p.Cot, fmath.Square(0.5*p.Curvature*p.MiddleR))
			}
		}
		if inside > edge {
			holes++
			prior -= layer.HoleCost
		}
	}
	if best.Hit != grid.None {
		t.Place = event<<(3*layerBits) | best.Layer<<(2*layerBits) | l.Middle<<layerBits | l.Inner
		a.filter(t, p, e, l, &best)
	}
}

// edge is how near to a layer's rim, in mm, a track may either hit or miss it.
const edge = 3

// extrapolate returns the variances, to the left and in z, of the track at an arc beyond the middle
// hit. The weights are those of a parabola through the beam and both hits, and of a line through the hits.
func (e *pairErrors) extrapolate(p *pair, l *link, arc float32) (left, up float32) {
	span, total := p.Gap+arc, p.Lead+p.Gap+arc
	inv := 1 / (p.Lead * p.Gap * (p.Lead + p.Gap))
	beam, inner, middle := span*arc*p.Gap*inv, total*arc*(p.Lead+p.Gap)*inv, total*span*p.Lead*inv
	kink := e.Kink * arc * arc
	left = beam*beam*e.Beam + inner*inner*e.InnerLeft + middle*middle*e.MiddleLeft + kink +
		l.RatioVar*fmath.Square(0.5*p.Curvature*arc*span)
	ahead := arc / p.Gap
	up = ahead*ahead*e.InnerUp + fmath.Square(1+ahead)*e.MiddleUp + kink*e.Secant2 +
		left*fmath.Square(0.5*p.Cot*p.Curvature*span)
	return left, up
}

// filter fits a circle to the three hits alone, and keeps the triplet if that comes near the beam
// and is stiff enough.
func (a *args) filter(t *Triplet, p *pair, e *pairErrors, l *link, outer *third) {
	circle := geometry.Riemann(p.Inner, p.Middle, a.Grid.Hits[outer.Hit].At)
	variance := geometry.CurvatureVariance(p.Gap, outer.Arc, e.InnerLeft, e.MiddleLeft, outer.Left, e.Kink) +
		p.Curvature*p.Curvature*(l.RatioVar+fmath.Square(1-l.Ratio))
	d0 := circle.Distance(a.Detector.Beam.X, a.Detector.Beam.Y)
	d0Variance := e.Beam + variance*fmath.Square(0.5*p.Lead*(p.Lead+p.Gap))
	// The pair's circle scatters at the inner hit and this one at the middle hit, so they are independent.
	weight := e.Curvature / (variance + l.Ratio*l.Ratio*e.Curvature)
	t.InvPt = l.InvBend * (p.Curvature + weight*l.Ratio*(circle.Curvature()-l.Ratio*p.Curvature))
	t.InvPtVar = l.InvBend * l.InvBend * weight * variance
	t.Cot, t.Gain = p.Cot, outer.Gain
	excess := kernel.Max(kernel.Abs(t.InvPt)-a.MaxInvPt, 0)
	if d0*d0 <= a.MaxChi2*d0Variance && excess*excess <= pairSigmas*pairSigmas*t.InvPtVar {
		t.Outer = outer.Hit
	}
}

// softInvPt, in 1/GeV, is the range over which most particles' q/pT is spread evenly.
const softInvPt = 4

// pairEvidence is the log of the odds that a pair is a track's: the density of inner hits that the
// beam spot and the spectrum lead one to expect, over that of bystanders.
func (a *args) pairEvidence(p *pair, e *pairErrors, l *link, event int32) float32 {
	inner := &a.Detector.Layers[l.Inner]
	varZ0 := a.Detector.Beam.SigmaZ*a.Detector.Beam.SigmaZ + e.Z0
	phiRange := p.Gap * (softInvPt*kernel.Abs(l.Bend) + 2*kernel.Sqrt(e.Curvature))
	etaRange := kernel.Sqrt(2*fmath.Pi*varZ0/e.Secant2) * p.Gap / (p.Lead * (p.Lead + p.Gap))
	return -0.5*p.Z0*p.Z0/varZ0 - fmath.Log(phiRange*etaRange*a.Grid.Occupancy(a.Grid.Of(event, l.Inner), inner)+leastBystanders)
}

// leastBystanders caps a pair's evidence: however empty the event, two hits are little proof.
const leastBystanders = 0.05

// flagCrowded reports the pairs whose search was given up.
//
//sagitta:kernel
func flagCrowded(i int32, a *args) {
	if t := &a.Triplets[i]; t.Outer == t.Middle {
		kernel.AtomicMax(a.Crowded, 0, 1)
	}
}
