package treechoice

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/internal/treeform"
)

// A Metric is a measure of accuracy.
type Metric string

// The metrics of regressions, and then those of classifiers.
const (
	RMSE Metric = "rmse"
	MAE  Metric = "mae"
	// Exact is the share of predictions that equal their label, once rounded and clipped to the labels' range.
	Exact     Metric = "exact"
	LogLoss   Metric = "logloss"
	ErrorRate Metric = "error"
)

// Titles has every metric, and what it is in words.
var Titles = map[Metric]string{
	RMSE: "root mean square error", MAE: "mean absolute error", Exact: "share right after rounding",
	LogLoss: "log loss", ErrorRate: "error rate",
}

// leastProbability keeps the loss of one confident mistake finite, at the value that LightGBM uses.
const leastProbability = 1e-15

// loss turns an accuracy into a number that is lower for a better model.
func (m Metric) loss(accuracy float64) float64 {
	if m == Exact {
		return -accuracy
	}
	return accuracy
}

// metricsOf lists those that suit a model, with its default first.
func metricsOf(f *forest.Forest) []Metric {
	switch f.Objective {
	case "binary:logistic", "binary", "multi:softprob", "multiclass", "multiclassova":
		if f.Outputs() == 1 || strings.HasPrefix(f.Objective, "multi") {
			return []Metric{LogLoss, ErrorRate}
		}
	case "multi:softmax":
		return []Metric{ErrorRate}
	}
	switch {
	case f.Outputs() > 1, strings.Contains(f.Objective, "rank"), strings.HasPrefix(f.Objective, "survival:"):
		return nil
	case strings.HasPrefix(f.Objective, "binary:"):
		return []Metric{ErrorRate}
	case f.Objective == "reg:absoluteerror", f.Objective == "regression_l1":
		return []Metric{MAE, RMSE, Exact}
	}
	return []Metric{RMSE, MAE, Exact}
}

// Metric checks that one suits every model. If asked is empty, it is the first model's default.
func (g Grid) Metric(asked Metric) (Metric, error) {
	for _, c := range g {
		suited := metricsOf(c.forest())
		switch {
		case suited == nil && c.forest().Outputs() > 1:
			return "", fmt.Errorf("%s predicts %d targets, and accuracy is measured against one label", c.File, c.forest().Outputs())
		case suited == nil:
			return "", fmt.Errorf("%s: no metric here suits the objective %s", c.File, c.forest().Objective)
		}
		if asked = cmp.Or(asked, suited[0]); !slices.Contains(suited, asked) {
			return "", fmt.Errorf("%s: the metric %s does not suit the objective %s, which takes %v", c.File, asked, c.forest().Objective, suited)
		}
	}
	return asked, nil
}

// checkLabel is for a model of so many outputs.
func (m Metric) checkLabel(label float64, outputs int) error {
	whole, classes := label == math.Floor(label), max(outputs, 2)
	switch {
	case math.IsNaN(label):
		return errors.New("is missing")
	case math.IsInf(label, 0):
		return fmt.Errorf("is %v", label)
	case m == Exact && !whole:
		return fmt.Errorf("is %v, and the metric %s needs whole numbers", label, m)
	case (m == LogLoss || m == ErrorRate) && !(whole && label >= 0 && label < float64(classes)):
		return fmt.Errorf("is %v, which is not a class from 0 to %d", label, classes-1)
	}
	return nil
}

// A scorer averages a metric over the rows of one model.
type scorer struct {
	metric    Metric
	link      forest.Function
	low, high float64 // of the labels
	sum       float64
	rows      int
}

func (s *scorer) add(pred []float64, label float64) {
	s.rows++
	switch s.metric {
	case RMSE:
		s.sum += (pred[0] - label) * (pred[0] - label)
	case MAE:
		s.sum += math.Abs(pred[0] - label)
	case Exact:
		s.sum += float64(treeform.Bit(min(max(math.Floor(pred[0]+0.5), s.low), s.high) == label))
	case ErrorRate:
		s.sum += float64(treeform.Bit(s.class(pred) != int(label)))
	case LogLoss:
		if len(pred) == 1 {
			pred = []float64{1 - pred[0], pred[0]}
		}
		s.sum -= math.Log(max(pred[int(label)], leastProbability))
	}
}

func (s *scorer) class(pred []float64) int {
	switch {
	case len(pred) > 1:
		return slices.Index(pred, slices.Max(pred))
	case s.link == forest.ArgMax:
		return int(pred[0])
	case s.link == forest.Identity: // a log of odds
		return treeform.Bit(pred[0] > 0)
	}
	return treeform.Bit(pred[0] > 0.5)
}

func (s *scorer) value() float64 {
	mean := s.sum / float64(s.rows)
	if s.metric == RMSE {
		return math.Sqrt(mean)
	}
	return mean
}
