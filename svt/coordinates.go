package svt

import (
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A point is a hit about the beam spot.
type point struct{ Phi, R, Z float32 }

// stripWidth is a superstrip's angle.
func (l *layout) stripWidth() float32 { return 2 * fmath.Pi / float32(l.PhiStrips) }

// strip is the superstrip of a point. Those at a layer's ends take all that lies beyond.
func (l *layout) strip(p point, zMin, zScale float32) (phi, z int32) {
	phi = kernel.Int(kernel.Floor(p.Phi*(float32(l.PhiStrips)/(2*fmath.Pi)))) & (l.PhiStrips - 1)
	return phi, kernel.Int(fmath.Clamp((p.Z-zMin)*zScale, 0, float32(l.ZStrips-1)))
}

// A course is a rough helix from the beam line: phi = phi0 + asin(Turn r), and z = z0 + Cot arc.
type course struct{ Turn, Cot float32 }

// courseThrough passes through an inner and an outer hit.
func courseThrough(a, b point) course {
	angle := fmath.Wrap(b.Phi - a.Phi)
	halfSin := 0.5 * angle * fmath.SinRatio(0.25*angle*angle)
	chord := kernel.Sqrt(fmath.Square(b.R-a.R) + 4*a.R*b.R*halfSin*halfSin)
	c := course{Turn: angle * fmath.SinRatio(angle*angle) / chord}
	c.Cot = (b.Z - a.Z) / (c.arc(b.R) - c.arc(a.R))
	return c
}

// steepest bounds the square of the sine of a track's angle to the radius.
const steepest = 0.81

func (c course) sin2(r float32) float32 { return kernel.Min(fmath.Square(c.Turn*r), steepest) }

// arc is the transverse path to a radius.
func (c course) arc(r float32) float32 { return r * fmath.AsinRatio(c.sin2(r)) }

// straighten moves a hit to its layer's nominal radius, and takes out what is not linear in a helix.
// What is left is phi0 + Turn radius and z0 + Cot radius, however thick the layer, or far off its
// axis the beam. Phi counts from the given azimuth.
func (c course) straighten(p point, radius, azimuth float32) (phi, z float32) {
	extra := c.arc(p.R) - radius
	return fmath.Wrap(p.Phi-azimuth) - c.Turn*extra, p.Z - c.Cot*extra
}

// Coordinates are a combination's straightened hits.
type coordinates struct {
	Phi, Z [slots]float32
	Course course
}

// noSlot is the missing slot of a combination that has a hit in each.
const noSlot = slots

// coordinatesOf gives 0 for the slots that are missing or unused.
func (l *layout) coordinatesOf(hits *[slots]point, missing int32, azimuth float32) coordinates {
	inner, outer := hits[0], hits[0]
	if missing == 0 {
		inner = hits[1]
	}
	for k := range slots {
		if l.has(int32(k), missing) {
			outer = hits[k]
		}
	}
	x := coordinates{Course: courseThrough(inner, outer)}
	for k := range slots {
		if l.has(int32(k), missing) {
			x.Phi[k], x.Z[k] = x.Course.straighten(hits[k], l.Slots[k].Radius, azimuth)
		}
	}
	return x
}

func (l *layout) has(slot, missing int32) bool { return slot < l.Used && slot != missing }

// chi2 first puts the likeliest value in place of a missing coordinate.
func (p *plane) chi2(x *[slots]float32, missing int32) float32 {
	given := *x
	for k := range slots {
		x[k] = kernel.Select(int32(k) == missing, p.Guesses[k].of(&given), x[k])
	}
	var sum float32
	for k := range constraints {
		sum += fmath.Square(p.Constraints[k].of(x))
	}
	return sum
}
