// Package trees evaluates the boosted trees of XGBoost and LightGBM, on any backend and with the
// margins that those libraries give, bit for bit.
//
// A row is a model's features in order, and NaN is a missing value. A row's margins, or raw scores,
// are its sums over the trees. Its predictions are what the model's objective makes of them, such
// as probabilities.
package trees

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/boost"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/internal/modelfile"
)

// ErrCoded is matched by the error for a model that needs [CategoryCodes].
var ErrCoded = modelfile.ErrCoded

// A Model never changes, and may be shared between goroutines and backends.
type Model boost.Plan

func (m *Model) plan() *boost.Plan      { return (*boost.Plan)(m) }
func (m *Model) forest() *forest.Forest { return m.plan().Forest() }

func newModel(f *forest.Forest, err error) (*Model, error) {
	if errors.Is(err, ErrCoded) {
		return nil, fmt.Errorf("trees: %w; if rows hold the codes, give the option CategoryCodes", err)
	} else if err != nil {
		return nil, fmt.Errorf("trees: %w", err)
	}
	return (*Model)(boost.NewPlan(f)), nil
}

// An Option tells [Load] something about the rows that the model will get.
type Option = modelfile.Option

// CategoryCodes says that rows hold the codes of categories: their places in [Model.Categories].
//
// A model that was trained on a data frame may know the values 11, 13 and 211 by the codes 0, 1 and 2.
// A row that held the values would get a wrong answer, so such a model loads only with this option.
const CategoryCodes = modelfile.CategoryCodes

// Load reads a model that XGBoost saved as JSON or UBJSON, or LightGBM as text. One that cannot be
// evaluated exactly is an error that says why.
//
// The model has all the rounds in the file, even if training stopped early: see [Model.BestRounds].
func Load(path string, options ...Option) (*Model, error) {
	return newModel(modelfile.Load(path, options...))
}

// Parse is [Load] for a file's contents, which it does not keep.
func Parse(data []byte, options ...Option) (*Model, error) {
	return newModel(modelfile.Parse(data, options...))
}

// Library is "XGBoost" or "LightGBM".
func (m *Model) Library() string { return m.forest().Library.String() }

// Digest is the SHA-256 of the file that the model was read from, in hexadecimal. A joined model has none.
func (m *Model) Digest() string { return m.forest().Digest }

// Features is the length of a row.
func (m *Model) Features() int { return m.forest().Features }

// FeatureNames is nil if the model was trained without names.
func (m *Model) FeatureNames() []string { return slices.Clone(m.forest().Names) }

// Categories has an entry for each categorical feature, by its place in a row. The entry lists the
// categories' values in the order of their codes, or is nil if the file does not record them.
func (m *Model) Categories() map[int][]string {
	all := make(map[int][]string, len(m.forest().Categories))
	for feature, values := range m.forest().Categories {
		all[feature] = slices.Clone(values)
	}
	return all
}

// Margins is the number of a row's margins: one for each class or target, and one for two classes.
func (m *Model) Margins() int { return m.forest().Outputs() }

// Predictions is the number of a row's predictions. It is [Model.Margins], or 1 if the objective
// predicts the number of a class.
func (m *Model) Predictions() int { return m.forest().Predictions() }

// Rounds is the number of boosting rounds.
func (m *Model) Rounds() int { return m.forest().Rounds() }

// BestRounds is the number of rounds that early stopping chose, or 0 if the file does not say.
// Pass it to [Model.Slice] to leave out the later ones.
func (m *Model) BestRounds() int { return m.forest().BestRounds }

// Slice returns the model of rounds begin to end-1, as XGBoost's iteration_range does.
func (m *Model) Slice(begin, end int) (*Model, error) { return newModel(m.forest().Slice(begin, end)) }

// Join returns one model with the margins of all parts, in order, so that they share the work on a row.
// The parts must take the same rows, be of one library, and predict their plain margins.
func Join(first *Model, others ...*Model) (*Model, error) {
	parts := []*forest.Forest{first.forest()}
	for _, m := range others {
		parts = append(parts, m.forest())
	}
	return newModel(forest.Join(parts...))
}

// PredictRow evaluates one row on the calling goroutine, and allocates nothing. It sets raw to the
// margins, and pred to the predictions unless it is nil. For many rows a [Predictor] is far faster.
func (m *Model) PredictRow(row []float32, raw, pred []float64) error {
	if err := m.checkLengths(1, len(row), raw, pred); err != nil {
		return err
	}
	m.plan().Row(row, raw)
	m.forest().Finish(raw, pred)
	return nil
}

// PredictRow64 is [Model.PredictRow] for float64, which LightGBM compares in full and XGBoost first
// rounds to float32.
func (m *Model) PredictRow64(row, raw, pred []float64) error {
	if err := m.checkLengths(1, len(row), raw, pred); err != nil {
		return err
	}
	m.plan().Row64(row, raw)
	m.forest().Finish(raw, pred)
	return nil
}

func (m *Model) checkLengths(rows, values int, raw, pred []float64) error {
	switch {
	case values != rows*m.Features():
		return fmt.Errorf("trees: got %d values, but a row has %d features", values, m.Features())
	case len(raw) != rows*m.Margins():
		return fmt.Errorf("trees: raw has length %d, want %d rows of %d", len(raw), rows, m.Margins())
	case pred != nil && len(pred) != rows*m.Predictions():
		return fmt.Errorf("trees: pred has length %d, want %d rows of %d", len(pred), rows, m.Predictions())
	}
	return nil
}
