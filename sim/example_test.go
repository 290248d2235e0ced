package sim_test

import (
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

func Example() {
	s, err := sim.New(detgeom.CMSBarrel(), sim.Config{Sample: sim.Muons, Particles: 100, Seed: 7})
	if err != nil {
		log.Fatal(err)
	}
	e := s.Event(0)
	fmt.Println(len(e.Particles.ID), "muons,", e.Hits.Len(), "hits")
	// Output: 100 muons, 1412 hits
}

func ExampleSimulator_Trace() {
	s, err := sim.New(detgeom.Barrel12(), sim.Config{Noise: sim.NoNoise})
	if err != nil {
		log.Fatal(err)
	}
	// One positive pion of 2 GeV, from z = 30 mm, along -x.
	e, err := s.Trace(0, &event.Particles{
		VX: []float64{0}, VY: []float64{0}, VZ: []float64{30},
		PX: []float64{-2}, PY: []float64{0}, PZ: []float64{0},
		Q: []int8{1},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Hits.Len(), "hits")
	// Output: 12 hits
}
