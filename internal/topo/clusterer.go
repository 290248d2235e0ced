package topo

import (
	"context"
	"unsafe"

	"github.com/sagitta-hep/sagitta/internal/device"
)

// Settings say how clusters are made.
type Settings struct {
	Thresholds
	Noise      float32 // in GeV; if not 0, it replaces every cell's
	Split      bool
	PeakEnergy float32 // in GeV, which a local maximum must exceed
}

// Defaults are ATLAS's settings.
func Defaults() Settings {
	return Settings{Thresholds: Thresholds{Seed: 4, Grow: 2}, Split: true, PeakEnergy: 0.5}
}

// A Clusterer keeps a geometry and its buffers on one queue. Its lists have room for any event.
type Clusterer struct {
	// Energy is the next event, in GeV for each cell. The caller fills it, with 0 for absent cells.
	Energy []float32

	q       device.Queue
	split   bool
	grow    growArgs
	forks   device.List[int32]
	seeds   device.List[seed]
	heads   device.List[int32]
	sources device.List[source]
	forest  *forest

	splitter splitter
	measurer measurer
}

// New copies a geometry to a queue's device.
func New(q device.Queue, g *Geometry, s Settings) *Clusterer {
	n := len(g.IDs)
	noise := device.Make[float32](q, n)
	if copy(noise, g.Noise); s.Noise != 0 {
		for i := range noise {
			noise[i] = s.Noise
		}
	}
	device.Upload(q, noise)
	blocks, links := device.CeilDiv(n, blockCells), len(g.neighbours)/2
	c := &Clusterer{Energy: device.Make[float32](q, n), q: q, split: s.Split, forest: newForest(q, n, links)}
	c.forks.Reset(q, n)
	c.seeds.Reset(q, n)
	c.heads.Reset(q, n)
	c.sources.Reset(q, n)
	tags := device.Make[[blockCells]int32](q, blocks)
	allTags := unsafe.Slice(&tags[0][0], blocks*blockCells)
	device.Fill(q, allTags, deadTag)
	above, around := g.runsOn(q)
	c.grow = growArgs{
		Thresholds: s.Thresholds, Above: above, Around: around, Energy: c.Energy, Noise: noise, Tags: allTags[:n], TagBlocks: tags,
		Bits: device.Copy(q, make([]uint32, blocks+1)), Words: device.Make[word](q, blocks), Places: device.Make[int32](q, blocks+1),
		Active: device.Make[int32](q, n), Spare: device.Make[int32](q, n), RootTag: device.Make[int32](q, n),
		Forks: c.forks.Rows, ForkCount: c.forks.Tally, ActiveCount: device.Make[int32](q, 1), LinkStarts: device.Make[int32](q, n+1),
		Seeds: c.seeds.Rows, Keys: device.Make[uint32](q, n), Roots: device.Make[int32](q, n),
		Heads: c.heads.Rows, Sources: c.sources.Rows,
	}
	owned := device.Make[owners](q, n)
	c.splitter.splitArgs = splitArgs{
		Seed: s.Seed, PeakEnergy: s.PeakEnergy, Spans: device.Copy(q, g.spans), Neighbours: device.Copy(q, g.neighbours),
		Energy: c.Energy, Noise: noise,
		Tags: c.grow.Tags, NoPeak: device.Copy(q, g.NoPeak), Owners: owned,
	}
	c.measurer.momentArgs = momentArgs{
		Energy: c.Energy, Points: device.Copy(q, g.Points), Directions: device.Copy(q, g.Directions), Owners: owned,
	}
	return c
}

// Grow tags each cell with its cluster, on the device, and returns the number of clusters. They are
// numbered by the falling significance of their best seeds, and then by those seeds' indices.
func (c *Clusterer) Grow(ctx context.Context) (int, error) {
	q, a, cells := c.q, &c.grow, device.N(len(c.Energy))
	device.Upload(q, c.Energy)
	classifyKernel.Run(q, cells, a)
	blocks := device.N(len(a.Words))
	markActiveKernel.Run(q, blocks, a)
	q.Scan(a.Places, a.Places, blocks)
	listActiveKernel.Run(q, blocks, a)
	actives := device.Count{Max: cells.Max, OnDevice: a.ActiveCount}
	countActiveKernel.Run(q, device.N(1), a)

	a.Parent, a.Links = c.forest.Parent, c.forest.links.Rows
	a.LinkCount = c.forest.links.Tally
	pickParentKernel.Run(q, actives, a)
	listForksKernel.Run(q, actives, a, &c.forks)
	countLinksKernel.Run(q, c.forks.Count(), a)
	q.Scan(a.LinkStarts, a.LinkStarts, c.forks.Count())
	tallyLinksKernel.Run(q, device.N(1), a)
	storeLinksKernel.Run(q, c.forks.Count(), a)
	placeLinksKernel.Run(q, c.forest.links.Count(), a)
	if err := c.forest.join(ctx, q, actives); err != nil {
		return 0, err
	}
	a.Parent = c.forest.Parent

	listSeedsKernel.Run(q, actives, a, &c.seeds)
	keySeedsKernel.Run(q, c.seeds.Count(), a)
	q.Sort(a.Keys, a.Roots, c.seeds.Count(), 32)
	tagRootsKernel.Run(q, c.seeds.Count(), a)
	listHeadsKernel.Run(q, c.seeds.Count(), a, &c.heads)
	numberClustersKernel.Run(q, c.heads.Count(), a)

	listSourcesKernel.Run(q, actives, a, &c.sources)
	spreadTagsKernel.Run(q, c.sources.Count(), a)
	return length(ctx, q, &c.heads)
}

// A Result is an event's clusters after any splitting. It is valid until the next event.
type Result struct {
	Shares  []Share // by cell, then piece
	Weights []float32
	Moments []Moments // by piece
}

// Cluster grows, splits and measures the clusters of the event in Energy.
func (c *Clusterer) Cluster(ctx context.Context) (Result, error) {
	clusters, err := c.Grow(ctx)
	if err != nil || clusters == 0 {
		return Result{}, err
	}
	s, m := &c.splitter, &c.measurer
	if err := s.run(ctx, c.q, clusters, c.split); err != nil {
		return Result{}, err
	}
	if err := m.list(ctx, c.q, s.Members); err != nil {
		return Result{}, err
	}
	if err := m.measure(c.q, int(s.PieceStart[clusters])); err != nil {
		return Result{}, err
	}
	return Result{Shares: m.Shares, Weights: m.Weights, Moments: m.Moments}, nil
}
