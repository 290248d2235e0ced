package eventio_test

import (
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/eventio"
	_ "github.com/sagitta-hep/sagitta/eventio/rootio"
)

func ExampleLayout_Find() {
	layout := eventio.Layout{
		Tree:    "run/events",
		Columns: map[string]string{"x": "hit_x", "y": "hit_y", "z": "hit_z"},
		Unit:    10, // cm
	}
	sources, err := layout.Find("testdata/root/own.root")
	if err != nil {
		log.Fatal(err)
	}
	for _, source := range sources {
		hits, err := source.ReadHits()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("event %d: %d hits, the first at x = %.1f mm\n", source.ID, hits.Len(), hits.X[0])
	}
	// Output:
	// event 0: 22 hits, the first at x = -22.7 mm
	// event 1: 25 hits, the first at x = -18.0 mm
}
