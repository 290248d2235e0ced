package geometry

import (
	"cmp"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/detgeom"
)

// Geometry is a detector prepared for reconstruction. It does not change once made.
type Geometry struct {
	View
	// Rays are straight tracks that cover the beam region and the acceptance. They tell which
	// layers follow which.
	Rays []Ray

	field *detgeom.Field
}

// A Ray is a straight line from the beam line.
type Ray struct {
	Z0, Cot float64
	Stops   []Stop // by rising radius
}

// A Stop is where a ray crosses a layer.
type Stop struct {
	Layer int
	R, Z  float64
}

// BeamSigmas is how far along the beam, in its standard deviations, tracks are looked for.
const BeamSigmas = 5

// New prepares a valid detector. nominalPt stands in for the momentum if the field is off.
func New(det *detgeom.Detector, nominalPt float64) *Geometry {
	b := det.BeamSpot
	g := &Geometry{field: &det.Field, View: View{Beam: Beam{
		X: float32(b.X), Y: float32(b.Y), Z: float32(b.Z), SigmaXY: float32(b.SigmaXY), SigmaZ: float32(b.SigmaZ),
	}}}
	var layers []detgeom.Layer
	rMax, zMin, zMax := 0.0, -1.0, 1.0
	for _, i := range crossingOrder(len(det.Layers), castRays(det.Layers, b)) {
		l := det.Layers[i]
		layers = append(layers, l)
		g.Layers = append(g.Layers, newLayer(&l, b))
		r0, z0, r1, z1 := ends(&l)
		rMax, zMin, zMax = max(rMax, r0, r1), min(zMin, z0), max(zMax, z1)
	}
	g.Innermost = int32(slices.IndexFunc(g.Layers, func(l Layer) bool { return l.Sensitive != 0 }))
	g.Rays = castRays(layers, b)
	g.Field = sampleField(&det.Field, rMax, zMin, zMax, nominalPt)
	return g
}

// Upload returns the view with its tables on a queue's device.
func (g *Geometry) Upload(q device.Queue) View {
	v := g.View
	v.Layers, v.Field.Cells = device.Copy(q, v.Layers), device.Copy(q, v.Field.Cells)
	return v
}

// BendOn is the curvature of a positive 1 GeV track that runs along a ray, at radius r in
// the given transverse direction.
func (g *Geometry) BendOn(ray *Ray, direction [2]float64, r float64) float64 {
	x, y := float64(r*direction[0])-g.field.AxisX, float64(r*direction[1])-g.field.AxisY
	fromAxis := max(math.Sqrt(float64(x*x)+float64(y*y)), 1e-3)
	bz, br := g.field.At(fromAxis, ray.Z0+float64(ray.Cot*r))
	along := br * (float64(x*direction[0]) + float64(y*direction[1])) / fromAxis
	return BendPerTesla * (float64(ray.Cot*along) - bz)
}

// Sensitive returns a ray's stops on layers that measure it.
func (g *Geometry) Sensitive(ray *Ray) []Stop {
	return slices.DeleteFunc(slices.Clone(ray.Stops), func(s Stop) bool { return g.Layers[s.Layer].Sensitive == 0 })
}

// MostCrossings is the largest number of sensitive layers that a ray crosses.
func (g *Geometry) MostCrossings() int {
	most := 0
	for _, r := range g.Rays {
		most = max(most, len(g.Sensitive(&r)))
	}
	return most
}

// ends returns a layer's two edges in (r, z).
func ends(l *detgeom.Layer) (r0, z0, r1, z1 float64) {
	if l.Shape == detgeom.Cylinder {
		return l.Position, l.Min, l.Position, l.Max
	}
	return l.Min, l.Position, l.Max, l.Position
}

// minMiss is the least chance of a hole: a hit may also be lost to another track or to a tail.
const minMiss = 0.02

func newLayer(l *detgeom.Layer, beam detgeom.BeamSpot) Layer {
	r0, z0, r1, z1 := ends(l)
	eta := func(r, z float64) float64 { return math.Asinh((z - beam.Z) / max(r, 1)) }
	out := Layer{
		Position: float32(l.Position), Min: float32(l.Min), Max: float32(l.Max), HalfDepth: float32(l.Thickness / 2),
		VarRPhi: float32(l.SigmaRPhi * l.SigmaRPhi), VarAlong: float32(l.SigmaAlong * l.SigmaAlong),
		Material: float32(l.Material), Overlap: float32(l.Overlap),
		Scatter:     float32(typicalScatter(l)),
		OverlapOdds: float32(math.Log(max(l.Overlap, 1e-9))),
		HoleCost:    float32(-math.Log(max(1-l.Efficiency, minMiss))),
		PerEtaPhi:   float32(1 / (2 * math.Pi * max(math.Abs(eta(r1, z1)-eta(r0, z0)), 0.01))),
	}
	if l.Shape == detgeom.Disc {
		out.Shape = Disc
	}
	if !l.FixedMaterial {
		out.Slant = 1
	}
	if !l.Passive {
		out.Sensitive = 1
	}
	return out
}

// typicalScatter takes the logarithm of Highland's formula at a path of 1.5 times the depth.
func typicalScatter(l *detgeom.Layer) float64 {
	f := 0.0136 * (1 + float64(0.038*math.Log(max(1.5*l.Material, 1e-6))))
	return f * f * l.Material
}

func castRays(layers []detgeom.Layer, beam detgeom.BeamSpot) []Ray {
	const etaMax, etaSteps = 6.0, 400
	var rays []Ray
	for sigmas := -BeamSigmas; sigmas <= BeamSigmas; sigmas++ {
		for step := -etaSteps; step <= etaSteps; step++ {
			ray := Ray{Z0: beam.Z + float64(float64(sigmas)*beam.SigmaZ), Cot: math.Sinh(etaMax * float64(step) / etaSteps)}
			for i := range layers {
				if stop, ok := ray.cross(&layers[i]); ok {
					stop.Layer = i
					ray.Stops = append(ray.Stops, stop)
				}
			}
			slices.SortStableFunc(ray.Stops, func(a, b Stop) int { return cmp.Compare(a.R, b.R) })
			rays = append(rays, ray)
		}
	}
	return rays
}

func (ray *Ray) cross(l *detgeom.Layer) (Stop, bool) {
	if l.Shape == detgeom.Cylinder {
		z := ray.Z0 + float64(ray.Cot*l.Position)
		return Stop{R: l.Position, Z: z}, z >= l.Min && z <= l.Max
	}
	r := (l.Position - ray.Z0) / ray.Cot
	return Stop{R: r, Z: l.Position}, r > 0 && r >= l.Min && r <= l.Max
}

// crossingOrder sorts layers so that every ray meets them in that order. A track can then be
// followed by one loop over the table, with no navigation. Where rays disagree, as they do about
// layers that intersect, the layer that the fewest rays reach late goes first.
func crossingOrder(n int, rays []Ray) []int {
	before := make([][]int, n) // before[a][b] counts the rays that meet a, then b
	for a := range before {
		before[a] = make([]int, n)
	}
	waiting := make([]int, n)
	for _, ray := range rays {
		for i, a := range ray.Stops {
			for _, b := range ray.Stops[i+1:] {
				before[a.Layer][b.Layer]++
				waiting[b.Layer]++
			}
		}
	}
	order := make([]int, 0, n)
	for range n {
		next := slices.Index(waiting, slices.Min(waiting))
		order = append(order, next)
		for b, count := range before[next] {
			waiting[b] -= count
		}
		waiting[next] = math.MaxInt
	}
	return order
}
