package sagitta_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
)

func Example() {
	// A positive muon of 2 GeV, in the first six layers of barrel12.
	hits := &event.Hits{
		X: []float32{50.00, 99.99, 149.96, 199.91, 249.82, 299.70},
		Y: []float32{-0.37, -1.50, -3.37, -6.00, -9.37, -13.49},
		Z: []float32{26.1, 52.1, 78.2, 104.2, 130.3, 156.4},
	}

	r, err := sagitta.New(detgeom.Barrel12(), sagitta.Config{})
	if err != nil {
		log.Fatal(err)
	}
	tracks, err := r.Reconstruct(context.Background(), hits)
	if err != nil {
		log.Fatal(err)
	}
	for i := range tracks.Len() {
		fmt.Printf("q %+d, pT %.1f GeV, eta %.2f, hits %v\n", tracks.Q[i], tracks.Pt[i], tracks.Eta[i], tracks.HitsOf(i))
	}
	if err := r.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: q +1, pT 2.0 GeV, eta 0.50, hits [0 1 2 3 4 5]
}
