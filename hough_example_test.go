package sagitta_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/sim"
)

func ExampleHoughConfig() {
	det := detgeom.Barrel12()
	gun, err := sim.New(det, sim.Config{Particles: 20})
	if err != nil {
		log.Fatal(err)
	}
	r, err := sagitta.New(det, sagitta.Config{Finder: "hough", Hough: sagitta.HoughConfig{CurvatureBins: 512}})
	if err != nil {
		log.Fatal(err)
	}
	tracks, err := r.Reconstruct(context.Background(), gun.Event(0).Hits)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tracks.Len(), "tracks")
	if err := r.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: 20 tracks
}
