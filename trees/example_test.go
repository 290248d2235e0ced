package trees_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/trees"
)

// stump is a model of LightGBM with one cut, pt <= 2.5. [trees.Load] would read it from a file.
const stump = `tree
version=v4
num_class=1
max_feature_idx=1
objective=binary sigmoid:1
feature_names=pt eta
feature_infos=[0:10] [-3:3]

Tree=0
num_leaves=2
num_cat=0
split_feature=0
threshold=2.5
decision_type=10
left_child=-1
right_child=-2
leaf_value=-1 2

end of trees
`

func Example() {
	model, err := trees.Parse([]byte(stump))
	if err != nil {
		log.Fatal(err)
	}
	backend, err := sagitta.OpenBackend("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = backend.Close() }()
	predictor, err := trees.NewPredictor(backend, model)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = predictor.Close() }()

	rows := []float32{1, 0.3, 7, -1.2, float32(math.NaN()), 0}
	raw, pred := make([]float64, 3*model.Margins()), make([]float64, 3*model.Predictions())
	if err := predictor.Predict(context.Background(), rows, raw, pred); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v %.3f\n", model.FeatureNames(), raw, pred)
	// Output: [pt eta] [-1 2 -1] [0.269 0.881 0.269]
}
