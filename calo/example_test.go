package calo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/calo"
)

// Two photons land four crystals apart. They grow into one cluster, which is split in two.
func Example() {
	geometry, err := calo.LoadGeometry("cms-ecal-barrel")
	if err != nil {
		log.Fatal(err)
	}
	energy, err := geometry.Simulate(calo.Simulation{Showers: []calo.Shower{
		{Energy: 30, Eta: 0.4, Phi: 1.004},
		{Energy: 10, Eta: 0.4, Phi: 1.074},
	}})
	if err != nil {
		log.Fatal(err)
	}

	backend, err := cpu.New(cpu.Config{}) // or sagitta.OpenBackend("auto", 0)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = backend.Close() }()
	clusterer, err := calo.New(backend, geometry, calo.Config{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := clusterer.Cluster(context.Background(), nil, energy)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Clusters {
		if c.Energy > 1 {
			fmt.Printf("%.0f GeV at eta %.2f, phi %.2f\n", c.Energy, c.Eta, c.Phi)
		}
	}
	// Output:
	// 29 GeV at eta 0.40, phi 1.00
	// 10 GeV at eta 0.40, phi 1.07
}
