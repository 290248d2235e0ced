package grid

import (
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// A hit is on a layer if it lies within these margins, in mm, of its shell and its extent. The
// second grows by five times the resolution.
const (
	depthMargin  = 0.5
	extentMargin = 1
)

// A layer has from minRows to maxRows rows of phi.
const minRows, maxRows = 4, 1024

type buildArgs struct {
	Layers      []geometry.Layer
	Beam        geometry.Beam
	X, Y, Z     []float32
	Firsts      []int32 // each event's first input row
	Event       []int32 // by input row
	LayerOf     []int32 // by input row; len(Layers) for a hit on no layer
	Counts      []int32 // for each event: hits of each layer, then those on none
	Binning     []Binning
	Keys        []uint32 // cells
	Rows        []int32
	Start       []int32
	CellsPerHit int32
	Outside     int32 // the cell, after all others, of hits on no layer
	Hits        []Hit
	Polar       []Polar
	Layer       []int32 // by index in the grid
}

//sagitta:kernel
func locateHits(i int32, a *buildArgs) {
	r, z := kernel.Sqrt(a.X[i]*a.X[i]+a.Y[i]*a.Y[i]), a.Z[i]
	layer, nearest := int32(len(a.Layers)), float32(1e30)
	for k := range int32(len(a.Layers)) {
		l := &a.Layers[k]
		cylinder := l.Shape == geometry.Cylinder
		depth := kernel.Abs(kernel.Select(cylinder, r, z) - l.Position)
		if l.Sensitive != 0 && depth <= l.HalfDepth+depthMargin {
			beyond := kernel.Max(-l.Inside(kernel.Select(cylinder, z, r)), 0)
			if beyond <= extentMargin+5*kernel.Sqrt(l.VarAlong) && depth+beyond < nearest {
				layer, nearest = k, depth+beyond
			}
		}
	}
	var event int32
	for e := int32(1); e < int32(len(a.Firsts)); e++ {
		event += kernel.Select(i >= a.Firsts[e], int32(1), 0)
	}
	a.Event[i], a.LayerOf[i] = event, layer
	kernel.AtomicAdd(a.Counts, event*(int32(len(a.Layers))+1)+layer, 1)
}

// sizeLayers has an item for each event. It gives each layer cells in proportion to its hits, with
// about as many rows as bins.
//
//sagitta:kernel
func sizeLayers(event int32, a *buildArgs) {
	layers := int32(len(a.Layers))
	first := a.CellsPerHit*a.Firsts[event] + minRows*layers*event
	for k := range layers {
		l := &a.Layers[k]
		cells := a.CellsPerHit * a.Counts[event*(layers+1)+k]
		rows := int32(minRows)
		for rows < maxRows && rows*rows < cells {
			rows *= 2
		}
		bins := kernel.Max(kernel.Int(float32(cells)/float32(rows)), 1)
		a.Binning[event*layers+k] = Binning{
			First: first, Rows: rows, Bins: bins,
			RowScale: float32(rows) / (2 * fmath.Pi), Min: l.Min, Scale: float32(bins) / (l.Max - l.Min),
		}
		first += rows * bins
	}
}

//sagitta:kernel
func binHits(i int32, a *buildArgs) {
	x, y := a.X[i], a.Y[i]
	cell := a.Outside
	if layer := a.LayerOf[i]; layer < int32(len(a.Layers)) {
		b := a.Binning[a.Event[i]*int32(len(a.Layers))+layer]
		along := kernel.Select(a.Layers[layer].Shape == geometry.Cylinder, a.Z[i], kernel.Sqrt(x*x+y*y))
		cell = b.cell(b.row(fmath.Atan2(y, x)), b.Bin(along))
	}
	a.Keys[i], a.Rows[i] = uint32(cell), i
	kernel.AtomicAdd(a.Start, cell, 1)
}

//sagitta:kernel
func gatherHits(i int32, a *buildArgs) {
	row := a.Rows[i]
	at := geometry.Point{X: a.X[row], Y: a.Y[row], Z: a.Z[row]}
	x, y := at.X-a.Beam.X, at.Y-a.Beam.Y
	a.Hits[i] = Hit{At: at, Index: i}
	r, layer := kernel.Sqrt(x*x+y*y), a.LayerOf[row]
	var depth float32
	for k := range kernel.Uniform(kernel.Min(layer, int32(len(a.Layers))-1)) {
		depth = kernel.Select(a.Layers[k].Shape == geometry.Cylinder, r, at.Z) - a.Layers[k].Position
	}
	a.Polar[i], a.Layer[i] = Polar{Phi: fmath.Atan2(y, x), R: r, Z: at.Z, Depth: depth}, layer
}

type removeArgs struct {
	From, To View
	Labels   []int32
	Places   []int32 // 1 for each hit that stays, then the prefix sum of that
	Left     []int32 // the number of hits in the view
}

//sagitta:kernel
func flagUnused(i int32, a *removeArgs) {
	a.Places[i] = kernel.Select(a.Labels[a.From.Hits[i].Index] == 0, int32(1), 0)
}

//sagitta:kernel
func moveHits(i int32, a *removeArgs) {
	if place := a.Places[i]; a.Places[i+1] > place {
		a.To.Hits[place], a.To.Polar[place] = a.From.Hits[i], a.From.Polar[i]
	}
}

//sagitta:kernel
func moveCells(i int32, a *removeArgs) {
	start := a.Places[a.From.Start[i]]
	a.To.Start[i] = start
	if i == int32(len(a.From.Start))-1 {
		a.Left[0] = start
	}
}
