package detgeom

// A Detector is a set of cylinders and discs around the z axis.
type Detector struct {
	Name     string
	Layers   []Layer
	Field    Field
	BeamSpot BeamSpot
}

// Shape is the form of a layer.
type Shape uint8

// The shapes of layers.
const (
	Cylinder Shape = iota
	Disc
)

// A Layer is a surface that scatters particles and, unless it is passive, measures them.
type Layer struct {
	Shape Shape
	// Position is a cylinder's radius or a disc's z.
	Position float64
	// Min and Max bound a cylinder in z, or a disc in r.
	Min, Max float64
	// Thickness is the full depth of the shell around Position in which the hits lie.
	Thickness float64
	// SigmaRPhi is the resolution along the azimuth. SigmaAlong is that in z on a cylinder, and in
	// r on a disc.
	SigmaRPhi, SigmaAlong float64
	// Material is the depth in radiation lengths at normal incidence.
	Material float64
	// FixedMaterial makes every crossing meet that depth, whatever its angle of incidence. No real
	// layer does that, but those of some fast simulations do.
	FixedMaterial bool
	// Efficiency is the chance that a crossing leaves a hit.
	Efficiency float64
	// Overlap is the chance that a crossing leaves a second hit, where modules overlap.
	Overlap float64
	// Passive marks material without sensors, such as the beam pipe.
	Passive bool
	// VolumeID and LayerID label the layer's simulated hits.
	VolumeID, LayerID int32
}

// BeamSpot is the Gaussian region in which collisions happen.
type BeamSpot struct {
	X, Y, Z         float64
	SigmaXY, SigmaZ float64
}
