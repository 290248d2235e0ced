package pet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/pet"
)

// Five hits make four singles, two of which coincide.
func Example() {
	backend, err := cpu.New(cpu.Config{}) // or sagitta.OpenBackend("auto", 0)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = backend.Close() }()
	chain, err := pet.New(backend, pet.Config{
		Corrections: "testdata/v1/corrections.csv",
		Patterns:    "testdata/v1/patterns.csv.gz",
		Method:      "cog", // or Models: "models"
	})
	if err != nil {
		log.Fatal(err)
	}
	hits, err := os.Open("testdata/v1/scan.hits")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = hits.Close() }()

	report, err := chain.Run(context.Background(), hits, pet.RunOptions{
		OnCoincidence: func(first, second pet.Single) error {
			fmt.Printf("%+v\n%+v\n", first, second)
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Singles, "singles")
	// Output:
	// {Time:1000000 Energy:511 Stack:0 X:7 Y:1}
	// {Time:1000500 Energy:511 Stack:1 X:29 Y:29}
	// 4 singles
}
