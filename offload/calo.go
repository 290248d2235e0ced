package offload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/calo"
)

func (b *builtin) caloModule() Module {
	m := Module{
		Name:       "calo_clusters",
		Inputs:     []Spec{{Name: "energy", Type: "FP32"}, {Name: "cell_id", Type: "UINT64", Optional: true}},
		Parameters: []string{"geometry", "settings"},
		Run:        b.findClusters,
	}
	empty := clusterTensors(new(calo.Result))
	for _, name := range []string{"energy", "eta", "phi", "eta_width", "phi_width", "depth", "cells", "cell_id", "cluster_id", "weight"} {
		m.Outputs = append(m.Outputs, Spec{Name: name, Type: empty[name].datatype()})
	}
	return m
}

// A caloKey tells clusterers apart.
type caloKey struct {
	geometry string
	config   calo.Config
}

// A caloEngine lends out clusterers on one device, each of which is made when it is first needed.
type caloEngine struct {
	backends.Backend
	geometry *calo.Geometry
	turns    chan struct{}
	idle     chan *calo.Clusterer
}

func (b *builtin) openCalo(key caloKey) (*caloEngine, error) {
	g, err := calo.LoadGeometry(key.geometry)
	if err != nil {
		return nil, err
	}
	backend, err := b.openFirstDevice()
	if err != nil {
		return nil, err
	}
	c, err := calo.New(backend, g, key.config)
	if errors.Is(err, calo.ErrConfig) {
		err = fmt.Errorf("%w: %w", sagitta.ErrConfig, err)
	}
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	e := &caloEngine{backend, g, make(chan struct{}, b.atOnce), make(chan *calo.Clusterer, b.atOnce)}
	e.idle <- c
	return e, nil
}

func (e *caloEngine) cluster(ctx context.Context, config calo.Config, ids []uint64, energy []float32) (_ *calo.Result, err error) {
	select {
	case e.turns <- struct{}{}:
		defer func() { <-e.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var c *calo.Clusterer
	select {
	case c = <-e.idle:
	default:
		if c, err = calo.New(e.Backend, e.geometry, config); err != nil {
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
	var r *calo.Result
	err = useEngine(&b.engines, key, func() (*caloEngine, error) { return b.openCalo(key) }, func(e *caloEngine) (err error) {
		r, err = e.cluster(ctx, key.config, ids, energy)
		return err
	})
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
