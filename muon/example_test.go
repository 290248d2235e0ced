package muon_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/muon"
)

func Example() {
	hits, _, err := muon.Simulate(muon.Conditions{Muons: 1, Background: 0.05}, 0)
	if err != nil {
		log.Fatal(err)
	}
	finder, err := sagitta.NewMuonFinder(sagitta.MuonConfig{})
	if err != nil {
		log.Fatal(err)
	}
	events, err := finder.Find(context.Background(), hits)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range events[0] {
		fmt.Printf("muon %d crosses station %d\n", s.Muon, s.Station)
	}
	if err := finder.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// muon 1 crosses station 0
	// muon 1 crosses station 1
	// muon 1 crosses station 2
}
