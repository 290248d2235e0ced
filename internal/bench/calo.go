package bench

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/calo"
)

// topoClustering grows, splits and measures the clusters of six jets and 200 collisions in the
// ATLAS-like calorimeter, whatever the session's events. Its cells count as hits.
func (*session) topoClustering() (workload, error) {
	geometry, err := calo.LoadGeometry("atlas-like")
	if err != nil {
		return workload{}, err
	}
	energy, err := geometry.Simulate(calo.Simulation{Seed: 1, Jets: 6, Pileup: 200})
	return workload{events: 1, hits: len(energy), start: func(q device.Queue) round {
		c, err := calo.New(oneQueue{q.(*meter)}, geometry, calo.Config{})
		return func(ctx context.Context) (func() (*Quality, error), error) {
			if err == nil {
				_, err = c.Cluster(ctx, nil, energy)
			}
			return nil, err
		}
	}}, err
}
