package offload_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/offload"
)

// A program serves an algorithm of its own beside the built-in ones.
func ExampleModule() {
	radius := offload.Module{
		Name:    "radius",
		Inputs:  []offload.Spec{{Name: "xy", Type: "FP64", Width: 2}},
		Outputs: []offload.Spec{{Name: "r", Type: "FP64"}},
		Run: func(_ context.Context, in *offload.Message) (*offload.Message, error) {
			xy := in.Tensors["xy"].Data.([]float64)
			r := make([]float64, len(xy)/2)
			for i := range r {
				r[i] = math.Hypot(xy[2*i], xy[2*i+1])
			}
			return &offload.Message{Tensors: map[string]offload.Tensor{"r": {Data: r}}}, nil
		},
	}
	server, err := offload.NewServer(offload.ServerConfig{
		Listen: "127.0.0.1:0", Compute: sagitta.Config{Backend: "cpu"}, Modules: []offload.Module{radius},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx) }()

	client, err := offload.NewClient(server.Addr(), offload.ClientConfig{})
	if err != nil {
		log.Fatal(err)
	}
	out, err := client.Infer(ctx, "radius", &offload.Message{
		Tensors: map[string]offload.Tensor{"xy": {Data: []float64{3, 4, 0, 2}, Width: 2}},
	})
	if err != nil {
		log.Fatal(err)
	}
	stop()
	fmt.Println(out.Tensors["r"].Data, client.Close(), <-stopped)
	// Output: [5 2] <nil> <nil>
}
