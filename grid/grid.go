package grid

import (
	"cmp"
	"math/bits"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
)

// defaultCellsPerHit balances the cost of building a grid against that of searching it.
const defaultCellsPerHit = 2

// A Grid holds the hits of one event, or of a batch of them, on a device. Its buffers serve event
// after event.
type Grid struct {
	// CellsPerHit sets the granularity, in place of the default if it is not 0.
	CellsPerHit int

	// View has the hits that are still unused.
	View
	// All has every hit, by [Hit.Index]. Layer and Row give each one's layer and input row.
	All        []Hit
	Layer, Row []int32

	build  buildArgs
	remove removeArgs
	spare  [2]View // Remove alternates between these
	turn   int
}

// Columns returns the host buffers into which to put n hits before Build. firsts has the row at
// which each event starts.
func (g *Grid) Columns(q device.Queue, n int, firsts []int32) (x, y, z []float32) {
	device.Resize(q, &g.build.Firsts, len(firsts))
	copy(g.build.Firsts, firsts)
	device.Resize(q, &g.build.X, n)
	device.Resize(q, &g.build.Y, n)
	device.Resize(q, &g.build.Z, n)
	return g.build.X, g.build.Y, g.build.Z
}

// Build uploads the hits, places them on layers, and sorts them into cells sized to each layer's
// occupancy. Hits that share a cell keep their order.
func (g *Grid) Build(q device.Queue, det geometry.View) {
	a, layers := &g.build, det.Layers
	n, events := len(a.X), len(a.Firsts)
	a.CellsPerHit = int32(cmp.Or(g.CellsPerHit, defaultCellsPerHit))
	cells := int(a.CellsPerHit)*n + minRows*len(layers)*events
	a.Layers, a.Beam, a.Outside = layers, det.Beam, int32(cells)
	device.Resize(q, &a.LayerOf, n)
	device.Resize(q, &a.Counts, (len(layers)+1)*events)
	device.Resize(q, &a.Event, n)
	device.Resize(q, &a.Binning, len(layers)*events)
	device.Resize(q, &a.Keys, n)
	device.Resize(q, &a.Rows, n)
	device.Resize(q, &a.Start, cells+2)
	device.Resize(q, &a.Hits, n)
	device.Resize(q, &a.Polar, n)
	device.Resize(q, &a.Layer, n)
	device.Upload(q, a.Firsts)
	device.Upload(q, a.X)
	device.Upload(q, a.Y)
	device.Upload(q, a.Z)
	device.Fill(q, a.Counts, 0)
	device.Fill(q, a.Start, 0)

	locateHitsKernel.Run(q, device.N(n), a)
	sizeLayersKernel.Run(q, device.N(events), a)
	binHitsKernel.Run(q, device.N(n), a)
	q.Scan(a.Start, a.Start, device.N(cells+1))
	q.Sort(a.Keys, a.Rows, device.N(n), bits.Len(uint(cells)))
	gatherHitsKernel.Run(q, device.N(n), a)
	device.Download(q, a.Counts)

	g.View = View{Hits: a.Hits, Polar: a.Polar, Start: a.Start, Binning: a.Binning, Layers: int32(len(layers))}
	g.All, g.Layer, g.Row = a.Hits, a.Layer, a.Rows
	device.Resize(q, &g.remove.Left, 1)
	device.Fill(q, g.remove.Left, int32(n))
}

// Unplaced is the number of an event's hits on no layer. It is valid once the queue has been waited for.
func (g *Grid) Unplaced(event int) int {
	return int(g.build.Counts[(event+1)*(len(g.build.Layers)+1)-1])
}

// Events is the number of events in the grid.
func (g *Grid) Events() int { return len(g.build.Firsts) }

// Remove takes out of the view every hit whose label, by [Hit.Index], is not 0.
func (g *Grid) Remove(q device.Queue, labels []int32) {
	to := &g.spare[g.turn]
	g.turn ^= 1
	device.Resize(q, &to.Hits, len(g.Hits))
	device.Resize(q, &to.Polar, len(g.Hits))
	device.Resize(q, &to.Start, len(g.Start))
	to.Binning, to.Layers = g.Binning, g.Layers

	a := &g.remove
	a.From, a.To, a.Labels = g.View, *to, labels
	device.Resize(q, &a.Places, len(g.Hits)+1)
	left := device.Count{Max: len(g.Hits), OnDevice: a.Left}
	flagUnusedKernel.Run(q, left, a)
	q.Scan(a.Places, a.Places, left)
	moveHitsKernel.Run(q, left, a)
	moveCellsKernel.Run(q, device.N(len(g.Start)), a)
	g.View = *to
}
