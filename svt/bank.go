package svt

import (
	"cmp"
	"slices"

	"github.com/sagitta-hep/sagitta/detgeom/geometry"
)

const (
	// A road has a superstrip on each of its layers, which fill the first of its slots.
	slots, leastSlots = 6, 4
	// In each of two planes, a track from the beam line has two parameters.
	constraints = slots - 2

	maxLayers  = 32
	maxSectors = 64

	// maxPatterns bounds a bank's size.
	maxPatterns = 1 << 20
	// maxPhiStrips bounds the superstrips around a layer.
	maxPhiStrips = 2048
	// maxZStrips bounds those along it.
	maxZStrips = 64
	// minPhiStrips is the number of rotations that are matched at once.
	minPhiStrips = 32
)

// A Bank is the patterns and linear constants of one detector. It comes from [Train] or [LoadBank],
// never changes, and may serve many reconstructors at once.
type Bank struct {
	layout   layout
	radii    []float32 // of every cylinder that measures
	patterns []pattern // by sector
	sectors  []sector
	// predictions has a row for each sector and cylinder.
	predictions []prediction
	// These are of the detector that it was trained for. A bank of version 1 has no surfaces.
	beam     geometry.Beam
	surfaces []surface
}

// A layout says how hits become superstrips and coordinates.
type layout struct {
	Used               int32 // slots
	PhiStrips, ZStrips int32 // PhiStrips is a power of two
	Bend               float32
	MaxChi2            float32
	Slots              [slots]slot
}

type slot struct {
	Cylinder     int32
	Radius       float32
	ZMin, ZScale float32 // z is from the middle of the beam spot
}

// A pattern has a superstrip for each slot, as z<<16 | phi. Phi counts from the first slot's.
type pattern struct {
	Strips [slots]int32
	Sector int32
}

func phiOf(strip int32) int32 { return strip & 0xffff }
func zOf(strip int32) int32   { return strip >> 16 }

// A linear is a scalar product with one plane's coordinates.
type linear struct {
	Slopes    [slots]float32
	Intercept float32
}

func (l *linear) of(x *[slots]float32) float32 {
	s := &l.Slopes
	return (s[0]*x[0] + s[1]*x[1]) + (s[2]*x[2] + s[3]*x[3]) + (s[4]*x[4] + s[5]*x[5] + l.Intercept)
}

// A plane has the constants of the view along the beam, or of that from the side.
type plane struct {
	// Constraints are independent, with mean 0 and variance 1 for true tracks.
	Constraints [constraints]linear
	// Guesses give each coordinate from the others.
	Guesses [slots]linear
	// Origin and Slope are phi0 and q/pT, or z0 and cot(theta).
	Origin, Slope linear
}

// A sector is the patterns that share their constants: those of like curvature and polar angle.
type sector struct{ Phi, Z plane }

// A prediction is where a track crosses a cylinder, and the variances of its hit about there.
type prediction struct {
	Phi, Z       linear
	VarPhi, VarZ float32
}

// cylindersOf lists the layers that a bank can use, from the inside out, and their radii.
func cylindersOf(g *geometry.Geometry) (layers []int32, radii []float32) {
	for i, l := range g.Layers {
		if l.Sensitive != 0 && l.Shape == geometry.Cylinder {
			layers, radii = append(layers, int32(i)), append(radii, l.Position)
		}
	}
	slices.SortStableFunc(layers, func(a, b int32) int { return cmp.Compare(g.Layers[a].Position, g.Layers[b].Position) })
	slices.Sort(radii)
	return layers, radii
}

// bendOf is the curvature of a positive 1 GeV track at the beam spot.
func bendOf(g *geometry.Geometry) float32 {
	return float32(g.BendOn(&geometry.Ray{Z0: float64(g.Beam.Z)}, [2]float64{1, 0}, 0))
}
