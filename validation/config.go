package validation

import (
	"cmp"
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// Config selects the particles that should be found. Efficiencies, residuals and pulls are over
// those; the score, fakes and clones are not affected. A field left at zero takes its default.
type Config struct {
	// Matching names the rule by which tracks are matched to particles: "trackml", which is the
	// default, "acts", "cms" or "atlas". The score is always TrackML's. Triplets have one rule only.
	Matching string
	// PtMin is the pT that a particle must exceed. The default is 1 GeV.
	PtMin float64
	// EtaMax is the |eta| that it must stay below. The default is 4.
	EtaMax float64
	// VertexRadius is how near to the beam line it must be made. The default is 3 mm.
	VertexRadius float64
	// MinLayers is the number of layers on which it must have hits with truth. The default is 3.
	// Where hits have no layer labels, each counts as a layer.
	MinLayers int
	// Detector gives the beam line and the field. Without it the beam line is the z axis, tracks
	// get no residuals or pulls, and triplets get no pT.
	Detector *detgeom.Detector
}

func (c Config) withDefaults() (Config, error) {
	if !(c.PtMin >= 0 && c.EtaMax >= 0 && c.VertexRadius >= 0 && c.MinLayers >= 0) {
		return c, fmt.Errorf("validation: PtMin %g, EtaMax %g, VertexRadius %g and MinLayers %d must each be 0 or more",
			c.PtMin, c.EtaMax, c.VertexRadius, c.MinLayers)
	}
	if c.Matching = cmp.Or(c.Matching, "trackml"); rules[c.Matching].words == "" {
		return c, fmt.Errorf("validation: the matching rule %q is not one of trackml, acts, cms and atlas", c.Matching)
	}
	c.PtMin = cmp.Or(c.PtMin, 1)
	c.EtaMax = cmp.Or(c.EtaMax, 4)
	c.VertexRadius = cmp.Or(c.VertexRadius, 3)
	c.MinLayers = cmp.Or(c.MinLayers, 3)
	return c, nil
}

func (c Config) selection() string {
	return fmt.Sprintf("particles with pT > %g GeV and |eta| < %g, made within %g mm of the beam line, with hits on %d or more layers",
		c.PtMin, c.EtaMax, c.VertexRadius, c.MinLayers)
}

// fromBeam returns a point's offset from the beam line.
func (c Config) fromBeam(x, y float64) (dx, dy float64) {
	if c.Detector == nil {
		return x, y
	}
	return x - c.Detector.BeamSpot.X, y - c.Detector.BeamSpot.Y
}

// bending is the curvature, in 1/mm, that the field at a point gives to a unit charge of 1 GeV.
func (c Config) bending(x, y, z float64) float64 {
	if c.Detector == nil {
		return 0
	}
	const gevPerTeslaMM = 0.299792458e-3
	bz, _ := c.Detector.Field.At(math.Hypot(x, y), z)
	return -gevPerTeslaMM * bz
}
