package offload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

// maxMargins bounds an answer, as a short row may have thousands of classes.
const maxMargins = 1 << 23

func (b *builtin) treesModules(models map[string]*trees.Model) (modules []Module, err error) {
	for _, name := range slices.Sorted(maps.Keys(models)) {
		m := models[name]
		if m == nil {
			return nil, fmt.Errorf("%w: the tree model %q is nil", sagitta.ErrConfig, name)
		}
		modules = append(modules, Module{
			Name: name,
			Inputs: []Spec{
				{Name: "features", Type: "FP32", Width: m.Features(), Optional: true},
				{Name: "features64", Type: "FP64", Width: m.Features(), Optional: true},
			},
			Outputs:    []Spec{{Name: "raw", Type: "FP64", Width: m.Margins()}, {Name: "pred", Type: "FP64", Width: m.Predictions()}},
			Parameters: []string{"rounds"},
			Run:        func(ctx context.Context, in *Message) (*Message, error) { return b.predict(ctx, m, in) },
		})
	}
	return modules, nil
}

// A treesKey tells predictors apart.
type treesKey struct {
	model  *trees.Model
	rounds treeio.Rounds
}

func (b *builtin) openTrees(key treesKey) (*trees.Predictor, error) {
	m, err := key.rounds.Of(key.model)
	if err != nil {
		return nil, err
	}
	return trees.NewPredictor(b.first, m)
}

func (b *builtin) predict(ctx context.Context, m *trees.Model, in *Message) (*Message, error) {
	rounds, err := treeio.ParseRounds(m, cmp.Or(in.Parameters["rounds"], "all"))
	if err != nil {
		return nil, fmt.Errorf("the parameter rounds: %w", err)
	}
	if len(in.Tensors) != 1 {
		return nil, fmt.Errorf("%w: give one of the tensors features and features64", ErrInput)
	}
	narrow, wide := column[float32](in, "features"), column[float64](in, "features64")
	n := (len(narrow) + len(wide)) / m.Features()
	if most := maxMargins / m.Margins(); n > most {
		return nil, fmt.Errorf("%w: %d rows are more than the %d that one request may have", ErrInput, n, most)
	}
	raw, pred := make([]float64, n*m.Margins()), make([]float64, n*m.Predictions())
	out, err := b.answer(map[string]Tensor{"raw": {Data: raw, Width: m.Margins()}, "pred": {Data: pred, Width: m.Predictions()}})
	if err != nil {
		return nil, err
	}
	out.Parameters["rounds"] = rounds.String()
	key := treesKey{m, rounds}
	return useEngine(&b.engines, key, func() (*trees.Predictor, error) { return b.openTrees(key) }, func(e *trees.Predictor) (*Message, error) {
		if len(wide) > 0 {
			return out, e.Predict64(ctx, wide, raw, pred)
		}
		return out, e.Predict(ctx, narrow, raw, pred)
	})
}
