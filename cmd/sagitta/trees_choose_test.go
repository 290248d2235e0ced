package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/trees/treechoice"
	"github.com/sagitta-hep/sagitta/trees/treetest"
)

// labelRows writes copies of rows.csv with a column y, which holds the labels in turn.
func labelRows(t *testing.T, path string, copies int, labels ...string) {
	header, rows, _ := strings.Cut(textOf(t, "rows.csv"), "\n")
	lines := []string{header + ",y"}
	for i, row := range strings.Fields(strings.Repeat(rows, copies)) {
		lines = append(lines, row+","+labels[i%len(labels)])
	}
	writeFile(t, path, strings.Join(lines, "\n")+"\n")
}

func TestTreesChooseScoresWhatPredictGives(t *testing.T) {
	amongModels(t, treetest.XGBoost)
	// Enough rows to be read in two pieces, of which the second does not start with the first label.
	labelRows(t, "data.csv", 1200, "0", "1", "2")
	must(t, os.Mkdir("grid", 0o777))
	must(t, os.Rename("reg-squarederror.json", "grid/m.json"))
	writeFile(t, "grid/notes.md", "no model")
	out, stderr := sagittaExits(t, exitDone, "trees choose data.csv grid --label y --backend cpu --rounds 2,all,3,77 --threads 2,1 --rate 1e-9 --json --plot out/front.svg")
	checkHolds(t, stderr, "has 3 rounds, and no model for --rounds 77", "leading columns")
	checkHolds(t, textOf(t, "out/front.svg"), "m.json", "2 threads")
	s := decode[treechoice.Study](t, out)
	if s.FormatVersion != 1 || s.Metric != treechoice.RMSE || s.Rows != 33600 || len(s.Models) != 2 || len(s.Choices) != 2 || s.ByWork.Refused == "" {
		t.Fatal(out)
	}
	for i, m := range s.Models {
		lines, _ := predicted(t, fmt.Sprint("grid/m.json data.csv --rounds ", i+2))
		var squares float64
		for row, line := range lines[1:] {
			pred, err := strconv.ParseFloat(line[strings.Index(line, ",")+1:], 64)
			must(t, err)
			squares += math.Pow(pred-float64(row%3), 2)
		}
		if want := math.Sqrt(squares / 33600); !(math.Abs(m.Accuracy-want) < 1e-7) || m.Trees != i+2 || m.Rates[0].Threads != 1 || m.Rates[1].Threads != 2 {
			t.Errorf("got %+v, want the accuracy %v", m, want)
		}
	}
}

func TestTreesChoosePrintsForAClassifier(t *testing.T) {
	amongModels(t, treetest.LightGBM)
	labelRows(t, "data.csv", 1, "0", "1")
	out, _ := sagittaExits(t, exitDone, "trees choose data.csv binary.txt --label y --backend cpu --threads 1 --rate 1e30 --predict 9x9")
	checkHolds(t, out, `log loss of "y"`, " *\n", "no fit of throughput to the work: it needs at least 6", "9x9 is not predicted", "no model is fast enough")
}

func TestTreesChoosePrintsFits(t *testing.T) {
	exponent, modelError, depthError, place := 0.9, 0.05, 0.08, 0
	fit := treechoice.Fit{Costs: []treechoice.Cost{{Term: "row", Ns: 9}, {Term: "trees", Ns: 0.25}}, ModelError: &modelError}
	fuller := fit
	fuller.Collinear, fuller.ThreadExponent, fuller.DepthError = []string{"keys"}, &exponent, &depthError
	s := &treechoice.Study{
		Models: treechoice.Grid{{File: "m.json", Rounds: 20, Rates: []treechoice.Rate{{Threads: 1}}}}, ByWork: &fuller, ByShape: &fit,
		Choices:     []treechoice.Choice{{Threads: 1, Model: &place}},
		Predictions: []treechoice.Prediction{{Threads: 1, RowsPerSecond: 2.5e6, Extrapolated: true}},
	}
	s.Device.Backend = "cpu"
	var out strings.Builder
	printStudy(&out, s)
	checkHolds(t, out.String(), "on 1 thread = 9 + 0.25 trees\n", "cannot tell keys", "threads^0.90", "model left out: 5.0%", "depth left out: 8.0%",
		"too small to leave out a depth", "2.5 million rows a second; it lies outside", "choose m.json --rounds 20")
}

func TestTreesChooseRefuses(t *testing.T) {
	amongModels(t, treetest.XGBoost)
	labelRows(t, "data.csv", 1, "0", "1", "2")
	labelRows(t, "gap.csv", 1, "0", "0.5", "")
	labelRows(t, "huge.csv", 1, "1e300")
	labelRows(t, "none.csv", 0)
	must(t, os.Mkdir("empty", 0o777))
	var many string
	for i := range treechoice.MostModels/3 + 1 {
		writeFile(t, fmt.Sprint(i), textOf(t, "reg-squarederror.json"))
		many += fmt.Sprint(" ", i)
	}
	for status, cases := range map[int]map[string]string{
		exitUsage: {
			"data.csv":                    "MODEL is missing",
			"empty 0":                     "DATA comes first",
			"data.csv 0 --metric auc":     `--metric is "auc"`,
			"data.csv 0 --rounds 1:2":     `"1:2" is not all, best or a number`,
			"data.csv 0 --rounds=":        "--rounds is empty",
			"data.csv 0 --predict 9x0":    "is not TREESxDEPTH",
			"data.csv 0 --threads 0,1":    "at least 1",
			"data.csv 0 --rate NaN":       "above 0",
			"data.csv 0 --plot front.gif": ".svg, .png or .pdf",
			"data.csv frame.json":         "--categories values",
		},
		exitFailed: {
			"data.csv empty":                         "empty: the folder has no",
			"data.csv 0 ./0":                         "0 is given twice",
			"data.csv 0 cases.json":                  "cases.json",
			"data.csv no-trees.json":                 "no-trees.json has 0 rounds",
			"data.csv --rounds 1,2,3" + many:         "limit of 500 models",
			"data.csv 0 softprob.json":               "differ in their number of outputs, 1 and 3",
			"data.csv 0 binary-logistic.json":        "binary-logistic.json: the metric rmse does not suit",
			"data.csv softmax.json --metric logloss": "takes [error]",
			"data.csv targets.json":                  "against one label",
			"data.csv rank-ndcg.json":                "no metric here suits",
			"data.csv binary-logistic.json":          `data.csv:4: the label "y" is 2, which is not a class from 0 to 1`,
			"data.csv 0 --label pdg":                 "take as features",
			"data.csv 0 --label truth":               "truth",
			"gap.csv 0":                              `gap.csv:4: the label "y" is missing`,
			"gap.csv 0 --metric exact":               "gap.csv:3",
			"huge.csv 0":                             "is +Inf",
			"none.csv 0":                             "none.csv: the table has no rows",
		},
	} {
		for arguments, want := range cases {
			out, stderr := sagittaExits(t, status, "trees choose --backend cpu --label y "+arguments)
			if checkHolds(t, stderr, want); out != "" {
				t.Errorf("%s printed %q", arguments, out)
			}
		}
	}
}
