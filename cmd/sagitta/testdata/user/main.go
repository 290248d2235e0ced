// This program is built in a module of its own, where only the public packages can be imported.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/sim"
	"github.com/sagitta-hep/sagitta/validation"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	det := detgeom.CMSBarrel()
	simulator, err := sim.New(det, sim.Config{Particles: 5})
	check(err)
	ev := simulator.Event(0)

	r, err := sagitta.New(det, sagitta.Config{})
	check(err)
	tracks, err := r.Reconstruct(context.Background(), ev.Hits)
	check(err)
	check(r.Close())
	check(eventio.WriteResult("out", ev.ID, ev.Hits, tracks))

	report, err := validation.Tracks(ev, tracks, validation.Config{Detector: det})
	check(err)
	fmt.Println(report.Efficiency)
}
