package validation_test

import (
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/validation"
)

func ExampleTriplets() {
	// Particle 7 left the first three hits, and the fourth is noise.
	ev := &event.Event{
		Hits:  &event.Hits{X: []float32{30, 70, 110, 112}, Y: []float32{0, 0, 0, 9}, Z: []float32{0, 0, 0, 0}},
		Truth: &event.Truth{HitID: []uint64{0, 1, 2, 3}, ParticleID: []uint64{7, 7, 7, 0}},
	}
	report, err := validation.Triplets(ev, [][3]int32{{0, 1, 2}, {0, 1, 3}}, validation.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Fakes)
	// Output: 50.00% (1/2)
}
