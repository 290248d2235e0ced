package offload

import (
	"reflect"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/calo"
)

func TestClustersAreThoseOfTheLibrary(t *testing.T) {
	g, err := calo.LoadGeometry("cms-ecal-barrel")
	must(t, err)
	energy, err := g.Simulate(calo.Simulation{Jets: 2})
	must(t, err)
	c, err := calo.New(devicetest.CPU(t), g, calo.Config{Seed: 5})
	must(t, err)
	want, err := c.Cluster(t.Context(), nil, energy)
	must(t, err)

	s, _ := start(t, ServerConfig{})
	client := connect(t, s, ClientConfig{})
	call := func(geometry, settings string, tensors map[string]Tensor) (*Message, error) {
		return client.Infer(t.Context(), "calo_clusters", &Message{Tensors: tensors, Parameters: map[string]string{"geometry": geometry, "settings": settings}})
	}
	all := map[string]Tensor{"energy": {Data: energy}}
	out, err := call("cms-ecal-barrel", `{"seed": 5}`, all)
	must(t, err)
	if len(want.Clusters) == 0 || !reflect.DeepEqual(out.Tensors, clusterTensors(want)) {
		t.Error("the server's clusters differ")
	}

	_, err = call("geometry.json", "", all)
	checkError(t, err, sagitta.ErrConfig, "no geometry")
	_, err = call("cms-ecal-barrel", `{"seed": 1}`, all)
	checkError(t, err, sagitta.ErrConfig, "seed >= grow")
	_, err = call("cms-ecal-barrel", "", map[string]Tensor{"energy": {Data: energy[:2]}})
	checkError(t, err, ErrInput, "2 energies")
	_, err = call("cms-ecal-barrel", "", map[string]Tensor{"energy": {Data: energy[:1]}, "cell_id": {Data: []uint64{7}}})
	checkError(t, err, ErrInput, "7 is unknown")
}
