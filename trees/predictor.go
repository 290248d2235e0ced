package trees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/trees/internal/boost"
)

// Block is the number of rows that the CPU takes at once. A call of no more stays on its goroutine.
const Block = boost.Block

// deviceQueues lets one batch of rows be copied while another is evaluated.
const deviceQueues = 2

// A Predictor evaluates a model on a backend. It is safe to call from many goroutines, and each call
// uses all of the backend's threads if it has rows enough.
type Predictor struct {
	backend backends.Backend
	release func() error
	model   *Model
	onCPU   bool
	batch   int // the most rows that a worker takes at once
	workers int // the most that serve one call

	open   sync.RWMutex // read by each call
	closed bool

	mu   sync.Mutex
	idle []*boost.Worker
}

// NewPredictor returns a predictor on a backend, which must stay open for as long as it is. Nil is the
// whole CPU. The first call lays the model out, which takes about a microsecond for each node.
func NewPredictor(b backends.Backend, m *Model) (*Predictor, error) {
	if m == nil || m.forest() == nil {
		return nil, errors.New("trees: the model was not loaded")
	}
	b, release, err := cpu.Unless(b)
	if err != nil {
		return nil, fmt.Errorf("trees: %w", err)
	}
	w, err := boost.NewWorker(b)
	if err = cmp.Or(err, w.Supports(m.forest())); err != nil {
		return nil, fmt.Errorf("trees: %w", errors.Join(err, w.Close(), release()))
	}
	p := &Predictor{backend: b, release: release, model: m, onCPU: w.OnCPU(), batch: w.Batch(m.forest()), workers: deviceQueues, idle: []*boost.Worker{w}}
	if p.onCPU {
		p.workers = b.Info().Threads
	}
	return p, nil
}

// Predict takes any number of rows, one after another. It sets raw to their margins, row by row, and
// likewise pred to their predictions unless it is nil. On the CPU, a row costs least in calls of a
// [Block] or more.
func (p *Predictor) Predict(ctx context.Context, rows []float32, raw, pred []float64) error {
	return predict(ctx, p, p.model, (*boost.Worker).Sums, rows, raw, pred)
}

// Predict64 is [Predictor.Predict] for float64, which LightGBM compares in full and XGBoost first
// rounds to float32.
func (p *Predictor) Predict64(ctx context.Context, rows, raw, pred []float64) error {
	return predict(ctx, p, p.model, (*boost.Worker).Sums64, rows, raw, pred)
}

// PredictWith is [Predictor.Predict] for another model. Many models that take turns in one predictor
// share its buffers, and so the processor's cache.
func (p *Predictor) PredictWith(ctx context.Context, m *Model, rows []float32, raw, pred []float64) error {
	return predict(ctx, p, m, (*boost.Worker).Sums, rows, raw, pred)
}

func predict[T float32 | float64](ctx context.Context, p *Predictor, m *Model, sums func(*boost.Worker, *boost.Plan, []T, []float64) error, rows []T, raw, pred []float64) error {
	features, margins, predictions := m.Features(), m.Margins(), m.Predictions()
	count := len(rows) / features
	if err := m.checkLengths(count, len(rows), raw, pred); err != nil {
		return err
	}
	err := p.spread(ctx, count, func(w *boost.Worker, first, end int) error {
		raw := raw[first*margins : end*margins]
		err := sums(w, m.plan(), rows[first*features:end*features], raw)
		if err == nil && pred != nil {
			m.forest().Finish(raw, pred[first*predictions:end*predictions])
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("trees: %w", err)
	}
	return nil
}

// spread hands out batches of rows until all are done, or one fails.
func (p *Predictor) spread(ctx context.Context, rows int, do func(w *boost.Worker, first, end int) error) error {
	p.open.RLock()
	defer p.open.RUnlock()
	if p.closed {
		return device.ErrClosed
	}
	if rows == 0 {
		return ctx.Err()
	}
	batch := p.batch
	if p.onCPU {
		batch = min(batch, boost.Block*device.CeilDiv(rows, boost.Block*p.workers))
	}

	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		w, err := p.take()
		if err == nil {
			defer p.giveBack(w)
		}
		for err == nil && failure.Load() == nil {
			first := int(next.Add(int64(batch))) - batch
			if first >= rows {
				return
			}
			if err = ctx.Err(); err == nil {
				err = do(w, first, min(first+batch, rows))
			}
		}
		failure.CompareAndSwap(nil, &err)
	}
	var others sync.WaitGroup
	for range min(p.workers, device.CeilDiv(rows, batch)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (p *Predictor) take() (*boost.Worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return boost.NewWorker(p.backend)
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w, nil
}

func (p *Predictor) giveBack(w *boost.Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

// Close waits for the calls in progress, and frees the predictor's buffers. Closing twice is harmless.
func (p *Predictor) Close() error {
	p.open.Lock()
	defer p.open.Unlock()
	var err error
	for _, w := range p.idle {
		err = errors.Join(err, w.Close())
	}
	p.closed, p.idle = true, nil
	return errors.Join(err, p.release())
}
