package geometry

import (
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A Helix is a point on a track and the track's course there. Lengths along it are measured in the
// transverse plane. No formula here divides by the curvature, so straight lines need no special case.
type Helix struct {
	X, Y, Z   float32
	DX, DY    float32 // unit direction in the transverse plane
	Cot       float32 // cot(theta): dz for each mm of arc
	Curvature float32 // 1/mm, positive to the left
}

// An Arc is a step along a helix that turns it by an angle a.
type Arc struct {
	Length  float32 // a / curvature; negative backwards
	Forward float32 // sin(a) / curvature
	Side    float32 // (1 - cos(a)) / curvature^2
}

// arc builds a step from tau = 2 tan(a/2) / curvature, in which a circle is rational.
func (h *Helix) arc(tau, length float32) Arc {
	x := 0.5 * h.Curvature * tau
	forward := tau / (1 + x*x)
	return Arc{Length: length, Forward: forward, Side: 0.5 * tau * forward}
}

// To returns the step, forwards or backwards, to where the outgoing helix meets the layer's
// surface, of unbounded extent. There is none if that takes more than a quarter of a turn.
func (h *Helix) To(l *Layer) (Arc, bool) {
	var tau, length float32
	var ok bool
	k := h.Curvature
	if l.Shape == Cylinder {
		ahead, left := h.X*h.DX+h.Y*h.DY, h.Y*h.DX-h.X*h.DY
		gap := l.Position*l.Position - (h.X*h.X + h.Y*h.Y)
		root := ahead + kernel.Sqrt(ahead*ahead+gap*(1+k*(left-0.25*gap*k)))
		tau = gap / root
		x := 0.5 * k * tau
		length = tau * fmath.AtanRatio(x*x)
		ok = root > 0 && x*x <= 1
	} else {
		length = (l.Position - h.Z) / h.Cot
		x := 0.5 * k * length
		tau = length * fmath.TanRatio(x*x)
		ok = x*x <= fmath.Pi*fmath.Pi/16
	}
	return h.arc(tau, length), ok
}

// Misses is a quick test that [Helix.Meets] would end well outside a layer, or find no step.
func (h *Helix) Misses(l *Layer, sense float32) bool {
	r2 := h.X*h.X + h.Y*h.Y
	// An outgoing arc is at least the change of radius, and at most 1.11 times the tangent to the
	// inner circle, since it makes no more than a quarter of a turn.
	if l.Shape == Cylinder {
		ahead := sense * h.Cot
		return sense*(l.Position*l.Position-r2) <= 0 || ahead >= 0 && h.Z > l.Max+wide || ahead <= 0 && h.Z < l.Min-wide
	}
	rise := sense * (l.Position - h.Z)
	rim := kernel.Select(sense > 0, l.Max+wide, kernel.Max(l.Min-wide, 0))
	return rise*h.Cot <= 0 || rise*rise > 1.25*h.Cot*h.Cot*sense*(rim*rim-r2)
}

// wide, in mm, is more than any miss that a closer look could turn into a crossing.
const wide = 25

// Meets returns the step to a layer, outwards if sense is 1 and inwards if it is -1, and how far
// inside the layer's extent that ends. Going inwards, a track ends where it is nearest to the beam.
func (h *Helix) Meets(l *Layer, sense float32) (arc Arc, inside float32, ok bool) {
	arc, ok = h.To(l)
	there := h.After(arc)
	onItsWay := sense*arc.Length > 0 && (sense > 0 || there.X*there.DX+there.Y*there.DY > 0)
	return arc, kernel.Select(ok && onItsWay, l.Inside(there.Along(l)), -1e30), ok
}

// Nearest returns the step to where the helix passes closest to (x, y).
func (h *Helix) Nearest(x, y float32) Arc {
	ahead, left := h.Local(x, y)
	sin, cos := h.Curvature*ahead, 1-h.Curvature*left
	tau := 2 * ahead / (cos + kernel.Sqrt(sin*sin+cos*cos))
	t := kernel.Abs(0.5 * h.Curvature * tau)
	ratio := fmath.AtanRatio(t * t)
	if t > 1 {
		ratio = fmath.Atan2(t, 1) / t
	}
	return h.arc(tau, tau*ratio)
}

// Local returns how far (x, y) lies ahead of the helix's point, and to its left.
func (h *Helix) Local(x, y float32) (ahead, left float32) {
	x, y = x-h.X, y-h.Y
	return x*h.DX + y*h.DY, y*h.DX - x*h.DY
}

// Offset returns by how much a nearby point misses the helix, to the left and in z, and how far
// ahead it does so.
func (h *Helix) Offset(p Point) (left, up, ahead float32) {
	ahead, left = h.Local(p.X, p.Y)
	return left - 0.5*h.Curvature*ahead*ahead, p.Z - h.Z - h.Cot*ahead, ahead
}

// After returns the helix moved by a step.
func (h *Helix) After(a Arc) Helix {
	side := h.Curvature * a.Side
	sin, cos := h.Curvature*a.Forward, 1-h.Curvature*side
	return Helix{
		X: h.X + a.Forward*h.DX - side*h.DY, Y: h.Y + a.Forward*h.DY + side*h.DX, Z: h.Z + h.Cot*a.Length,
		DX: cos*h.DX - sin*h.DY, DY: cos*h.DY + sin*h.DX, Cot: h.Cot, Curvature: h.Curvature,
	}
}

// Turn rotates the direction to the left by a small angle. The direction is a vector, so that no
// angle can leave its range.
func (h *Helix) Turn(angle float32) {
	tan := angle * (1 + angle*angle*(1.0/3))
	dx, dy := h.DX-tan*h.DY, h.DY+tan*h.DX
	norm := 1 / kernel.Sqrt(dx*dx+dy*dy)
	h.DX, h.DY = dx*norm, dy*norm
}

// Along is the helix's coordinate along a layer.
func (h *Helix) Along(l *Layer) float32 {
	if l.Shape == Cylinder {
		return h.Z
	}
	return kernel.Sqrt(h.X*h.X + h.Y*h.Y)
}
