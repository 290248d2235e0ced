package grid

import (
	"math/bits"

	"github.com/sagitta-hep/sagitta/internal/device"
	"github.com/sagitta-hep/sagitta/internal/geometry"
)

// A Grid holds one event's hits on a device. Its buffers serve event after event.
type Grid struct {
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

// Columns returns the host buffers into which to put n hits before Build.
func (g *Grid) Columns(q device.Queue, n int) (x, y, z []float32) {
	device.Resize(q, &g.build.X, n)
	device.Resize(q, &g.build.Y, n)
	device.Resize(q, &g.build.Z, n)
	return g.build.X, g.build.Y, g.build.Z
}

// Build uploads the hits, places them on layers, and sorts them into cells sized to each layer's
// occupancy. Hits that share a cell keep their order.
func (g *Grid) Build(q device.Queue, layers []geometry.Layer) {
	a := &g.build
	n := len(a.X)
	cells := cellsPerHit*n + minRows*len(layers)
	a.Layers, a.Outside = layers, int32(cells)
	device.Resize(q, &a.LayerOf, n)
	device.Resize(q, &a.Counts, len(layers)+1)
	device.Resize(q, &a.Binning, len(layers))
	device.Resize(q, &a.Keys, n)
	device.Resize(q, &a.Rows, n)
	device.Resize(q, &a.Start, cells+2)
	device.Resize(q, &a.Hits, n)
	device.Resize(q, &a.Layer, n)
	device.Upload(q, a.X)
	device.Upload(q, a.Y)
	device.Upload(q, a.Z)
	device.Fill(q, a.Counts, 0)
	device.Fill(q, a.Start, 0)

	locateHitsKernel.Run(q, device.N(n), a)
	sizeLayersKernel.Run(q, device.N(1), a)
	binHitsKernel.Run(q, device.N(n), a)
	q.Scan(a.Start, a.Start, device.N(cells+1))
	q.Sort(a.Keys, a.Rows, device.N(n), bits.Len(uint(cells)))
	gatherHitsKernel.Run(q, device.N(n), a)
	device.Download(q, a.Counts)

	g.View = View{Hits: a.Hits, Start: a.Start, Binning: a.Binning}
	g.All, g.Layer, g.Row = a.Hits, a.Layer, a.Rows
	device.Resize(q, &g.remove.Left, 1)
	device.Fill(q, g.remove.Left, int32(n))
}

// Unplaced is the number of hits on no layer. It is valid once the queue has been waited for.
func (g *Grid) Unplaced() int { return int(g.build.Counts[len(g.build.Layers)]) }

// Remove takes out of the view every hit whose label, by [Hit.Index], is not 0.
func (g *Grid) Remove(q device.Queue, labels []int32) {
	to := &g.spare[g.turn]
	g.turn ^= 1
	device.Resize(q, &to.Hits, len(g.Hits))
	device.Resize(q, &to.Start, len(g.Start))
	to.Binning = g.Binning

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
