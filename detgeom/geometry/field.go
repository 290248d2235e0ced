package geometry

import (
	"math"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/kernel"
)

// BendPerTesla is the curvature, in 1/mm, of a 1 GeV track in a field of 1 T.
const BendPerTesla = 0.299792458e-3

// Field is the magnetic field on a grid in r and z, times [BendPerTesla].
type Field struct {
	Cells        []FieldCell
	AxisX, AxisY float32
	RBins, ZBins int32
	RScale       float32 // bins a mm
	ZMin, ZScale float32
	ZStep        float32
	Uncertainty  float32
	NominalInvPt float32 // 1/pT that stands in for a measurement when the field is off; otherwise 0
}

// A FieldCell holds Bz and Br/r at its centre, and their slopes in z.
type FieldCell struct {
	Axial, AxialSlope, Radial, RadialSlope float32
}

// Force is what the field does to a track, for each unit of q/pT and mm of transverse arc.
type Force struct {
	Bend float32 // turns it to the left
	Lift float32 // raises its pz/pT, by Lift (1 + cot^2)
}

// On returns the Lorentz force where the helix is.
func (f *Field) On(h *Helix) Force {
	x, y := h.X-f.AxisX, h.Y-f.AxisY
	r := kernel.Sqrt(x*x + y*y)
	ir := kernel.Min(kernel.Max(kernel.Int(r*f.RScale), 0), f.RBins-1)
	iz := kernel.Min(kernel.Max(kernel.Int((h.Z-f.ZMin)*f.ZScale), 0), f.ZBins-1)
	c := f.Cells[ir*f.ZBins+iz]
	dz := kernel.Min(kernel.Max(h.Z-f.ZMin-(float32(iz)+0.5)*f.ZStep, -f.ZStep), f.ZStep)
	radial := c.Radial + c.RadialSlope*dz
	return Force{
		Bend: h.Cot*radial*(x*h.DX+y*h.DY) - (c.Axial + c.AxialSlope*dz),
		Lift: radial * (y*h.DX - x*h.DY),
	}
}

// offBelow is the field, in tesla, under which curvature says nothing of momentum.
const offBelow = 1e-3

// LeastBend is the curvature of a 1 GeV track in the weakest field that counts as one.
const LeastBend = BendPerTesla * offBelow

// sampleField tabulates the field out to the given radius and between the given z.
func sampleField(field *detgeom.Field, rMax, zMin, zMax, nominalPt float64) Field {
	rBins, zBins := 1, 1
	if field.Map != nil {
		rBins, zBins = 48, 96
	}
	rMax += math.Hypot(field.AxisX, field.AxisY)
	rStep, zStep := rMax/float64(rBins), (zMax-zMin)/float64(zBins)
	f := Field{
		AxisX: float32(field.AxisX), AxisY: float32(field.AxisY),
		RBins: int32(rBins), ZBins: int32(zBins), RScale: float32(1 / rStep),
		ZMin: float32(zMin), ZScale: float32(1 / zStep), ZStep: float32(zStep),
		Uncertainty: float32(BendPerTesla * field.Uncertainty),
	}
	strongest := 0.0
	for ir := range rBins {
		r := (float64(ir) + 0.5) * rStep
		for iz := range zBins {
			z := zMin + float64(iz)*zStep
			bz0, br0 := field.At(r, z)
			bz1, br1 := field.At(r, z+zStep)
			strongest = max(strongest, math.Abs(bz0), math.Abs(bz1))
			f.Cells = append(f.Cells, FieldCell{
				Axial:       float32(BendPerTesla * (bz0 + bz1) / 2),
				AxialSlope:  float32(BendPerTesla * (bz1 - bz0) / zStep),
				Radial:      float32(BendPerTesla * (br0 + br1) / (2 * r)),
				RadialSlope: float32(BendPerTesla * (br1 - br0) / (zStep * r)),
			})
		}
	}
	if strongest < offBelow {
		f.NominalInvPt = float32(1 / nominalPt)
	}
	return f
}
