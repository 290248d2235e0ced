package modelfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// xgbModel holds what matters of a file of XGBoost, whose keys may come in any order.
type xgbModel struct {
	version                    []int32
	objective, booster         string
	baseScore, bestIteration   string
	features, classes, targets int
	names                      []string
	count, parallel            int // num_trees and num_parallel_tree
	trees                      []xgbTree
	outputs, roundStarts       []int32
	weights                    []float32
	categories                 [][]string // the values of each feature's codes
	estimatesBase              int        // boost_from_average
	held                       budget
	hasLearner                 bool
}

func parseXGBoost(d decoder) (*forest.Forest, error) {
	m := xgbModel{count: -1, parallel: 1}
	refuse := func(what string) func() error {
		return func() error { return fmt.Errorf("this is %s; %s", what, howToSave) }
	}
	err := readObject(d, fields{
		"learner":         func() error { return m.readLearner(d) },
		"version":         intsOrText(d, &m.version),
		"Config":          refuse("a snapshot of XGBoost's memory"),
		"tree_info":       refuse("the output of LightGBM's dump_model"),
		"nodeid":          refuse("the output of XGBoost's get_dump, which has no base score"),
		"oblivious_trees": refuse("a CatBoost model"),
	})
	if err == nil {
		err = d.end()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.place(), err)
	}
	return m.forest()
}

// intsOrText passes over a string, so that LightGBM's dump_model gets as far as the key that tells it.
func intsOrText(d decoder, dst *[]int32) func() error {
	return func() error {
		if j, ok := d.(*jsonText); ok && j.peek() == '"' {
			return d.skip()
		}
		return intsInto(d, dst)()
	}
}

func (m *xgbModel) readLearner(d decoder) error {
	m.hasLearner = true
	return readObject(d, fields{
		"attributes":       objectOf(d, fields{"best_iteration": textInto(d, &m.bestIteration)}),
		"feature_names":    listInto(d, &m.names, maxFeatures, d.text),
		"gradient_booster": func() error { return m.readBooster(d, &m.booster) },
		"objective":        objectOf(d, fields{"name": textInto(d, &m.objective)}),
		"learner_model_param": objectOf(d, fields{
			"base_score":         textInto(d, &m.baseScore),
			"num_feature":        countInto(d, &m.features, maxFeatures),
			"num_class":          countInto(d, &m.classes, maxOutputs),
			"boost_from_average": countInto(d, &m.estimatesBase, 1),
			"num_target":         countInto(d, &m.targets, maxOutputs),
		}),
	})
}

func (m *xgbModel) readBooster(d decoder, name *string) error {
	return readObject(d, fields{
		"name":        textInto(d, name),
		"gbtree":      func() error { return m.readBooster(d, new(string)) },
		"weight_drop": floatsInto(d, &m.weights),
		"model":       func() error { return m.readTrees(d) },
	})
}

func (m *xgbModel) readTrees(d decoder) error {
	var columns xgbColumns
	return readObject(d, fields{
		"gbtree_model_param": objectOf(d, fields{
			"num_trees":         countInto(d, &m.count, maxNodes),
			"num_parallel_tree": countInto(d, &m.parallel, maxNodes),
		}),
		"cats": objectOf(d, fields{
			"enc": listInto(d, &m.categories, maxFeatures, func() ([]string, error) { return readEncoding(d, &m.held) }),
		}),
		"iteration_indptr": intsInto(d, &m.roundStarts),
		"tree_info":        intsInto(d, &m.outputs),
		"weight_drop":      floatsInto(d, &m.weights),
		"trees": listInto(d, &m.trees, maxNodes, func() (xgbTree, error) {
			t, err := columns.read(d)
			if err == nil {
				err = m.held.spend(min(len(t.nodes), maxNodes/max(t.width, 1)+1)*max(t.width, 1) + len(columns.members))
			}
			return t, err
		}),
	})
}

// since says whether the file was saved by this version of XGBoost or a later one.
func (m *xgbModel) since(major, minor int32) bool {
	return slices.Compare(m.version, []int32{major, minor}) >= 0
}

func (m *xgbModel) check() error {
	switch {
	case !m.hasLearner:
		return errors.New(`the JSON has no "learner", so it is not a model of XGBoost; ` + howToSave)
	case m.booster == "gblinear":
		return errors.New("the booster gblinear has no trees, and is not supported")
	case m.booster != "gbtree" && m.booster != "dart":
		return fmt.Errorf("the booster %s is not supported", quote(m.booster))
	case len(m.version) != 3:
		return errors.New("the version of XGBoost is absent, and the base score's meaning depends on it")
	case m.features == 0:
		return errors.New("learner_model_param.num_feature is 0 or absent")
	case m.count < 0 || m.trees == nil && m.count > 0:
		return errors.New("the booster has no model, as in the output of save_config; " + howToSave)
	case m.classes > 1 && m.targets > 1:
		return errors.New("several classes for each of several targets are not supported")
	case m.parallel == 0:
		return errors.New("num_parallel_tree is 0")
	}
	if err := checkLengths(m.features, column{"feature_names", len(m.names), true}, column{"cats.enc", len(m.categories), true}); err != nil {
		return err
	}
	return checkLengths(m.count, column{"trees", len(m.trees), false}, column{"tree_info", len(m.outputs), false},
		column{"weight_drop", len(m.weights), m.booster != "dart"})
}

func (m *xgbModel) forest() (*forest.Forest, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	f := &forest.Forest{Library: forest.XGBoost, Objective: m.objective, Features: m.features}
	if len(m.names) > 0 {
		f.Names = m.names
	}
	if err := m.setObjective(f); err != nil {
		return nil, err
	}
	if err := m.sortTrees(); err != nil {
		return nil, err
	}
	ends := make([]int, len(m.trees)+1) // of f.Trees, after each number of the file's trees
	for i := range m.trees {
		if err := m.addTree(f, i); err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		ends[i+1] = len(f.Trees)
	}
	if err := m.findRounds(f.Outputs()); err != nil {
		return nil, err
	}
	for _, end := range m.roundStarts[1:] {
		f.RoundEnds = append(f.RoundEnds, ends[end])
	}
	// XGBoost 1.7 gives the last round if none was chosen, and that is -1 if there are no trees.
	if m.bestIteration != "" && m.bestIteration != "-1" {
		best, err := parseCount(m.bestIteration, 0, math.MaxInt32-1)
		if err != nil {
			return nil, fmt.Errorf("best_iteration: %w", err)
		}
		// A slice of a model may keep the attribute of the whole.
		if best < f.Rounds() {
			f.BestRounds = best + 1
		}
	}
	noteCategories(f, maps.Collect(slices.All(m.categories)))
	// Before 3.4 the offsets count characters and the values are bytes, so any but ASCII shift the names.
	for feature, values := range f.Categories {
		if !m.since(3, 4) && strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r > unicode.MaxASCII }) {
			f.Categories[feature] = nil
		}
	}
	return f, nil
}

// sortTrees puts each tree at its id, as XGBoost does.
func (m *xgbModel) sortTrees() error {
	for i := range m.trees {
		if m.trees[i].id < 0 {
			m.trees[i].id = i
		}
	}
	slices.SortFunc(m.trees, func(a, b xgbTree) int { return a.id - b.id })
	for i, t := range m.trees {
		if t.id != i {
			return fmt.Errorf("the trees' ids are not 0 to %d, once each: %d stands for %d", len(m.trees)-1, t.id, i)
		}
	}
	return nil
}

func (m *xgbModel) addTree(f *forest.Forest, i int) error {
	t, output := &m.trees[i], int(m.outputs[i])
	switch {
	case output < 0 || output >= f.Outputs():
		return fmt.Errorf("tree_info gives it output %d, but the model has %d", output, f.Outputs())
	case t.width > 0 && (t.width != f.Outputs() || output != 0):
		return fmt.Errorf("its leaves have %d values from output %d on, but the model has %d outputs", t.width, output, f.Outputs())
	}
	for _, n := range t.nodes {
		if err := checkFeature(n.Feature, f.Features); err != nil {
			return err
		}
	}
	weight := float32(1)
	if len(m.weights) > 0 {
		weight = m.weights[i]
	}
	for entry := range max(t.width, 1) {
		nodes, err := t.scalar(entry, weight)
		if err != nil {
			return err
		}
		f.Trees = append(f.Trees, forest.Tree{Output: output + entry, Nodes: nodes})
	}
	return nil
}

// findRounds checks iteration_indptr, or makes it for a file from before XGBoost 2.0.
func (m *xgbModel) findRounds(outputs int) error {
	if len(m.roundStarts) == 0 {
		if m.count%outputs != 0 || m.count/outputs%m.parallel != 0 {
			return fmt.Errorf("%d trees are not whole rounds of %d for each of %d outputs", m.count, m.parallel, outputs)
		}
		for round := range m.count/outputs/m.parallel + 1 {
			m.roundStarts = append(m.roundStarts, int32(round*m.parallel*outputs))
		}
	}
	if s := m.roundStarts; s[0] != 0 || int(s[len(s)-1]) != m.count || !slices.IsSorted(s) {
		return fmt.Errorf("iteration_indptr does not rise from 0 to the number of trees, %d", m.count)
	}
	return nil
}
