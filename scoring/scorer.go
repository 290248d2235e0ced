// Package scoring gives each fitted track the prediction of a user's own boosted trees, and cuts on it.
//
// To train a model, take the rows of [Features], and their labels from
// [github.com/sagitta-hep/sagitta/validation.Explain]. Scoring is a step after reconstruction, so it
// serves every finder and backend. docs/tracking/scoring.md defines the features.
package scoring

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/trees"
)

// A Scorer evaluates one model on tracks. It is safe to use from many goroutines.
type Scorer struct {
	predictor *trees.Predictor
	// columns has the place in a row of [Features] of each of the model's features.
	columns []int
}

// New prepares a model that has one output, on the CPU. If it has names for its features, they may be any
// of [FeatureNames], in any order. If not, it takes the first of those, as many as it has.
//
// All of the model's rounds are used. For one that was stopped early, see [trees.Model.BestRounds].
func New(model *trees.Model) (*Scorer, error) { return NewOn(nil, model) }

// NewOn is [New] on a backend, which must stay open for as long as the scorer is. Nil is the whole CPU.
func NewOn(b backends.Backend, model *trees.Model) (*Scorer, error) {
	columns, err := columnsOf(model)
	if err != nil {
		return nil, fmt.Errorf("scoring: %w", err)
	}
	predictor, err := trees.NewPredictor(b, model)
	if err != nil {
		return nil, fmt.Errorf("scoring: %w", err)
	}
	return &Scorer{predictor, columns}, nil
}

func columnsOf(model *trees.Model) ([]int, error) {
	if model == nil {
		return nil, errors.New("the model is nil")
	}
	if n := model.Margins(); n != 1 {
		return nil, fmt.Errorf("the model has %d outputs, and a track has one score: train it on one label of 0 or 1", n)
	}
	wanted := model.FeatureNames()
	if wanted == nil {
		if model.Features() > featureCount {
			return nil, fmt.Errorf("the model has %d features without names, and a track has only %d: "+
				"train it without the columns of ids and labels", model.Features(), featureCount)
		}
		wanted = names[:model.Features()]
	}
	columns := make([]int, len(wanted))
	for i, name := range wanted {
		if columns[i] = slices.Index(names[:], name); columns[i] < 0 {
			return nil, fmt.Errorf("the model's feature %.60q is none of a track's, which are %s", name, strings.Join(names[:], ", "))
		}
	}
	return columns, nil
}

// Score sets tracks.Score to the model's predictions. Those of a classifier are probabilities, not
// margins. On an error the tracks are unchanged.
func (s *Scorer) Score(ctx context.Context, hits *event.Hits, tracks *event.Tracks) error {
	all, err := Features(hits, tracks)
	if err != nil {
		return err
	}
	rows := make([]float32, 0, tracks.Len()*len(s.columns))
	for row := range slices.Chunk(all, featureCount) {
		for _, column := range s.columns {
			rows = append(rows, row[column])
		}
	}
	margins, scores := make([]float64, tracks.Len()), make([]float64, tracks.Len())
	if err := s.predictor.Predict(ctx, rows, margins, scores); err != nil {
		return fmt.Errorf("scoring: %w", err)
	}
	for i, score := range scores {
		if !(math.Abs(score) <= math.MaxFloat64) {
			return fmt.Errorf("scoring: the model gives track %d the score %g, from a margin of %g", i+1, score, margins[i])
		}
	}
	tracks.Score = scores
	return nil
}

// Close waits for the calls in progress, and frees the scorer's buffers. Closing twice is harmless.
func (s *Scorer) Close() error { return s.predictor.Close() }
