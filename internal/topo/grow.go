package topo

import (
	"math"

	"github.com/sagitta-hep/sagitta/internal/device"
	"github.com/sagitta-hep/sagitta/internal/kernel"
)

// Each cell has a tag, which only ever rises. A seed or growing cell, called active, starts with
// minus the bits of its significance, and then has 1 + its place in the list of active cells. A
// terminal cell starts with 0. At the end a cell of cluster k, from 1, has topTag - k.
const (
	topTag  = 1 << 30
	deadTag = math.MaxInt32 // not even terminal, and above all that could spread to it
)

// clusterOf decodes a final tag. Cluster 0 is none.
func clusterOf(tag int32) int32 { return kernel.Select(tag > MaxCells && tag < topTag, topTag-tag, 0) }

// Thresholds are the significances, |E| / noise, above which a cell is of each kind.
type Thresholds struct{ Seed, Grow, Terminal float32 }

type active struct{ Cell, Key int32 }

type seed struct{ Key, Root int32 }

// A source is an active cell of a cluster, with the tag that it passes on.
type source struct{ Cell, Tag int32 }

type growArgs struct {
	Thresholds
	Mesh          mesh
	Energy, Noise []float32
	Tags          []int32

	// By place in the list of active cells.
	Active  []active
	Parent  []int32
	Others  []device.Range // the neighbours to look at again, if Parent is not the only active one
	RootTag []int32

	Seeds   []seed
	Keys    []uint32
	Roots   []int32 // of the seeds, the most significant first
	Heads   []int32 // the root of each cluster
	Sources []source
}

//sagitta:kernel
func classify(i int32, a *growArgs) {
	significance := kernel.Abs(a.Energy[i]) / a.Noise[i]
	idle := kernel.Select[int32](significance > a.Terminal, 0, deadTag)
	a.Tags[i] = kernel.Select(significance > a.Grow, -int32(kernel.Bits(significance)), idle)
}

//sagitta:kernel
func listActive(i int32, a *growArgs) (active, bool) {
	return active{Cell: i, Key: a.Tags[i]}, a.Tags[i] < 0
}

//sagitta:kernel
func placeActive(i int32, a *growArgs) {
	a.Tags[a.Active[i].Cell] = i + 1
	a.RootTag[i] = 0
}

// placeAbove is the place of the active cell with a tag, if that is above i, and otherwise i.
func placeAbove(tag, i int32) int32 { return kernel.Select(tag == deadTag, i, kernel.Max(tag-1, i)) }

// pickParent hangs each active cell on its active neighbour of the highest index, if that is above it.
//
//sagitta:kernel
func pickParent(i int32, a *growArgs) {
	s := a.Mesh.Spans[a.Active[i].Cell]
	parent, found := i, int32(0)
	for k := s.Begin; k < s.Upper; k++ {
		cells := a.Mesh.Quads[k]
		for n := range len(cells) {
			place := placeAbove(a.Tags[cells[n]], i)
			parent = kernel.Max(parent, place)
			found += kernel.Select[int32](place > i, 1, 0)
		}
	}
	a.Parent[i] = parent
	a.Others[i] = device.Range{Begin: 4 * s.Begin, End: kernel.Select(found > 1, 4*s.Upper, 0)}
}

// listLinks gives the pairs of active neighbours that pickParent left out.
//
//sagitta:kernel
func listLinks(i, j int32, a *growArgs) (link, bool) {
	place := placeAbove(a.Tags[a.Mesh.Neighbours[j]], i)
	return link{Low: i, High: place}, place > i && place != a.Parent[i]
}

//sagitta:kernel
func listSeeds(i int32, a *growArgs) (seed, bool) {
	key := a.Active[i].Key
	return seed{Key: key, Root: a.Parent[i]}, kernel.FromBits(uint32(-key)) > a.Seed
}

//sagitta:kernel
func keySeeds(i int32, a *growArgs) {
	a.Keys[i], a.Roots[i] = uint32(a.Seeds[i].Key), a.Seeds[i].Root
}

// tagRoots leaves each connected set with the tag of its best seed.
//
//sagitta:kernel
func tagRoots(rank int32, a *growArgs) { kernel.AtomicMax(a.RootTag, a.Roots[rank], topTag-rank) }

//sagitta:kernel
func listHeads(rank int32, a *growArgs) (int32, bool) {
	root := a.Roots[rank]
	return root, a.RootTag[root] == topTag-rank
}

//sagitta:kernel
func numberClusters(k int32, a *growArgs) { a.RootTag[a.Heads[k]] = topTag - (k + 1) }

//sagitta:kernel
func listSources(i int32, a *growArgs) (source, bool) {
	tag := a.RootTag[a.Parent[i]]
	return source{Cell: a.Active[i].Cell, Tag: tag}, tag != 0
}

// spreadTags need not ask what a neighbour is: an active one is of the same cluster, a terminal one
// keeps the highest tag, and a dead one has a higher tag still.
//
//sagitta:kernel
func spreadTags(i int32, a *growArgs) {
	from := a.Sources[i]
	s := a.Mesh.Spans[from.Cell]
	kernel.AtomicMax(a.Tags, from.Cell, from.Tag)
	for k := s.Begin; k < s.End; k++ {
		cells := a.Mesh.Quads[k]
		for n := range len(cells) {
			kernel.AtomicMax(a.Tags, cells[n], from.Tag)
		}
	}
}
