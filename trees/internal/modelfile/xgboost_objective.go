package modelfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// xgbLinks gives what each of XGBoost's objectives makes of a margin.
var xgbLinks = map[string]forest.Function{
	"reg:squarederror":     forest.Identity,
	"reg:linear":           forest.Identity,
	"reg:squaredlogerror":  forest.Identity,
	"reg:pseudohubererror": forest.Identity,
	"reg:absoluteerror":    forest.Identity,
	"reg:quantileerror":    forest.Identity,
	"reg:expectileerror":   forest.Identity,
	"binary:logitraw":      forest.Identity,
	"rank:pairwise":        forest.Identity,
	"rank:ndcg":            forest.Identity,
	"rank:map":             forest.Identity,
	"reg:logistic":         forest.Sigmoid,
	"binary:logistic":      forest.Sigmoid,
	"binary:hinge":         forest.Step,
	"count:poisson":        forest.Exp,
	"reg:gamma":            forest.Exp,
	"reg:tweedie":          forest.Exp,
	"survival:cox":         forest.Exp,
	"survival:aft":         forest.Exp,
	"multi:softprob":       forest.Softmax,
	"multi:softmax":        forest.ArgMax,
}

// setObjective sets the link, and the base margins that the base score stands for.
func (m *xgbModel) setObjective(f *forest.Forest) error {
	function, ok := xgbLinks[m.objective]
	if !ok {
		return fmt.Errorf("the objective %s is not supported", quote(m.objective))
	}
	f.Base = make([]float64, max(m.classes, m.targets, 1))
	switch several := len(f.Base) > 1; {
	case m.objective == "reg:expectileerror" && several:
		return errors.New("the objective reg:expectileerror is not supported with several expectiles")
	case m.objective == "reg:quantileerror" && several && m.since(3, 4):
		function = forest.Sorted
	case (function == forest.Softmax || function == forest.ArgMax) && m.classes == 0:
		return fmt.Errorf("the objective %s needs num_class", m.objective)
	}
	f.Link = forest.Link{Function: function, Scale: 1}
	list := strings.TrimSuffix(strings.TrimPrefix(m.baseScore, "["), "]")
	if n := strings.Count(list, ",") + 1; n != 1 && n != len(f.Base) {
		return fmt.Errorf("base_score has %d values, but the model has %d outputs", n, len(f.Base))
	}
	scores := strings.Split(list, ",")
	for i := range f.Base {
		text := scores[i%len(scores)]
		score, err := strconv.ParseFloat(strings.TrimSpace(text), 32)
		f.Base[i] = float64(m.baseMargin(function, float32(score)))
		if err != nil || !finite(f.Base[i]) {
			return fmt.Errorf("base_score %s gives no finite margin for %s", quote(text), m.objective)
		}
	}
	return nil
}

// baseMargin undoes the link in float32, in XGBoost's order of operations.
func (m *xgbModel) baseMargin(link forest.Function, score float32) float32 {
	switch {
	case m.count == 0 && m.estimatesBase == 1 && m.since(3, 1):
		return score // which XGBoost would have estimated in its first round
	case link == forest.Exp:
		return logf(score)
	case link != forest.Sigmoid:
		return score
	case m.since(3, 2) && score >= 0 && score <= 1:
		const margin = 1e-6
		score = min(max(score, margin), 1-margin)
	}
	return -logf(float32(1/score) - 1)
}
