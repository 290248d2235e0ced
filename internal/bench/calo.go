package bench

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/calo/topo"
)

// topoClustering grows, splits and measures the clusters of six jets and 200 collisions in the
// ATLAS-like calorimeter, whatever the session's events. Its cells count as hits.
func (*session) topoClustering() (workload, error) {
	calorimeter := topo.Builtin(topo.ATLASName)
	energy := calorimeter.Simulate(1, 0, nil, 6, 200)
	return workload{events: 1, hits: len(energy), start: func(q device.Queue) round {
		c := topo.New(q, calorimeter.Geometry, topo.Defaults())
		return func(ctx context.Context) (func() (*Quality, error), error) {
			copy(c.Energy, energy)
			_, err := c.Cluster(ctx)
			return nil, err
		}
	}}, nil
}
