package treeio

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/internal/forest"
)

// xgbLinks gives what each of XGBoost's objectives makes of a margin.
var xgbLinks = map[string]forest.Function{
	"reg:squarederror":     forest.Identity,
	"reg:linear":           forest.Identity,
	"reg:squaredlogerror":  forest.Identity,
	"reg:pseudohubererror": forest.Identity,
	"reg:absoluteerror":    forest.Identity,
	"reg:quantileerror":    forest.Identity,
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
	f.Link = forest.Link{Function: function, Scale: 1}
	f.Base = make([]float64, max(m.classes, m.targets, 1))
	list := strings.TrimSuffix(strings.TrimPrefix(m.baseScore, "["), "]")
	if n := strings.Count(list, ",") + 1; n != 1 && n != len(f.Base) {
		return fmt.Errorf("base_score has %d values, but the model has %d outputs", n, len(f.Base))
	}
	scores := strings.Split(list, ",")
	for i := range f.Base {
		text := scores[i%len(scores)]
		score, err := strconv.ParseFloat(strings.TrimSpace(text), 32)
		f.Base[i] = float64(baseMargin(function, float32(score)))
		if err != nil || !finite(f.Base[i]) {
			return fmt.Errorf("base_score %s gives no finite margin for %s", quote(text), m.objective)
		}
	}
	return nil
}

// baseMargin undoes the link in float32, in XGBoost's order of operations.
func baseMargin(link forest.Function, score float32) float32 {
	switch link {
	case forest.Sigmoid:
		return -logf(float32(1/score) - 1)
	case forest.Exp:
		return logf(score)
	}
	return score
}

func logf(x float32) float32 { return float32(math.Log(float64(x))) }
