package offload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/calo"
)

func (b *builtin) caloModule() Module {
	return Module{
		Name:   "calo_clusters",
		Inputs: []Spec{{Name: "energy", Type: "FP32"}, {Name: "cell_id", Type: "UINT64", Optional: true}},
		Outputs: specsOf(clusterTensors(new(calo.Result)),
			"energy", "eta", "phi", "eta_width", "phi_width", "depth", "cells", "cell_id", "cluster_id", "weight"),
		Parameters: []string{"geometry", "settings"},
		Run:        b.findClusters,
	}
}

// A caloKey tells clusterers apart.
type caloKey struct {
	geometry string
	config   calo.Config
}

// A caloEngine lends out clusterers, each of which is made when it is first needed. It has room for as
// many as the server computes requests at once.
type caloEngine struct {
	idle chan *calo.Clusterer
	open func() (*calo.Clusterer, error)
}

func (b *builtin) openCalo(g *calo.Geometry, config calo.Config) (caloEngine, error) {
	e := caloEngine{make(chan *calo.Clusterer, b.atOnce), func() (*calo.Clusterer, error) { return calo.New(b.first, g, config) }}
	c, err := e.open()
	e.idle <- c
	return e, err
}

func (e caloEngine) Close() (err error) {
	for len(e.idle) > 0 {
		err = errors.Join(err, (<-e.idle).Close())
	}
	return err
}

func (e caloEngine) cluster(ctx context.Context, ids []uint64, energy []float32) (_ *calo.Result, err error) {
	var c *calo.Clusterer
	select {
	case c = <-e.idle:
	default:
		if c, err = e.open(); err != nil {
			return nil, err
		}
	}
	r, err := c.Cluster(ctx, ids, energy)
	if _, input := errors.AsType[*calo.CellError](err); input {
		err = fmt.Errorf("%w: %w", ErrInput, err)
	} else if err != nil && ctx.Err() == nil {
		return nil, errors.Join(err, c.Close())
	}
	e.idle <- c
	return r, err
}

func (b *builtin) findClusters(ctx context.Context, in *Message) (*Message, error) {
	// A client's text is never taken as a path.
	key := caloKey{geometry: cmp.Or(in.Parameters["geometry"], "atlas-like")}
	if known := calo.Builtins(); !slices.Contains(known, key.geometry) {
		return nil, fmt.Errorf("%w: the server has no geometry %.64q, only %s", sagitta.ErrConfig, key.geometry, strings.Join(known, " and "))
	}
	geometry, err := calo.LoadGeometry(key.geometry)
	if err != nil {
		return nil, err
	}
	if err := readSettings(in, &key.config); err != nil {
		return nil, err
	}
	ids, energy := column[uint64](in, "cell_id"), column[float32](in, "energy")
	cells := len(ids)
	if _, given := in.Tensors["cell_id"]; !given {
		cells = geometry.Len()
	}
	if len(energy) != cells {
		return nil, fmt.Errorf("%w: %d cells have %d energies", ErrInput, cells, len(energy))
	}
	r, err := useEngine(&b.engines, key,
		func() (caloEngine, error) { return b.openCalo(geometry, key.config) },
		func(e caloEngine) (*calo.Result, error) { return e.cluster(ctx, ids, energy) })
	if err != nil {
		return nil, err
	}
	return b.answer(clusterTensors(r))
}

func tensorOf[R any, T int32 | uint64 | float32](rows []R, field func(R) T) Tensor {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return Tensor{Data: values}
}

func clusterTensors(r *calo.Result) map[string]Tensor {
	return map[string]Tensor{
		"energy":     tensorOf(r.Clusters, func(c calo.Cluster) float32 { return c.Energy }),
		"eta":        tensorOf(r.Clusters, func(c calo.Cluster) float32 { return c.Eta }),
		"phi":        tensorOf(r.Clusters, func(c calo.Cluster) float32 { return c.Phi }),
		"eta_width":  tensorOf(r.Clusters, func(c calo.Cluster) float32 { return c.EtaWidth }),
		"phi_width":  tensorOf(r.Clusters, func(c calo.Cluster) float32 { return c.PhiWidth }),
		"depth":      tensorOf(r.Clusters, func(c calo.Cluster) float32 { return c.Depth }),
		"cells":      tensorOf(r.Clusters, func(c calo.Cluster) int32 { return c.Cells }),
		"cell_id":    tensorOf(r.Shares, func(s calo.Share) uint64 { return s.CellID }),
		"cluster_id": tensorOf(r.Shares, func(s calo.Share) int32 { return s.ClusterID }),
		"weight":     tensorOf(r.Shares, func(s calo.Share) float32 { return s.Weight }),
	}
}
