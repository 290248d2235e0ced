// Package geometry is a detector as kernels see it: layers in the order that tracks cross them, a
// field table, and the helix that runs between layers.
package geometry

import "github.com/sagitta-hep/sagitta/kernel"

// The kinds of layer.
const (
	Cylinder int32 = iota
	Disc
)

// A Layer is one row of the detector's table. "Along" is z on a cylinder, and r on a disc.
type Layer struct {
	Shape     int32
	Sensitive int32 // 0 for bare material
	Position  float32
	Min, Max  float32 // along
	HalfDepth float32 // hits lie this near to Position

	VarRPhi, VarAlong float32
	Material          float32 // radiation lengths at normal incidence
	Slant             float32 // 1 if a slanting track meets more, and otherwise 0
	Scatter           float32 // [Highland] of a typical crossing, for each of its [Layer.Depths]
	Overlap           float32 // chance of a second hit
	OverlapOdds       float32 // its logarithm
	HoleCost          float32 // -ln of the chance of no hit
	PerEtaPhi         float32 // 1 / its acceptance in eta x phi, seen from the beam spot
}

// Inside is how far a coordinate lies within the layer's extent. It is negative outside.
func (l *Layer) Inside(along float32) float32 {
	return kernel.Min(along-l.Min, l.Max-along)
}

// Depths is how many times its Material a track meets, which runs path mm for each mm of depth.
func (l *Layer) Depths(path float32) float32 { return 1 + l.Slant*(path-1) }

// Errors returns the variances of a hit to the left of a track and in z. The track has the given
// squares of cot(theta), and of the sine of its angle to the radius.
func (l *Layer) Errors(cot2, sin2 float32) (left, up float32) {
	if l.Shape == Cylinder {
		return l.VarRPhi, l.VarAlong + cot2*sin2*l.VarRPhi
	}
	return l.VarRPhi + sin2*l.VarAlong, cot2 * (l.VarAlong + sin2*l.VarRPhi)
}

// Beam is the luminous region.
type Beam struct {
	X, Y, Z         float32
	SigmaXY, SigmaZ float32
}

// View is what kernels read of a detector.
type View struct {
	Layers []Layer
	Field  Field
	Beam   Beam
	// Innermost is the first sensitive layer.
	Innermost int32
}
