package event

import (
	"fmt"
	"math"
)

// A Region is a region of interest: the tracks whose eta, phi and z0 at the perigee lie within
// DEta, DPhi and DZ of Eta, Phi and Z. A half-width may be infinite. Phi is in radians, and wraps.
type Region struct {
	Eta, DEta float64
	Phi, DPhi float64
	Z, DZ     float64
}

// Validate reports a centre that is not finite, a half-width that is not positive, or a phi that can
// only be meant in degrees.
func (r Region) Validate() error {
	for _, c := range [...]struct {
		name         string
		centre, half float64
	}{{"eta", r.Eta, r.DEta}, {"phi", r.Phi, r.DPhi}, {"z", r.Z, r.DZ}} {
		if !(math.Abs(c.centre) <= math.MaxFloat32 && c.half > 0) {
			return fmt.Errorf("event: a region's %s is %g +- %g, but needs a finite centre and a positive half-width", c.name, c.centre, c.half)
		}
	}
	// A range that wraps may be centred a turn and a half out, and pi may be rounded up.
	const mostCentre, mostHalf, degrees = 3 * math.Pi, 3.5, 360
	if math.Abs(r.Phi) > mostCentre || r.DPhi > mostHalf && r.DPhi <= degrees {
		return fmt.Errorf("event: a region's phi is %g +- %g, which is more than a turn: angles are in radians, and 90 degrees are 1.571", r.Phi, r.DPhi)
	}
	return nil
}

// Contains says whether a track with these perigee parameters is in the region.
func (r Region) Contains(eta, phi, z0 float32) bool {
	return math.Abs(float64(eta)-r.Eta) <= r.DEta && math.Abs(float64(z0)-r.Z) <= r.DZ &&
		math.Abs(math.Remainder(float64(phi)-r.Phi, 2*math.Pi)) <= r.DPhi
}
