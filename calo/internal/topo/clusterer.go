package topo

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// Settings say how clusters are made.
type Settings struct {
	Thresholds
	Noise      float32 // in GeV; if not 0, it replaces every cell's
	Split      bool
	PeakEnergy float32 // in GeV, which a local maximum must exceed
}

// A Clusterer keeps a geometry and its buffers on one queue.
type Clusterer struct {
	// Energy is the next event, in GeV for each cell. The caller fills it, with 0 for absent cells.
	Energy []float32

	q        device.Queue
	split    bool
	grower   grower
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
	c := &Clusterer{Energy: device.Make[float32](q, n), q: q, split: s.Split}
	c.grower.load(q, g, s.Thresholds, c.Energy, noise)
	owned := device.Make[owners](q, n)
	c.splitter.splitArgs = splitArgs{
		Seed: s.Seed, PeakEnergy: s.PeakEnergy, Spans: device.Copy(q, g.spans), Neighbours: device.Copy(q, g.neighbours),
		Energy: c.Energy, Noise: noise,
		Tags: c.grower.Tags, NoPeak: device.Copy(q, g.NoPeak), Owners: owned,
	}
	c.measurer.momentArgs = momentArgs{
		Energy: c.Energy, Points: device.Copy(q, g.Points), Directions: device.Copy(q, g.Directions), Owners: owned,
	}
	return c
}

// Grow tags each cell with its cluster, on the device, and returns the number of clusters. They are
// numbered by the falling significance of their best seeds, and then by those seeds' indices.
func (c *Clusterer) Grow(ctx context.Context) (int, error) {
	device.Upload(c.q, c.Energy)
	return c.grower.run(ctx, c.q)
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
