package offload

import (
	"math"
	"reflect"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treetest"
)

func TestTreesAnswerAsTheLibraryDoes(t *testing.T) {
	files := treetest.Files(t, "../"+treetest.XGBoost)
	classes, err := trees.Parse(files["softmax.json"])
	must(t, err)
	stopped, err := trees.Parse(files["stopped.json"])
	must(t, err)
	best, err := stopped.Slice(0, stopped.BestRounds())
	must(t, err)
	s, _ := start(t, ServerConfig{Trees: map[string]*trees.Model{"classes": classes, "stopped": stopped}})
	client := connect(t, s, ClientConfig{})
	call := func(name, rounds string, tensors map[string]Tensor) (*Message, error) {
		return client.Infer(t.Context(), name, &Message{Tensors: tensors, Parameters: map[string]string{"rounds": rounds}})
	}

	wide := Tensor{Data: []float64{1, math.NaN(), -1, 2, 30, -2, 0, 0.5, 1, 3}, Width: 5}
	narrow := Tensor{Data: []float32{1, float32(math.NaN()), -1, 2, 30, -2, 0, 0.5, 1, 3}, Width: 5}
	for _, c := range []struct {
		name, rounds, used string
		model              *trees.Model
	}{{"classes", "", "0:3", classes}, {"stopped", "", "0:4", stopped}, {"stopped", "best", "0:2", best}} {
		margins := c.model.Margins()
		raw, pred := make([]float64, 2*margins), make([]float64, 2)
		for i := range 2 {
			must(t, c.model.PredictRow64(wide.Data.([]float64)[5*i:][:5], raw[i*margins:][:margins], pred[i:][:1]))
		}
		for _, in := range []map[string]Tensor{{"features": narrow}, {"features64": wide}} {
			out, err := call(c.name, c.rounds, in)
			must(t, err)
			if !reflect.DeepEqual(out.Tensors, map[string]Tensor{"raw": {raw, margins}, "pred": {pred, 1}}) || out.Parameters["rounds"] != c.used {
				t.Errorf("%s for rounds %q gave %v, want %v and %v", c.name, c.rounds, out, raw, pred)
			}
		}
	}

	out, err := call("classes", "", map[string]Tensor{"features": {Data: []float32{}, Width: 5}})
	if err != nil || len(column[float64](out, "raw")) > 0 {
		t.Errorf("no rows gave %v, %v", out, err)
	}
	_, err = call("classes", "", nil)
	checkError(t, err, ErrInput, "give one of")
	_, err = call("classes", "", map[string]Tensor{"features": narrow, "features64": wide})
	checkError(t, err, ErrInput, "give one of")
	_, err = call("classes", "", map[string]Tensor{"features": {Data: narrow.Data, Width: 2}})
	checkError(t, err, ErrInput, "must be FP32 [-1 5]")
	_, err = call("classes", "best", map[string]Tensor{"features": narrow})
	checkError(t, err, sagitta.ErrConfig, "no best round")

	for name, m := range map[string]*trees.Model{"tracking": classes, "nil": nil} {
		_, err = NewServer(ServerConfig{Listen: "127.0.0.1:0", Compute: sagitta.Config{Backend: "cpu"}, Trees: map[string]*trees.Model{name: m}})
		checkError(t, err, sagitta.ErrConfig, name)
	}
}
