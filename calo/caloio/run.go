package caloio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/sagitta-hep/sagitta/calo"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// A Count sums up an event. ComputeMS is the wall time from cells in memory to clusters in memory.
type Count struct {
	EventID   uint64  `json:"event_id"`
	Cells     int     `json:"cells"`
	Clusters  int     `json:"clusters"`
	ComputeMS float64 `json:"compute_ms"`
}

// Cluster gives each event its result, up to the first error, and calls step after each.
func (in *Input) Cluster(ctx context.Context, c *calo.Clusterer, step func(error)) (counts []Count, err error) {
	counts = make([]Count, len(in.Events))
	for i, e := range in.Events {
		start := time.Now()
		e.Result, err = c.Cluster(ctx, e.Cells, e.Energy)
		if bad, ok := errors.AsType[*calo.CellError](err); ok {
			return nil, e.rows.Errorf(bad.Index, "event %d: %v", e.ID, bad)
		} else if err != nil {
			return nil, fmt.Errorf("%s: event %d: %w", in.path, e.ID, err)
		}
		counts[i] = Count{e.ID, len(e.Cells), len(e.Result.Clusters), time.Since(start).Seconds() * 1000}
		step(nil)
	}
	return counts, nil
}

// Write writes cells.csv and clusters.csv to a folder.
func (in *Input) Write(dir string) error {
	return cmp.Or(in.writeCells(filepath.Join(dir, "cells.csv")), in.writeClusters(filepath.Join(dir, "clusters.csv")))
}

// writeCells has every cell of the input, by rising id in its event.
func (in *Input) writeCells(path string) error {
	var (
		events, cells []uint64
		clusters      []int32
		weights       []float32
	)
	add := func(event uint64, s calo.Share) {
		events, cells = append(events, event), append(cells, s.CellID)
		clusters, weights = append(clusters, s.ClusterID), append(weights, s.Weight)
	}
	for _, e := range in.Events {
		shares := e.Result.Shares
		for _, id := range slices.Sorted(slices.Values(e.Cells)) {
			if len(shares) == 0 || shares[0].CellID != id {
				add(e.ID, calo.Share{CellID: id, Weight: 1})
			}
			for ; len(shares) > 0 && shares[0].CellID == id; shares = shares[1:] {
				add(e.ID, shares[0])
			}
		}
	}
	return table.Write(path, len(cells), table.IDList("event_id", events), table.IDList("cell_id", cells),
		table.Whole("cluster_id", clusters), table.Floats("weight", weights))
}

func (in *Input) writeClusters(path string) error {
	var (
		events                                      []uint64
		ids, cells                                  []int32
		energy, eta, phi, etaWidth, phiWidth, depth []float32
	)
	for _, e := range in.Events {
		for i, c := range e.Result.Clusters {
			events, ids, cells = append(events, e.ID), append(ids, int32(i+1)), append(cells, c.Cells)
			energy, eta, phi = append(energy, c.Energy), append(eta, c.Eta), append(phi, c.Phi)
			etaWidth, phiWidth, depth = append(etaWidth, c.EtaWidth), append(phiWidth, c.PhiWidth), append(depth, c.Depth)
		}
	}
	return table.Write(path, len(ids), table.IDList("event_id", events), table.Whole("cluster_id", ids),
		table.Floats("energy", energy), table.Floats("eta", eta), table.Floats("phi", phi), table.Whole("cells", cells),
		table.Floats("eta_width", etaWidth), table.Floats("phi_width", phiWidth), table.Floats("depth", depth))
}
