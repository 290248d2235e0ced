package wedges

import (
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/grid"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
	"github.com/sagitta-hep/sagitta/triplets"
)

// scatter turns a zone's variance of scattering into that of a track's azimuth, given 1/pT^2.
func (a *args) scatter(invPt2, secant2 float32) float32 {
	invPt2 += a.Field.NominalInvPt * a.Field.NominalInvPt
	return secant2 * geometry.InvBetaP2(invPt2/secant2)
}

// depths is how many times its material a track meets in the zone's layer.
func (z *zone) depths(secant2 float32) float32 {
	return z.Layer.Depths(kernel.Sqrt(secant2 / kernel.Select(z.Layer.Shape == geometry.Cylinder, 1, kernel.Max(secant2-1, 0.01))))
}

// coarsest returns the variances, to the left and in z, of the zone's points or of the next ones.
func (z *zone) coarsest(cot2 float32) (left, up float32) {
	along := kernel.Max(z.Layer.VarAlong, z.NextAlong)
	return kernel.Max(z.Layer.VarRPhi, z.NextRPhi), along * kernel.Select(z.Layer.Shape == geometry.Cylinder, 1, cot2)
}

// A tolerance is how much an inner and an outer doublet of one track may differ at a middle point.
// Each variance has a part from resolution, and one from scattering that goes with curvature^2.
type tolerance struct {
	Cot, CotScatter             float32
	Curvature, CurvatureScatter float32
}

// setTolerances has an item for each point.
//
//sagitta:kernel
func setTolerances(i int32, a *args) {
	if a.OuterEnd[i] == 0 {
		return
	}
	if a.OuterEnd[i]-a.OuterBegin[i] > grid.MaxWindowHits {
		kernel.AtomicMax(a.Crowded, 0, 1)
	}
	m := a.Points[i]
	z := &a.Zones[a.Places[i].Zone]
	secant2 := 1 + fmath.Square(m.Z/m.R) + fmath.Square(a.Beam.SigmaZ/m.R)
	left, up := z.coarsest(secant2 - 1)
	// The three points of an even chain move a kink by 1, 2 and 1 times their errors over the gap.
	resolution := 6 / fmath.Square(m.R*(1-1/z.Step))
	kink := z.Kink * z.depths(secant2)
	nominal := a.scatter(0, secant2) * kink
	perCurvature := kink * fmath.Square(a.invBend(a.forceAt(m, 0, 1).Bend))
	toCurvature := 4 / (m.R * m.R)
	a.Tolerances[i] = tolerance{
		Cot: resolution*up + nominal*secant2, CotScatter: perCurvature,
		Curvature:        toCurvature * (resolution*left + nominal + (a.Beam.SigmaXY*a.Beam.SigmaXY+0.1*displaced*displaced)/(m.R*m.R)),
		CurvatureScatter: toCurvature * perCurvature,
	}
}

// invBend turns curvature into q/pT. It is 0 without a field.
func (a *args) invBend(bend float32) float32 {
	bend = kernel.Select(kernel.Abs(bend) < geometry.LeastBend, geometry.LeastBend, bend)
	return kernel.Select(a.Field.NominalInvPt == 0, 1/bend, 0)
}

// A match is three points.
type match struct {
	Inner, Middle, Outer int32
	Chi2                 float32
}

// roughChi2 bounds a match. It is loose, because tolerances know only the middle point.
const roughChi2 = 30

// matchDoublets has an item for each inner doublet, and finds the outer one that continues it best.
// Neighbouring items share their middle point, so that an outer doublet is read once for all lanes.
//
//sagitta:kernel
func matchDoublets(i int32, a *args) (match, bool) {
	d := a.Inner[i]
	t := a.Tolerances[d.Middle]
	bent := d.Curvature * d.Curvature
	cotWeight := 1 / (t.Cot + t.CotScatter*bent*(1+d.Cot*d.Cot))
	curvatureWeight := 1 / (t.Curvature + t.CurvatureScatter*bent)
	best, least := int32(grid.None), float32(roughChi2)
	for middle := range kernel.Uniform(d.Middle) {
		begin, end := a.OuterBegin[middle], a.OuterEnd[middle]
		if end-begin > grid.MaxWindowHits {
			break
		}
		for k := begin; k < end; k++ {
			o := &a.Outer[k]
			chi2 := cotWeight*fmath.Square(o.Cot-d.Cot) + curvatureWeight*fmath.Square(o.Curvature-d.Curvature)
			best, least = kernel.Select(chi2 < least, k, best), kernel.Min(chi2, least)
		}
	}
	return match{Inner: d.Partner, Middle: d.Middle, Outer: best, Chi2: least}, best != grid.None
}

const (
	// One track in displacedOdds comes from a decay, with impact parameters of about displaced mm.
	displaced, displacedOdds = 0.5, 50
	// softInvPt, in 1/GeV, bounds the range over which most particles' q/pT is spread evenly.
	softInvPt = 4
	// ptSigmas is by how many standard deviations a triplet may be softer than wanted.
	ptSigmas = 2.5
	// leastBystanders stands in for the other doublets of a point that has only one.
	leastBystanders = 0.1
)

// rankTriplets fits a match with the errors of its own three points, and weighs it against the odds
// that the middle point's doublets would line up as well by chance.
//
//sagitta:kernel
func rankTriplets(i int32, a *args) (triplets.Triplet, bool) {
	found := a.Matches[i]
	t := triplets.Triplet{Inner: found.Inner, Middle: found.Middle, Outer: a.Outer[found.Outer].Partner}
	p1, p2, p3 := a.Points[t.Inner], a.Points[t.Middle], a.Points[t.Outer]
	z1, z2, z3 := &a.Zones[a.Places[t.Inner].Zone], &a.Zones[a.Places[t.Middle].Zone], &a.Zones[a.Places[t.Outer].Zone]

	// s are arcs from the beam line, and g between the points.
	first, second := courseOf(p1, p2), courseOf(p2, p3)
	inner, outer := first.Curvature, second.Curvature
	s1, g1, g2 := first.Lead, first.Gap, second.Gap
	s2, s3 := s1+g1, s1+g1+g2
	t.Cot = (p3.Z - p1.Z) / (g1 + g2)
	z0, cot2 := p1.Z-t.Cot*s1, t.Cot*t.Cot
	secant2 := 1 + cot2

	// A circle through three points has the curvature of the track at their centroid.
	innerBend, outerBend := a.forceAt(p2, z0, (s1+s2)/(3*s2)).Bend, a.forceAt(p2, z0, (s2+s3)/(3*s2)).Bend
	invBend := a.invBend(outerBend)
	invPt := outer * invBend
	beam := a.Beam.SigmaXY * a.Beam.SigmaXY
	scatter := a.scatter(kernel.Min(invPt*invPt+beam*fmath.Square(2*invBend/(s2*s3)), 1.5*a.MaxInvPt*a.MaxInvPt), secant2)
	kink := scatter * z2.Kink * z2.depths(secant2)
	beam += scatter * z1.Upstream * z1.depths(secant2) * s1 * s1
	left1, up1 := z1.Layer.Errors(cot2, fmath.Square(0.5*inner*p1.R))
	left2, up2 := z2.Layer.Errors(cot2, fmath.Square(0.5*inner*p2.R))
	left3, up3 := z3.Layer.Errors(cot2, fmath.Square(0.5*outer*p3.R))

	// Both doublets measure the curvature and the slope. The field accounts for part of each change.
	w1, w3 := 1/g1, 1/g2
	bendChange, lift := invPt*(outerBend-innerBend), 0.5*(g1+g2)*invPt*secant2*a.forceAt(p2, z0, 1).Lift
	turn, rise := outer-inner-bendChange, (p3.Z-p2.Z)*w3-(p2.Z-p1.Z)*w1-lift
	perD0 := fmath.Square(2 * (g1 + g2) / (s1 * s2 * s3))
	turnVar := perD0*beam + 4*(left1*fmath.Square(w1/s1)+left2*fmath.Square((w1+w3)/s2)+(left3*w3*w3+kink)/(s3*s3)) +
		0.1*bendChange*bendChange
	riseVar := up1*w1*w1 + up2*fmath.Square(w1+w3) + up3*w3*w3 + kink*secant2 + 0.1*lift*lift +
		turnVar*fmath.Square(0.25*t.Cot*outer*(g1+g2)*s3)

	// The doublets of bystanders spread evenly over the search.
	s := &a.Searches[t.Middle]
	innerOthers := float32(a.InnerEnd[t.Middle]-a.InnerBegin[t.Middle]-1) + leastBystanders
	outerOthers := float32(a.OuterEnd[t.Middle]-a.OuterBegin[t.Middle]-1) + leastBystanders
	density := outerOthers * s2 / (4 * s.MaxCurvature * s.MaxZ0)
	wideVar := turnVar + perD0*displaced*displaced
	prompt := grid.Peak(turnVar*riseVar, density) - grid.Falloff(turn*turn/turnVar+rise*rise/riseVar)
	decay := grid.Peak(wideVar*riseVar, density*displacedOdds) - grid.Falloff(turn*turn/wideVar+rise*rise/riseVar)

	// Tracks, unlike bystanders, come from the middle of the beam spot.
	z0Var := a.Beam.SigmaZ*a.Beam.SigmaZ + fmath.Square((s.MaxZ0-geometry.BeamSigmas*a.Beam.SigmaZ)/windowSigmas)
	share := kernel.Min(s.MaxCurvature/(softInvPt*kernel.Abs(outerBend)), 1)
	t.Gain = kernel.Max(prompt, decay) - 0.5*grid.Falloff(z0*z0/z0Var) +
		fmath.RoughLog(share*s.MaxZ0/(kernel.Sqrt(0.5*fmath.Pi*z0Var)*innerOthers))

	// The inner doublet scatters at its inner point, and the three points' own circle at the middle one.
	beam += kernel.Select(decay > prompt, float32(displaced*displaced), 0)
	innerVar := geometry.CurvatureVariance(s1, g1, beam, left1, left2, 0)
	ownVar := geometry.CurvatureVariance(g1, g2, left1, left2, left3, kink)
	weight := innerVar / (innerVar + ownVar)
	own := geometry.Riemann(p1.at(), p2.at(), p3.at())
	t.InvPt = invBend * (inner + bendChange + weight*(own.Curvature()-inner-bendChange*s3/(g1+g2)))
	t.InvPtVar = invBend*invBend*weight*ownVar + fmath.Square(0.3*bendChange*invBend)
	excess := kernel.Max(kernel.Abs(t.InvPt)-a.MaxInvPt, 0)
	return t, t.Gain >= a.MinGain && excess*excess <= ptSigmas*ptSigmas*t.InvPtVar
}
