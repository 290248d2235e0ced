package wedges

import (
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A point is a hit as seen from the centre of the beam spot.
type point struct{ X, Y, Z, R float32 }

func (p *point) at() geometry.Point { return geometry.Point{X: p.X, Y: p.Y, Z: p.Z} }

// cells divide space into rings of radius, each ring into wedges of phi, and each wedge into bins
// of polar angle. The points of a wedge's bins are contiguous.
type cells struct {
	FirstRing, Rings int32
	Wedges, Bins     int32 // Wedges is a power of two, so that phi wraps by a mask
	WedgeScale       float32
	BinScale         float32
}

// A ring is a quarter of an octave: a radius's exponent and the two bits that follow it.
const ringShift = 21

func octaveQuarter(r float32) int32 { return int32(kernel.Bits(r) >> ringShift) }

// ring returns the ring of a radius. The first and the last ring have no end.
func (c *cells) ring(r float32) int32 {
	return kernel.Min(kernel.Max(octaveQuarter(kernel.Max(r, 0))-c.FirstRing, 0), c.Rings-1)
}

// edge returns the radius at which a ring begins.
func (c *cells) edge(ring int32) float32 {
	r := kernel.FromBits(uint32(ring+c.FirstRing) << ringShift)
	return kernel.Select(ring == 0, 0, kernel.Select(ring == c.Rings, farAway, r))
}

// wedge returns the wedge of an azimuth, not yet wrapped.
func (c *cells) wedge(phi float32) int32 { return kernel.Int(kernel.Floor(phi * c.WedgeScale)) }

// polar rises with cot(theta). It is about eta near 0, and cheaper.
func polar(cot float32) float32 { return cot / kernel.Sqrt(1+kernel.Abs(cot)) }

func (c *cells) bin(cot float32) int32 {
	return kernel.Int(fmath.Clamp(polar(cot)*c.BinScale+0.5*float32(c.Bins), 0, float32(c.Bins-1)))
}

func (c *cells) cell(ring, wedge, bin int32) int32 {
	return (ring*c.Wedges+wedge&(c.Wedges-1))*c.Bins + bin
}

// A hit takes no part if it is nearer to the beam line than onAxis, or beyond farAway, in mm.
const onAxis, farAway = 0.01, 1e6

type sortArgs struct {
	Beam    geometry.Beam
	Cells   cells
	Layers  []geometry.Layer
	Ignored []geometry.Layer
	X, Y, Z []float32

	Places  []place // by input row
	Keys    []uint32
	Rows    []int32
	Start   []int32 // cell c has Points[Start[c]:Start[c+1]]
	Outside int32   // the cell, after all others, of hits that take no part
	Skipped []int32 // their number

	Points []point
	Sorted []place
}

// A place is the zone that describes a hit.
type place struct {
	Zone   int32
	Astray float32 // distance from the zone's layer
}

// distance is how far a position is from a layer's shell, along and across it.
func distance(l *geometry.Layer, r, z float32) float32 {
	cylinder := l.Shape == geometry.Cylinder
	across := kernel.Abs(kernel.Select(cylinder, r, z)-l.Position) - l.HalfDepth
	return kernel.Max(across, 0) + kernel.Max(-l.Inside(kernel.Select(cylinder, z, r)), 0)
}

//sagitta:kernel
func placeHits(i int32, a *sortArgs) {
	x, y, z := a.X[i], a.Y[i], a.Z[i]
	r := kernel.Sqrt(x*x + y*y)
	p := place{Astray: farAway}
	for k := range int32(len(a.Layers)) {
		if l := &a.Layers[k]; l.Sensitive != 0 {
			d := distance(l, r, z)
			p.Zone, p.Astray = kernel.Select(d < p.Astray, k, p.Zone), kernel.Min(d, p.Astray)
		}
	}
	takesPart := p.Astray < farAway
	for k := range int32(len(a.Ignored)) {
		takesPart = takesPart && distance(&a.Ignored[k], r, z) >= p.Astray
	}
	l := &a.Layers[p.Zone]
	p.Zone = zoneOf(p.Zone, l, kernel.Select(l.Shape == geometry.Cylinder, z, r))

	x, y, z = x-a.Beam.X, y-a.Beam.Y, z-a.Beam.Z
	r = kernel.Sqrt(x*x + y*y)
	cell := a.Outside
	if takesPart && r >= onAxis {
		cell = a.Cells.cell(a.Cells.ring(r), a.Cells.wedge(fmath.Atan2(y, x)), a.Cells.bin(z/r))
	} else {
		p.Astray = farAway
		kernel.AtomicAdd(a.Skipped, 0, 1)
	}
	a.Places[i], a.Keys[i], a.Rows[i] = p, uint32(cell), i
	kernel.AtomicAdd(a.Start, cell, 1)
}

//sagitta:kernel
func gatherPoints(i int32, a *sortArgs) {
	row := a.Rows[i]
	x, y := a.X[row]-a.Beam.X, a.Y[row]-a.Beam.Y
	a.Points[i], a.Sorted[i] = point{X: x, Y: y, Z: a.Z[row] - a.Beam.Z, R: kernel.Sqrt(x*x + y*y)}, a.Places[row]
}
