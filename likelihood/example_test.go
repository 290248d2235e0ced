package likelihood_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sagitta-hep/sagitta/likelihood"
)

func Example() {
	model, err := likelihood.New(likelihood.Spec{
		Model: likelihood.Sum(
			likelihood.Product("signal", likelihood.Call("gaussian", "mass", "mean", "0.04")),
			likelihood.Product("background", likelihood.Call("exponential", "mass", "slope")),
		),
		Observables: []likelihood.Observable{{Name: "mass", Min: 2.6, Max: 3.5}},
		Parameters: []likelihood.Parameter{
			{Name: "signal", Start: 500, Min: 0, Max: 5000},
			{Name: "background", Start: 2000},
			{Name: "mean", Start: 3.097},
			{Name: "slope", Start: -1},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	data, err := model.Toy(likelihood.ToyConfig{Seed: 1}) // or model.ReadData("events.csv", "")
	if err != nil {
		log.Fatal(err)
	}
	l, err := model.Bind(nil, data) // or a backend from sagitta.OpenBackend
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	result, err := l.Fit(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	signal := result.Parameters["signal"]
	fmt.Printf("valid: %v, signal: %.0f +- %.0f\n", result.Valid, signal.Value, signal.Error)
	// Output: valid: true, signal: 485 +- 30
}
