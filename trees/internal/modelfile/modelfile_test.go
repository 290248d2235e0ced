package modelfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
	"github.com/sagitta-hep/sagitta/trees/treetest"
)

// Both samples have a numeric split, then a categorical one, and the leaves 1, 2 and 3.
const (
	xgbSample = `{"learner": {"attributes": {}, "feature_names": ["a", "b"],
"gradient_booster": {"name": "gbtree", "model": {
"gbtree_model_param": {"num_trees": "1", "num_parallel_tree": "1"}, "iteration_indptr": [0, 1], "tree_info": [0],
"trees": [{"id": 0, "tree_param": {"num_nodes": "5", "size_leaf_vector": "1"},
"left_children": [1, -1, 3, -1, -1], "right_children": [2, -1, 4, -1, -1],
"split_indices": [0, 0, 1, 0, 0], "split_conditions": [0.5, 1, NaN, 2, 3],
"default_left": [1, 0, 0, 0, 0], "split_type": [0, 0, 1, 0, 0], "sum_hessian": [10, 4, 6, 5, 1],
"categories": [33, 2, 2], "categories_nodes": [2], "categories_segments": [0], "categories_sizes": [3]}]}},
"learner_model_param": {"base_score": "5E-1", "num_class": "0", "num_feature": "2", "num_target": "1"},
"objective": {"name": "binary:logistic"}}, "version": [3, 0, 0]}`

	lgbSample = `tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=1
objective=binary sigmoid:1
feature_names=a b
feature_infos=[0:1] -1:0:1
tree_sizes=1

Tree=0
num_leaves=3
num_cat=1
split_feature=0 1
threshold=0.5 0
decision_type=2 1
left_child=-1 -2
right_child=1 -3
leaf_value=1 2 3
leaf_weight=1 1 1
leaf_count=4 5 1
internal_weight=3 2
internal_count=10 6
cat_boundaries=0 2
cat_threshold=4 2
is_linear=0

end of trees
parameters:
[categorical_feature: 1]
end of parameters
pandas_categorical:null
`
)

func edited(t *testing.T, text string, changes ...string) []byte {
	t.Helper()
	for pair := range slices.Chunk(changes, 2) {
		if strings.Count(text, pair[0]) != 1 {
			t.Fatalf("the sample does not have %q once", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return []byte(text)
}

func parsed(t *testing.T, data []byte) *forest.Forest {
	t.Helper()
	f, err := Parse(data, CategoryCodes)
	if err != nil {
		t.Fatal(err)
	}
	checkGuarantees(t, f)
	return f
}

// refused also checks that the refusal took little memory.
func refused(t *testing.T, data []byte, want string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Parse(data)
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
	if took := after.TotalAlloc - before.TotalAlloc; took > 1<<20+100*uint64(len(data)) {
		t.Errorf("%q took %d bytes", want, took)
	}
}

// checkGuarantees checks what the package's comment promises.
func checkGuarantees(t *testing.T, f *forest.Forest) {
	t.Helper()
	ends := append([]int{0}, f.RoundEnds...)
	if f.Features < 1 || f.Outputs() < 1 || f.Names != nil && len(f.Names) != f.Features || f.BestRounds > f.Rounds() ||
		!slices.IsSorted(ends) || ends[len(ends)-1] != len(f.Trees) || !finite(slices.Max(f.Base)) || !finite(slices.Min(f.Base)) {
		t.Fatalf("the forest is %+v", f)
	}
	for _, tree := range f.Trees {
		parents := make([]int, len(tree.Nodes))
		parents[0]++
		for i, n := range tree.Nodes {
			ok := n.Cover >= 0 && !math.IsNaN(n.Value) && (n.Kind != forest.Leaf || finite(n.Value))
			if n.Kind != forest.Leaf {
				ok = ok && int(min(n.Left, n.Right)) > i && n.Feature >= 0 && int(n.Feature) < f.Features
				parents[n.Left]++
				parents[n.Right]++
			}
			for k, c := range n.Categories {
				ok = ok && c >= 0 && (k == 0 || c > n.Categories[k-1])
			}
			if !ok || parents[i] != 1 || tree.Output < 0 || tree.Output >= f.Outputs() {
				t.Fatalf("node %d is wrong in %+v", i, tree)
			}
		}
	}
}

func TestSamplesAreOneTree(t *testing.T) {
	want := []forest.Node{
		{Kind: forest.Numeric, DefaultLeft: true, Left: 1, Right: 2, Value: 0.5, Cover: 10},
		{Value: 1, Cover: 4},
		{Kind: forest.Categorical, Feature: 1, Left: 3, Right: 4, Cover: 6, Categories: []int32{2, 33}},
		{Value: 2, Cover: 5},
		{Value: 3, Cover: 1},
	}
	for _, text := range []string{xgbSample, lgbSample} {
		for _, text := range []string{text, byteOrderMark + strings.ReplaceAll(text, "\n", " \r\n")} {
			if f := parsed(t, []byte(text)); !reflect.DeepEqual(f.Trees[0].Nodes, want) || !slices.Equal(f.Names, []string{"a", "b"}) {
				t.Errorf("%v: got %+v", f.Library, f)
			}
		}
	}
}

func TestPrunedNodesAreLeftOut(t *testing.T) {
	f := parsed(t, edited(t, xgbSample, "[1, -1, 3,", "[1, -1, -1,", "[2, -1, 4,", "[2, -1, -1,", "NaN, 2", "7, NaN", `[0, 0, 1, 0, 0], "split_c`, `[0, 0, 0, 4294967295, 2147483647], "split_c`))
	if nodes := f.Trees[0].Nodes; len(nodes) != 3 || nodes[2].Value != 7 {
		t.Errorf("got %+v", nodes)
	}
}

func TestMalformedXGBoost(t *testing.T) {
	for want, changes := range map[string][]string{
		"trees[0]: node 2: its child, node 0, is reached twice": {"[1, -1, 3,", "[1, -1, 0,"},
		"node 2: its child, node 1, is reached twice":           {"[1, -1, 3,", "[1, -1, 1,"},
		"its child, node 5, is not in the tree":                 {"[2, -1, 4,", "[2, -1, 5,"},
		"its child, node -1, is not in the tree":                {"[2, -1, 4,", "[2, -1, -1,"},
		"node 1: has a right child but no left":                 {"[2, -1, 4,", "[2, 3, 4,"},
		"tree 0: splits on feature 1, but the model has 1":      {`"num_feature": "2"`, `"num_feature": "1"`, `"a", "b"`, ""},
		"node 1: the leaf's value is +Inf":                      {"0.5, 1,", "0.5, 1e39,"},
		"node 3: the leaf's value is NaN":                       {"NaN, 2", "NaN, NaN"},
		"node 0: the threshold is NaN":                          {"0.5, 1,", "NaN, 1,"},
		"left_children has 5 values, want 30000000":             {`"5"`, `"30000000"`},
		`num_nodes: "9999999999" is not a whole number`:         {`"5"`, `"9999999999"`},
		"trees has 1 values, want 30000000":                     {`"num_trees": "1"`, `"num_trees": "30000000"`},
		"too few weights for 3 leaves of 16000":                 {`"size_leaf_vector": "1"`, `"size_leaf_vector": "16000"`},
		"tree_info gives it output 1":                           {`"tree_info": [0]`, `"tree_info": [1]`},
		"iteration_indptr does not rise":                        {"[0, 1],", "[0, 2],"},
		"ids are not 0 to 0":                                    {`"id": 0`, `"id": 1`},
		"node 2: its 4 categories from 0 on":                    {"[3]", "[4]"},
		"node 2: a category is not from 0":                      {"[33,", "[-33,"},
		"is not in categories_nodes":                            {"[2],", "[1],"},
		"split_type is 2":                                       {`[0, 0, 1, 0, 0], "sum`, `[0, 0, 2, 0, 0], "sum`},
		"feature_names has 1 values, want 2":                    {`"a", "b"`, `"a"`},
		`base_score "1" gives no finite margin`:                 {"5E-1", "1"},
		"base_score has 2 values":                               {"5E-1", "[0.5,0.5]"},
		`the objective "reg:new" is not supported`:              {"binary:logistic", "reg:new"},
		"multi:softmax needs num_class":                         {"binary:logistic", "multi:softmax"},
		"weight_drop has 0 values":                              {`"gbtree",`, `"dart",`},
		"the tree's weight 3e+38":                               {`"gbtree",`, `"dart", "weight_drop": [3e38],`},
		`the key "id" comes twice`:                              {`"id": 0`, `"id": 0, "id": 0`},
		"line 5, byte 321: learner.gradient_booster":            {"[1, -1, 3,", "[1.5, -1, 3,"},
		"nested deeper than the limit":                          {"{},", `{"x": ` + strings.Repeat("[", 1<<20)},
		"more follows the end":                                  {"0, 0]}", "0, 0]}{"},
		"the version of XGBoost is absent":                      {`"version"`, `"other"`},
		"offsets do not rise":                                   {`"tree_info"`, `"cats": {"enc": [{"offsets": [0, 9], "values": [65]}]}, "tree_info"`},
	} {
		refused(t, edited(t, xgbSample, changes...), want)
	}
}

func TestMalformedLightGBM(t *testing.T) {
	for want, changes := range map[string][]string{
		"tree 0: line 11: node 1: its child, node 0, is reached twice": {"1 -3", "1 0"},
		"its child, leaf 0, is reached twice":                          {"-1 -2", "-1 -1"},
		"its child, -4, is not in the tree":                            {"1 -3", "1 -4"},
		"its child, 2, is not in the tree":                             {"1 -3", "2 -3"},
		"only 2 of its 3 leaves can be reached":                        {"1 -3", "-2 -3"},
		"splits on feature 2, but the model has 2":                     {"feature=0 1", "feature=0 2"},
		"leaf 1: the leaf's value is NaN":                              {"1 2 3", "1 nan 3"},
		`line 19: leaf_value: value 2, "x": invalid syntax`:            {"1 2 3", "1 x 3"},
		"the threshold is NaN":                                         {"0.5 0", "nan 0"},
		"set of categories, number 1, is not in":                       {"0.5 0", "0.5 1"},
		"leaf_value: has 3 values, want 30000000":                      {"leaves=3", "leaves=30000000"},
		"cat_threshold: has 2 values, want 30000000":                   {"boundaries=0 2", "boundaries=0 30000000"},
		"cat_boundaries: do not rise":                                  {"boundaries=0 2", "boundaries=0 -2"},
		"decision_type 12 is not known":                                {"type=2", "type=12"},
		"line 11: left_child is missing":                               {"left_child", "other"},
		"want Tree=0":                                                  {"Tree=0", "Tree=1"},
		"tree_sizes: has 2 values, want 1":                             {"sizes=1", "sizes=1 1"},
		`"v5" is not supported`:                                        {"v4", "v5"},
		`objective: "new" is not supported`:                            {"binary", "new"},
		`the setting "sqrt" is not supported`:                          {"sigmoid:1", "sigmoid:1 sqrt"},
		"needs a sigmoid above 0":                                      {"sigmoid:1", "sigmoid:-1"},
		"1 trees are not whole rounds of 2":                            {"class=1", "class=2", "iteration=1", "iteration=2", "binary", "multiclassova"},
		`the key "num_cat" comes twice`:                                {"is_linear", "num_cat"},
		"within its parameters":                                        {"end of parameters", ""},
		"pandas_categorical[0][0]: lists and objects are nested":       {"null", strings.Repeat("[", 1<<20)},
	} {
		refused(t, edited(t, lgbSample, changes...), want)
	}
}

func TestMalformedUBJSON(t *testing.T) {
	length := func(n int64) string { return string(binary.BigEndian.AppendUint64([]byte("L"), uint64(n))) }
	for value, want := range map[string]string{
		"[$d#" + length(1<<60):     "ends too soon for a length",
		"[$Z#" + length(1):         "want a list of numbers",
		"S" + length(-1):           "a length is -1",
		strings.Repeat("[", 1<<20): "nested deeper",
		"?":                        `byte 5: "x": want a value`,
	} {
		refused(t, []byte("{U\x01x"+value), want)
	}
}

func TestTooDeepATreeIsRefused(t *testing.T) {
	chain := func(depth int) []byte {
		var left, right strings.Builder
		for i := range depth - 1 {
			fmt.Fprintf(&left, "%d ", ^i)
			fmt.Fprintf(&right, "%d ", i+1)
		}
		header, _, _ := strings.Cut(lgbSample, "num_leaves")
		return fmt.Appendf(nil, "%snum_leaves=%d\nnum_cat=0\nleft_child=%s%d\nright_child=%s%d\nsplit_feature=%s\n"+
			"threshold=%[7]s\ndecision_type=%[7]s\nleaf_value=%[7]s0\nend of trees\n",
			header, depth+1, &left, -depth, &right, ^depth, strings.Repeat("0 ", depth))
	}
	parsed(t, chain(maxDepth))
	refused(t, chain(maxDepth+1), "deeper than the limit")
}

func TestEveryTruncationIsAnError(t *testing.T) {
	trees, _, _ := strings.Cut(lgbSample, "\nparameters")
	for _, data := range [][]byte{[]byte(xgbSample), []byte(trees), treetest.Files(t, "../../../"+treetest.XGBoost)["frame.ubj"]} {
		parsed(t, data)
		for n := 5; n < len(data); n++ {
			if _, err := Parse(data[:n]); err == nil || !strings.Contains(err.Error(), errCutShort.Error()) {
				t.Fatalf("%q gave %v", data[:n], err)
			}
		}
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "rows.csv")
	if err := os.WriteFile(path, []byte("a,b\n1,2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{path: ": this is not XGBoost's", dir: ": is a folder"} {
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPandasListsGoToTheirFeaturesOrToNone(t *testing.T) {
	for lists, want := range map[string][]string{
		`[[11, "a\"b"]]`:   {"11", `a"b`},
		`[[5, 6], [7, 8]]`: nil, // one is of an ordered column
		`[[5]]`:            nil, // too short for the feature's codes
	} {
		data := edited(t, lgbSample, "null", lists)
		refused(t, data, "by their codes")
		if got := parsed(t, data).Categories; !reflect.DeepEqual(got, map[int][]string{1: want}) {
			t.Errorf("%s gave %v", lists, got)
		}
	}
	if _, err := Parse(edited(t, lgbSample, "null", "[[0, 1.0]]")); err != nil {
		t.Errorf("values that are their codes: %v", err)
	}
}

func TestAListThatMayBeAnotherColumnsIsNotMatched(t *testing.T) {
	for _, c := range []struct {
		list, infos string
		matched     bool
	}{
		{"1 2 3 4 5 6", "[0:5] -1:3:4:2:1", false}, // an ordered column, and integers that were declared
		{"1 2 3 4 5 6", "-1:3:4:2:1 [1:4]", false},
		{"1 2 3 4 5 6", "none -1:3:4:2:1", false},
		{"1 2 3", "[0:2] -1:0:1:2", false},
		{"1 2 3", "[0:1] -1:0:1:2", true}, // a flag
		{"1 2 3 4 5 6", "[0:5.5] -1:3:4:2:1", true},
		{"1 2 3 4 5 6", "[0:6] -1:3:4:2:1", true},
		{"11 13 211", "[0:2] -1:0:1:2", true},
		{"e mu", "[0:1] -1:0:1", true},
		{"0 1 2", "[0:2] -1:0:1:2", true},
	} {
		if got := matchPandasLists([][]string{strings.Fields(c.list)}, strings.Fields(c.infos), ""); (got != nil) != c.matched {
			t.Errorf("the list %s with the features %s gave %v", c.list, c.infos, got)
		}
	}
}

func TestNamesThatXGBoostShiftedAreDropped(t *testing.T) {
	const cats = `"cats": {"enc": [{}, {"offsets": [0, 2, 3], "values": [-61, -87, 97]}]}, "tree_info"`
	for version, want := range map[string][]string{"[3, 3, 0]": nil, "[3, 4, 0]": {"é", "a"}} {
		f := parsed(t, edited(t, xgbSample, `"tree_info"`, cats, "[3, 0, 0]", version))
		if !slices.Equal(f.Categories[1], want) || f.Recoded == "" {
			t.Errorf("version %s has the categories %v", version, f.Categories)
		}
	}
}

func TestLogfMissesTheNearestFloatAsGlibcDoes(t *testing.T) {
	for x, want := range map[float32]float32{1.32396007: 0.28062731, 1.10039902: 0.0956728533, 1: 0} {
		if got := logf(x); got != want {
			t.Errorf("logf(%v) = %v, want %v", x, got, want)
		}
	}
	for bits := uint32(1); bits < math.Float32bits(math.MaxFloat32); bits += 100_003 {
		x := math.Float32frombits(bits)
		if want := math.Log(float64(x)); math.Abs(float64(logf(x))-want) > 0x1p-23*math.Abs(want) {
			t.Fatalf("logf(%v) = %v, want %v", x, logf(x), want)
		}
	}
}

func fuzzParse(f *testing.F, archive string, names ...string) {
	files := treetest.Files(f, "../../../"+archive)
	for _, name := range names {
		f.Add(files[name])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		model, err := Parse(data, CategoryCodes)
		if err != nil {
			return
		}
		checkGuarantees(t, model)
		raw := make([]float64, model.Outputs())
		model.Walk(make([]float64, model.Features), raw)
		model.Finish(raw, make([]float64, model.Predictions()))
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(xgbSample))
	fuzzParse(f, treetest.XGBoost, "frame.json", "vector.json", "dart.json")
}

func FuzzUBJSON(f *testing.F) { fuzzParse(f, treetest.XGBoost, "frame.ubj", "vector.ubj", "dart.ubj") }

func FuzzLightGBM(f *testing.F) {
	f.Add([]byte(lgbSample))
	fuzzParse(f, treetest.LightGBM, "frame.txt", "forest-classes.txt")
}
