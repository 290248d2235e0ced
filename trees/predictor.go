package trees

import (
	"context"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/boost"
)

// A Predictor evaluates a model on a backend. It is safe to call from many goroutines.
type Predictor struct {
	model *Model
}

// NewPredictor returns a predictor on a backend, which must stay open for as long as it is.
func NewPredictor(b backends.Backend, m *Model) (*Predictor, error) { return &Predictor{m}, nil }

// Predict takes any number of rows, one after another. It sets raw to their margins, row by row, and
// likewise pred to their predictions unless it is nil.
func (p *Predictor) Predict(ctx context.Context, rows []float32, raw, pred []float64) error {
	if err := p.model.checkLengths(len(rows)/p.model.Features(), len(rows), raw, pred); err != nil {
		return err
	}
	err := new(boost.Worker).Sums(p.model.plan, rows, raw)
	p.model.forest.Finish(raw, pred)
	return err
}

// Predict64 is [Predictor.Predict] for float64, which LightGBM compares in full and XGBoost first
// rounds to float32.
func (p *Predictor) Predict64(ctx context.Context, rows, raw, pred []float64) error {
	if err := p.model.checkLengths(len(rows)/p.model.Features(), len(rows), raw, pred); err != nil {
		return err
	}
	err := new(boost.Worker).Sums64(p.model.plan, rows, raw)
	p.model.forest.Finish(raw, pred)
	return err
}

// Close waits for the calls in progress, and frees the predictor's buffers. Closing twice is harmless.
func (p *Predictor) Close() error { return nil }
