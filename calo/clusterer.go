package calo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/calo/internal/topo"
)

var errNoGeometry = errors.New("calo: no geometry: make one with NewGeometry or LoadGeometry")

// prefixed names the package in an error, and passes nil on.
func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("calo: %w", err)
}

// A Cluster is described by its energy, and by means and RMS widths over its cells, which count by
// their shares of |E|.
type Cluster struct {
	// Energy is the sum over the cells' shares. Noise can make it negative.
	Energy float32
	// Eta and Phi are its direction from the origin. Phi is within pi of 0.
	Eta, Phi           float32
	EtaWidth, PhiWidth float32
	// Depth is the mean of [Cell.Depth].
	Depth float32
	// Cells counts whole and shared cells alike.
	Cells int32
}

// A Share is a cell's part in a cluster.
type Share struct {
	CellID uint64
	// ClusterID counts from 1: it is the cluster's index in [Result.Clusters], plus 1.
	ClusterID int32
	// Weight is 1 unless two clusters share the cell, whose weights then add up to 1.
	Weight float32
}

// A Result is an event's clusters.
type Result struct {
	// Clusters come by the falling significance of the best seed that they had before splitting, and
	// then by the falling energy of their local maxima.
	Clusters []Cluster
	// Shares come by rising cell id, and then cluster. A cell in no cluster has none.
	Shares []Share
}

// A CellError is a fault in one of an event's cells.
type CellError struct {
	// Index is the cell's place among the energies.
	Index int
	cause string
}

func (e *CellError) Error() string { return e.cause }

// A Clusterer keeps a geometry on a processor, and clusters events in it. Calls from several
// goroutines take turns; to overlap events, make several clusterers on one backend.
type Clusterer struct {
	ids     []uint64
	release func() error

	turn   chan struct{} // guards the rest
	queue  device.Queue  // nil once closed
	device *topo.Clusterer
	seen   []bool
}

// New copies a geometry to a backend, which must stay open for as long as the clusterer is. Nil is the
// whole CPU.
func New(b backends.Backend, g *Geometry, config Config) (*Clusterer, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, prefixed(err)
	} else if g.Len() == 0 {
		return nil, errNoGeometry
	}
	c := &Clusterer{ids: g.cells.IDs, turn: make(chan struct{}, 1), seen: make([]bool, g.Len())}
	if b, c.release, err = cpu.Unless(b); err != nil {
		return nil, prefixed(err)
	}
	if c.queue, err = b.NewQueue(); err != nil {
		return nil, errors.Join(prefixed(err), c.release())
	}
	c.device = topo.New(c.queue, g.cells, settings)
	if err := c.queue.Wait(); err != nil {
		return nil, errors.Join(prefixed(err), c.Close())
	}
	return c, nil
}

// Cluster clusters the event whose cell ids[i] has energy[i]. The order of the cells does not matter,
// and those left out join no cluster. If ids is nil, energy is empty or has every cell by rising id.
// Neither slice is changed or kept.
//
// An unknown or repeated id is a [*CellError], as is an energy that is not within 1e9 GeV of 0.
func (c *Clusterer) Cluster(ctx context.Context, ids []uint64, energy []float32) (*Result, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, prefixed(ctx.Err())
	}
	var found topo.Result
	err := c.load(ids, energy)
	if err == nil {
		found, err = c.device.Cluster(ctx)
	}
	if err != nil {
		return nil, prefixed(err)
	}
	r := &Result{Clusters: make([]Cluster, len(found.Moments)), Shares: make([]Share, len(found.Shares))}
	for i, m := range found.Moments {
		r.Clusters[i] = Cluster(m)
	}
	for i, s := range found.Shares {
		r.Shares[i] = Share{CellID: c.ids[s.Cell], ClusterID: s.Piece + 1, Weight: found.Weights[i]}
	}
	return r, nil
}

// load checks an event, and lays it out in the geometry's order.
func (c *Clusterer) load(ids []uint64, energy []float32) error {
	if c.queue == nil {
		return device.ErrClosed
	}
	// An empty queue is safe to write for, and one whose backend is closed says so.
	if err := c.queue.Wait(); err != nil {
		return err
	}
	if ids == nil && len(energy) > 0 {
		ids = c.ids
	}
	if len(ids) != len(energy) {
		return fmt.Errorf("%d cells have %d energies", len(ids), len(energy))
	}
	clear(c.device.Energy)
	clear(c.seen)
	cell := -1
	for i, id := range ids {
		if cell++; cell == len(c.ids) || c.ids[cell] != id {
			var known bool
			if cell, known = slices.BinarySearch(c.ids, id); !known {
				return &CellError{i, fmt.Sprintf("cell id %d is unknown: the geometry has no such cell", id)}
			}
		}
		if c.seen[cell] {
			return &CellError{i, fmt.Sprintf("cell id %d is repeated in its event", id)}
		}
		if !within(energy[i], maxEnergy) {
			return &CellError{i, fmt.Sprintf("cell %d has energy %v, which is not a finite number within %g GeV of 0", id, energy[i], maxEnergy)}
		}
		c.device.Energy[cell], c.seen[cell] = energy[i], true
	}
	return nil
}

// Close waits for the event in progress, and frees the clusterer's buffers. Closing twice is harmless.
func (c *Clusterer) Close() error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	q := c.queue
	if c.queue, c.device = nil, nil; q == nil {
		return nil
	}
	return prefixed(errors.Join(q.Close(), c.release()))
}
