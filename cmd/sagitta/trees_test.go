package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/offload"
	"github.com/sagitta-hep/sagitta/trees/treetest"
)

// amongModels moves to a folder that has an archive's files.
func amongModels(t *testing.T, archive string) { t.Chdir(treetest.Unpack(t, "../../"+archive)) }

func textOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// predicted returns the output's lines.
func predicted(t *testing.T, arguments string) (lines []string, stderr string) {
	t.Helper()
	_, stderr = sagittaExits(t, exitDone, "trees predict --backend cpu -o out/p.csv "+arguments)
	return strings.Fields(textOf(t, "out/p.csv")), stderr
}

// checkRaw compares the first column with the library's margins for a model with one output.
func checkRaw(t *testing.T, lines []string, model string, answer int) {
	t.Helper()
	type entry struct {
		Files   []string
		Answers []struct{ Raw []float64 }
	}
	cases := decode[[]entry](t, textOf(t, "cases.json"))
	raw := cases[slices.IndexFunc(cases, func(e entry) bool { return e.Files[0] == model })].Answers[answer].Raw
	if len(lines) != 1+len(raw) || lines[0] != "raw,pred" {
		t.Fatalf("%s gave %q, want %d rows", model, lines, len(raw))
	}
	for i, x := range raw {
		want := fmt.Sprintf("%.9g,", float32(x))
		if strings.HasSuffix(model, ".txt") {
			want = fmt.Sprint(x, ",")
		}
		if !strings.HasPrefix(lines[1+i], want) {
			t.Errorf("%s: row %d is %s, want %s", model, i, lines[1+i], want)
		}
	}
}

func TestTreesPredict(t *testing.T) {
	amongModels(t, treetest.XGBoost)
	lines, stderr := predicted(t, "binary-logistic.json rows.csv")
	checkRaw(t, lines, "binary-logistic.json", 0)
	checkHolds(t, stderr, `leading columns, "p T" to "pdg"`, "every feature is missing in 1 row", "wrote 28 rows")

	// Enough rows to be read in several pieces.
	header, rows, _ := strings.Cut(textOf(t, "rows.csv"), "\n")
	writeFile(t, "long.csv", header+"\n"+strings.Repeat(rows, 1500))
	if long, _ := predicted(t, "binary-logistic.json long.csv"); !slices.Equal(long[1:], slices.Repeat(lines[1:], 1500)) {
		t.Error("a long table gave other rows")
	}
	writeFile(t, "none.csv", header+"\n")
	for model, want := range map[string]string{"softprob.json": "raw0,raw1,raw2,pred0,pred1,pred2", "softmax.json": "raw0,raw1,raw2,pred"} {
		if lines, _ := predicted(t, model+" none.csv"); !slices.Equal(lines, []string{want}) {
			t.Errorf("%s gave %q", model, lines)
		}
	}

	_, stderr = predicted(t, "categories-partition.json rows.csv")
	checkHolds(t, stderr, "does not record the categories of", `"pdg"`)
}

func TestTreesSayWhichRoundsAreUsed(t *testing.T) {
	amongModels(t, treetest.XGBoost)
	for answer, rounds := range []string{"all", "1", "1:4"} {
		lines, stderr := predicted(t, "stopped.json rows.csv --rounds "+rounds)
		checkRaw(t, lines, "stopped.json", answer)
		checkHolds(t, stderr, "best after 2 of its 4 rounds", "Using rounds "+[]string{"0:4", "0:1", "1:4"}[answer], "--rounds best uses 0:2")
	}
	best, _ := predicted(t, "stopped.json rows.csv --rounds best")
	if two, _ := predicted(t, "stopped.json rows.csv --rounds 2"); !slices.Equal(best, two) {
		t.Error("the best rounds are not the first two")
	}
}

func TestTreesTakeCategoriesAsValuesOrCodes(t *testing.T) {
	for archive, model := range map[string]string{treetest.XGBoost: "frame.json", treetest.LightGBM: "frame.txt"} {
		t.Run(model, func(t *testing.T) {
			amongModels(t, archive)
			byValues, _ := predicted(t, model+" frame.csv --categories values")
			checkRaw(t, byValues, model, 0)
			if byCodes, _ := predicted(t, model+" rows.csv --categories codes"); !slices.Equal(byCodes[:len(byValues)], byValues) {
				t.Error("codes and values differ")
			}
			_, stderr := sagittaExits(t, exitUsage, "trees predict -o p.csv "+model+" frame.csv")
			checkHolds(t, stderr, "--categories values or --categories codes")
		})
	}
}

func TestTreesReadParquetsNullsAsMissing(t *testing.T) {
	amongModels(t, treetest.LightGBM)
	// As in frame.parquet, the particle is a code.
	writeFile(t, "model.txt", strings.Replace(textOf(t, "frame.txt"), `["electron", "muon, prompt", "pion"]`, "[0, 1, 2]", 1))
	lines, _ := predicted(t, "model.txt frame.parquet --categories values")
	checkRaw(t, lines, "frame.txt", 0)
}

func TestTreesFailWithoutOutput(t *testing.T) {
	amongModels(t, treetest.XGBoost)
	header, rows, _ := strings.Cut(textOf(t, "rows.csv"), "\n")
	writeFile(t, "late.csv", header+"\n"+strings.Repeat(rows, 1500)+"1,2,x,4,5\n")
	writeFile(t, "none.csv", header+"\n")
	const predict = "trees predict --backend cpu -o p.csv "
	before := len(readFolder(t, "."))
	for status, cases := range map[int]map[string]string{
		exitFailed: {
			predict + "dart.json late.csv":                 `sagitta: late.csv:42002: column Pt: "x" is not a number`,
			predict + "linear.json rows.csv":               "linear.json: the booster gblinear",
			predict + "rows.csv dart.json":                 "rows.csv: this is not XGBoost's",
			"trees bench --backend cpu dart.json none.csv": "none.csv: the table has no rows",
		},
		exitUsage: {
			"trees":                            "predict",
			"trees predict dart.json rows.csv": "--output is required",
			predict + "dart.json":              "DATA is missing",
			predict + "dart.json rows.csv --rounds best":       "no best round",
			predict + "dart.json rows.csv --rounds 4":          "within 0:3",
			predict + "dart.json rows.csv --rounds 0":          "within 0:3",
			predict + "dart.json rows.csv --categories x":      "values or codes",
			predict + "dart.json rows.csv --categories values": "must hold codes",
			predict + "dart.json rows.csv -o ./rows.csv":       "would replace the input, or",
			predict + "dart.json rows.csv -o p.parquet":        "plain CSV",
			predict + "dart.json rows.csv -o .":                "not a plain file",
			"serve --listen 127.0.0.1:0 --trees dart.json":     "NAME=FILE",
			"serve --listen 127.0.0.1:0 --trees a=frame.json":  "--categories codes",
		},
	} {
		for line, want := range cases {
			_, stderr := sagittaExits(t, status, line)
			checkHolds(t, stderr, want)
		}
	}
	if len(readFolder(t, ".")) != before {
		t.Error("a failure left a file")
	}
}

func TestTreesBenchRepeatsAShortTable(t *testing.T) {
	amongModels(t, treetest.LightGBM)
	stdout, _ := sagittaExits(t, exitDone, "trees bench binary.txt rows.csv --backend cpu --threads 1 --rounds 2 --json")
	got := decode[map[string]any](t, stdout)
	if got["format_version"] != 1.0 || got["rows"] != 65536.0 || got["rows_read"] != 28.0 || got["rounds"] != "0:2" ||
		!(got["ns_per_row"].(float64) > 0) || !(got["single_row_ns"].(float64) > 0) {
		t.Error(stdout)
	}
}

func TestServeOffersTreesByName(t *testing.T) {
	dir := treetest.Unpack(t, "../../"+treetest.XGBoost)
	s := startServer(t, fmt.Sprintf("--trees a=%s/softprob.json --trees b=%[1]s/frame.ubj --categories codes", dir))
	client, err := offload.NewClient(s.address, offload.ClientConfig{})
	must(t, err)
	defer func() { must(t, client.Close()) }()
	for name, margins := range map[string]int{"a": 3, "b": 1} {
		out, err := client.Infer(t.Context(), name, &offload.Message{Tensors: map[string]offload.Tensor{"features": {Data: make([]float32, 5), Width: 5}}})
		if err != nil || out.Tensors["raw"].Width != margins {
			t.Errorf("%s gave %v, %v", name, out, err)
		}
	}
}
