package topo

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sagitta-hep/sagitta/internal/device"
)

// MaxCells bounds a geometry, so that a cell's tag can hold either a place in a list or a cluster.
const MaxCells = 1 << 21

// A Point is a position in mm.
type Point struct{ X, Y, Z float32 }

// A Direction is where a cell lies as seen from the origin, and how many mm behind the front face.
type Direction struct{ Eta, Phi, Depth float32 }

// A span is a cell's quads of neighbours. Those from Begin to Upper hold all of a higher index.
type span struct{ Begin, Upper, End int32 }

// A quad is four neighbours, which a vector unit loads for the price of one.
type quad [4]int32

// A Geometry is cells as columns. Make one with [Geometry.Add].
type Geometry struct {
	IDs        []uint64
	Noise      []float32 // GeV
	Points     []Point
	Directions []Direction
	NoPeak     []int32 // 1 for a cell that cannot be a local maximum

	spans      []span
	neighbours []int32 // falling for each cell, and filled up to whole quads with the cell itself
	links      int     // pairs of neighbours
}

// Add appends a cell, which is off the z axis and has a higher id than the last. It reorders the
// neighbours, which are indices and must in the end be mutual.
func (g *Geometry) Add(id uint64, at Point, depth, noise float32, noPeak bool, neighbours []int32) {
	self, x, y := int32(len(g.IDs)), float64(at.X), float64(at.Y)
	eta := math.Asinh(float64(at.Z) / math.Hypot(x, y))
	g.IDs, g.Noise, g.Points = append(g.IDs, id), append(g.Noise, noise), append(g.Points, at)
	g.Directions = append(g.Directions, Direction{float32(eta), float32(math.Atan2(y, x)), depth})
	if g.NoPeak = append(g.NoPeak, 0); noPeak {
		g.NoPeak[self] = 1
	}

	slices.Sort(neighbours)
	lower, _ := slices.BinarySearch(neighbours, self)
	slices.Reverse(neighbours)
	begin := len(g.neighbours) / 4
	for g.neighbours = append(g.neighbours, neighbours...); len(g.neighbours)%4 != 0; {
		g.neighbours = append(g.neighbours, self)
	}
	upper := begin + device.CeilDiv(len(neighbours)-lower, 4)
	g.spans = append(g.spans, span{int32(begin), int32(upper), int32(len(g.neighbours) / 4)})
	g.links += lower
}

// Neighbours lists the cells that touch one, by falling index. The caller must not change them.
func (g *Geometry) Neighbours(cell int) []int32 {
	list := g.neighbours[4*g.spans[cell].Begin : 4*g.spans[cell].End]
	for len(list) > 0 && list[len(list)-1] == int32(cell) {
		list = list[:len(list)-1]
	}
	return list
}

// A mesh is the neighbour lists on a device. Quads and Neighbours are one buffer.
type mesh struct {
	Spans      []span
	Quads      []quad
	Neighbours []int32
}

func newMesh(q device.Queue, g *Geometry) mesh {
	flat := device.Copy(q, g.neighbours)
	quads := unsafe.Slice((*quad)(unsafe.Pointer(unsafe.SliceData(flat))), len(flat)/4)
	return mesh{Spans: device.Copy(q, g.spans), Quads: quads, Neighbours: flat}
}

// OneSided finds a cell a that lists a neighbour b, which does not list it.
func (g *Geometry) OneSided() (a, b int, found bool) {
	falling := func(x, y int32) int { return int(y - x) }
	for a := range g.IDs {
		for _, b := range g.Neighbours(a) {
			if _, mutual := slices.BinarySearchFunc(g.Neighbours(int(b)), int32(a), falling); !mutual {
				return a, int(b), true
			}
		}
	}
	return 0, 0, false
}
