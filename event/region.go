package event

import (
	"fmt"
	"math"
)

// A Region is a region of interest: the tracks whose eta, phi and z0 at the perigee lie within
// DEta, DPhi and DZ of Eta, Phi and Z. A half-width may be infinite. Phi wraps.
type Region struct {
	Eta, DEta float64
	Phi, DPhi float64
	Z, DZ     float64
}

// Validate reports a centre that is not finite, or a half-width that is not positive.
func (r Region) Validate() error {
	for _, c := range [...]struct {
		name         string
		centre, half float64
	}{{"eta", r.Eta, r.DEta}, {"phi", r.Phi, r.DPhi}, {"z", r.Z, r.DZ}} {
		if !(math.Abs(c.centre) <= math.MaxFloat32 && c.half > 0) {
			return fmt.Errorf("event: a region's %s is %g +- %g, but needs a finite centre and a positive half-width", c.name, c.centre, c.half)
		}
	}
	return nil
}

// Contains says whether a track with these perigee parameters is in the region.
func (r Region) Contains(eta, phi, z0 float32) bool {
	return math.Abs(float64(eta)-r.Eta) <= r.DEta && math.Abs(float64(z0)-r.Z) <= r.DZ &&
		math.Abs(math.Remainder(float64(phi)-r.Phi, 2*math.Pi)) <= r.DPhi
}
