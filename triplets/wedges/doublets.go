package wedges

import (
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A search is where a middle point's partners lie on one side of it.
type search struct {
	Rings device.Range
	Phi   float32
	Cot   float32 // of the middle point, from the centre of the beam spot
	// The partner's radius is from Low to High.
	Low, High float32
	// MaxCurvature and MaxZ0 bound the circle through the beam line and both points.
	MaxCurvature, MaxZ0 float32
}

// A window is the cells of one ring that a search covers.
type window struct {
	Wedges       device.Range
	Middle, Ring int32
	Bin, EndBin  int32
}

// A run is the points of one wedge of a window.
type run struct {
	Points device.Range
	Middle int32
}

// A doublet is a middle point and a partner, with the track through them from the beam line.
type doublet struct {
	Middle, Partner int32
	Cot, Curvature  float32
}

const (
	// maxSine bounds the sine of the angle between a track and the radius.
	maxSine = 0.85
	// windowSigmas is how many standard deviations of scattering and resolution a search allows.
	windowSigmas = 3
	// fieldMargin allows for the change of the field along a doublet.
	fieldMargin = 1.03
)

// forceAt is that on a track from z0 through a point, at a share of its way there.
func (a *args) forceAt(p point, z0, share float32) geometry.Force {
	inv := 1 / p.R
	return a.Field.On(&geometry.Helix{
		X: a.Beam.X + share*p.X, Y: a.Beam.Y + share*p.Y, Z: a.Beam.Z + z0 + share*(p.Z-z0),
		DX: p.X * inv, DY: p.Y * inv, Cot: (p.Z - z0) * inv,
	})
}

// openSearches has an item for each point. The outer search follows the inner one, and leaves out
// the points that found no partner there.
//
//sagitta:kernel
func openSearches(i int32, a *args) {
	m, where := a.Points[i], a.Places[i]
	z := &a.Zones[where.Zone]
	s := search{Phi: fmath.Atan2(m.Y, m.X), Cot: m.Z / m.R}

	// A point that is off its layer, or seen from a beam that is off the axis, has to look farther.
	slack := a.BeamOffset + 2*where.Astray
	step := z.Inward
	s.Low, s.High = kernel.Max((m.R-slack)*z.Inward-slack, onAxis), m.R*(1-z.Near)
	if a.Outward != 0 {
		step = z.Step
		s.Low, s.High = m.R*(1+z.Near), (m.R+slack)*z.Outward+slack
	}

	// Scattering and resolution blur the track's origin, by as much as they do for a typical partner.
	secant2 := 1 + fmath.Square(kernel.Abs(s.Cot)+a.Beam.SigmaZ/m.R)
	innerR := m.R * kernel.Min(step, 1)
	d0 := a.Beam.SigmaXY*a.Beam.SigmaXY + a.scatter(a.MaxInvPt*a.MaxInvPt, secant2)*z.Upstream*z.depths(secant2)*innerR*innerR
	left, up := z.coarsest(secant2 - 1)
	lever := 2 * fmath.Square(step/(step-1))
	bend := kernel.Abs(a.forceAt(m, 0, (1+step)/3).Bend)
	s.MaxCurvature = fieldMargin*bend*a.MaxInvPt + windowSigmas*2*kernel.Sqrt(d0+left*lever)/(m.R*m.R*step)
	s.MaxZ0 = geometry.BeamSigmas*a.Beam.SigmaZ + windowSigmas*kernel.Sqrt(d0*secant2+up*lever)

	wanted := where.Astray < farAway && s.High > s.Low
	if a.Outward != 0 {
		wanted = wanted && a.InnerEnd[i] > 0
	} else {
		hit := geometry.Point{X: m.X + a.Beam.X, Y: m.Y + a.Beam.Y, Z: m.Z + a.Beam.Z}
		wanted = wanted && a.Regions.Reaches(&a.Beam, hit, s.MaxCurvature)
	}
	s.Rings.Begin = a.Cells.ring(s.Low)
	s.Rings.End = kernel.Select(wanted, a.Cells.ring(s.High)+1, 0)
	a.Searches[i] = s
}

//sagitta:kernel
func openWindows(middle, ring int32, a *args) (window, bool) {
	s, r := a.Searches[middle], a.Points[middle].R
	inner, outer := kernel.Max(a.Cells.edge(ring), s.Low), r
	if a.Outward != 0 {
		inner, outer = r, kernel.Min(a.Cells.edge(ring+1), s.High)
	}
	w := window{Middle: middle, Ring: ring}

	// The azimuths differ by two arcsines, which their steepest slope bounds. That is under
	// 2 radians, so no wedge comes twice.
	sine := kernel.Min(0.5*s.MaxCurvature*outer, maxSine)
	half := sine * (1 - inner/outer) / kernel.Sqrt(1-sine*sine)
	w.Wedges = device.Range{Begin: a.Cells.wedge(s.Phi - half), End: a.Cells.wedge(s.Phi+half) + 1}

	// A track is straight in z against its arc, which is longer than the radius by a stretch.
	stretch := fmath.AsinRatio(sine*sine) - 1
	spread := s.MaxZ0*(1/inner-1/outer) + stretch*(kernel.Abs(s.Cot)+s.MaxZ0/r)
	w.Bin, w.EndBin = a.Cells.bin(s.Cot-spread), a.Cells.bin(s.Cot+spread)+1
	return w, true
}

//sagitta:kernel
func listRuns(i, wedge int32, a *args) (run, bool) {
	w := &a.Windows[i]
	first := a.Cells.cell(w.Ring, wedge, 0)
	points := device.Range{Begin: a.Start[first+w.Bin], End: a.Start[first+w.EndBin]}
	return run{Points: points, Middle: w.Middle}, points.End > points.Begin
}

// A course is the circle from the beam line through two points.
type course struct {
	Curvature float32 // positive if the second point lies to the left of the first
	Lead, Gap float32 // arcs from the beam line to the first point, and between the points
}

// courseOf uses that the chord spans twice the points' difference in azimuth.
func courseOf(first, second point) course {
	chord2 := fmath.Square(second.X-first.X) + fmath.Square(second.Y-first.Y)
	sin := (first.X*second.Y - first.Y*second.X) / (first.R * second.R)
	chord, perChord2, sin2 := kernel.Sqrt(chord2), 1/chord2, sin*sin
	return course{
		Curvature: 2 * sin * (chord * perChord2),
		Lead:      first.R * fmath.AsinRatio(sin2*(first.R*first.R*perChord2)),
		Gap:       chord * fmath.AsinRatio(sin2),
	}
}

// findDoublets keeps the partners whose track is stiff enough, and points back to the beam spot.
//
//sagitta:kernel
func findDoublets(i, partner int32, a *args) (doublet, bool) {
	middle := a.Runs[i].Middle
	m, p, s := a.Points[middle], a.Points[partner], &a.Searches[middle]
	sense := kernel.Select(a.Outward != 0, float32(1), -1)
	c, rise := courseOf(m, p), sense*(p.Z-m.Z)
	d := doublet{Middle: middle, Partner: partner, Cot: rise / c.Gap, Curvature: sense * c.Curvature}
	// All cuts make one margin, so that the lanes never part. That in z0 is times the gap.
	limit := kernel.Min(s.MaxCurvature, 2*maxSine/kernel.Max(m.R, p.R))
	margin := kernel.Min(kernel.Min(p.R-s.Low, s.High-p.R), limit-kernel.Abs(c.Curvature))
	margin = kernel.Min(margin, s.MaxZ0*c.Gap-kernel.Abs(m.Z*c.Gap-rise*c.Lead))
	// This is negative for a track that reaches the outer point on its way back.
	outgoing := m.X*p.X + m.Y*p.Y - fmath.Square(kernel.Min(m.R, p.R))
	return d, kernel.Min(outgoing, margin) >= 0
}

// countDoublets finds where each middle point's doublets begin and end.
//
//sagitta:kernel
func countDoublets(i int32, a *countArgs) {
	middle := a.Doublets[i].Middle
	if before := a.Doublets[kernel.Max(i-1, 0)].Middle; before != middle {
		a.Begin[middle], a.End[before] = i, i
	}
	if i == a.Tally[device.TallyRows]-1 {
		a.End[middle] = i + 1
	}
}

type countArgs struct {
	Doublets   []doublet
	Tally      []int32
	Begin, End []int32
}
