package trees_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treetest"
)

// xgbStumps has a tree for each output, which gives 1 below the threshold and otherwise 2.
func xgbStumps(t *testing.T, base, threshold string, outputs ...int) *trees.Model {
	stump := fmt.Sprintf(`{"tree_param": {"num_nodes": "3"}, "left_children": [1, -1, -1], "right_children": [2, -1, -1],
		"split_indices": [0, 0, 0], "split_conditions": [%s, 1, 2], "default_left": [0, 0, 0]}`, threshold)
	m, err := trees.Parse(fmt.Appendf(nil, `{"version": [3, 1, 0], "learner": {"objective": {"name": "multi:softprob"},
		"learner_model_param": {"base_score": %q, "num_class": "%d", "num_feature": "1"},
		"gradient_booster": {"name": "gbtree", "model": {"gbtree_model_param": {"num_trees": "%[2]d"}, "tree_info": %s, "trees": [%s]}}}}`,
		base, len(outputs), strings.ReplaceAll(fmt.Sprint(outputs), " ", ","), strings.Repeat(","+stump, len(outputs))[1:]))
	succeed(t, err)
	return m
}

// lgbStump gives 1 on the left and 2 on the right.
func lgbStump(t *testing.T, threshold string, decision int) *trees.Model {
	m, err := trees.Parse(fmt.Appendf(nil, "tree\nversion=v4\nnum_class=1\nmax_feature_idx=0\nfeature_names=x\nfeature_infos=none\n"+
		"Tree=0\nnum_leaves=2\nnum_cat=0\nsplit_feature=0\nthreshold=%s\ndecision_type=%d\nleft_child=-1\nright_child=-2\nleaf_value=1 2\n"+
		"end of trees\n", threshold, decision))
	succeed(t, err)
	return m
}

func checkMargins(t *testing.T, m *trees.Model, rows []float64, want ...float64) {
	t.Helper()
	raw := make([]float64, len(want))
	for i, x := range rows {
		succeed(t, m.PredictRow64([]float64{x}, raw[i*m.Margins():][:m.Margins()], nil))
	}
	if !slices.Equal(raw, want) {
		t.Errorf("%v have the margins %v, want %v", rows, raw, want)
	}
}

func TestBaseScoreMayBeAListWithAValueForEachClass(t *testing.T) {
	checkMargins(t, xgbStumps(t, "[2.5E-1,-5E-1,4E0]", "1", 0, 1, 2), []float64{0}, 1.25, 0.5, 5)
	checkMargins(t, xgbStumps(t, "2.5E-1", "1", 0, 1, 2), []float64{0}, 1.25, 1.25, 1.25)
}

func TestThresholdsAreComparedInTheLibrarysPrecision(t *testing.T) {
	narrow := float32(0.1)
	rows := []float64{float64(math.Nextafter32(narrow, 0)), 0.1, math.Nextafter(0.1, 1), float64(narrow)}
	checkMargins(t, xgbStumps(t, "0", "0.1", 0), rows, 1, 2, 2, 2)
	checkMargins(t, lgbStump(t, "0.1", 0), rows, 1, 1, 2, 2)
}

func TestNaNFollowsEachMissingTypeOfLightGBM(t *testing.T) {
	const left, zero, nan = 2, 4, 8
	rows := []float64{math.NaN(), 0, 1e-36}
	checkMargins(t, lgbStump(t, "1", 0), rows, 1, 1, 1)
	checkMargins(t, lgbStump(t, "-1", left), rows, 2, 2, 2)
	checkMargins(t, lgbStump(t, "1", zero), rows, 2, 2, 2)
	checkMargins(t, lgbStump(t, "-1", zero|left), rows, 1, 1, 1)
	checkMargins(t, lgbStump(t, "1", nan), rows, 2, 1, 1)
	checkMargins(t, lgbStump(t, "-1", nan|left), rows, 1, 2, 2)
}

func TestAModelThatStoppedEarlyKeepsAllRoundsUntilSliced(t *testing.T) {
	m, err := trees.Parse(treetest.Files(t, "../"+treetest.XGBoost)["stopped.json"])
	succeed(t, err)
	best, err := m.Slice(0, m.BestRounds())
	succeed(t, err)
	if m.Rounds() != 4 || m.BestRounds() != 2 || best.Rounds() != 2 {
		t.Errorf("got %d rounds, the best after %d, and a slice of %d", m.Rounds(), m.BestRounds(), best.Rounds())
	}
	if _, err := m.Slice(0, 5); err == nil {
		t.Error("a slice went past the last round")
	}
}

func TestRecodedCategoriesLoadOnlyIfRowsHoldCodes(t *testing.T) {
	for archive, name := range map[string]string{treetest.XGBoost: "frame.ubj", treetest.LightGBM: "frame.txt"} {
		data := treetest.Files(t, "../"+archive)[name]
		if _, err := trees.Parse(data); err == nil || !strings.Contains(err.Error(), `"electron" has the code 0`) || !strings.Contains(err.Error(), "CategoryCodes") {
			t.Errorf("%s gave %v", name, err)
		}
		m, err := trees.Parse(data, trees.CategoryCodes)
		succeed(t, err)
		got := m.Categories()
		got[4] = got[4][:3]
		if want := map[int][]string{3: {"electron", "muon, prompt", "pion"}, 4: {"-11", "11", "21"}}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has the categories %v", name, got)
		}
	}
}

func TestRowsOfTheWrongLengthAreErrors(t *testing.T) {
	m := lgbStump(t, "0", 0)
	for _, n := range [][3]int{{2, 1, 1}, {1, 0, 1}, {1, 1, 2}} {
		if err := m.PredictRow(make([]float32, n[0]), make([]float64, n[1]), make([]float64, n[2])); err == nil {
			t.Errorf("the lengths %v gave no error", n)
		}
	}
}
