package trees_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/treetest"
)

var archives = flag.String("archives", "testdata", "the `folder` that testdata/make_models.py wrote to")

// A reference is a model with its library's own answers for some rows.
type reference struct {
	name            string
	model           *trees.Model
	rows, raw, pred []float64
	// digits is how many of a margin's are known, or -1 for all.
	digits int
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func numbersIn(t testing.TB, text []byte) (rows [][]float64) {
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	succeed(t, err)
	for _, record := range records[1:] {
		row := make([]float64, len(record))
		for i, cell := range record {
			if row[i] = math.NaN(); cell != "" {
				row[i], err = strconv.ParseFloat(cell, 64)
				succeed(t, err)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *reference) compare(t *testing.T, how string, raw, pred []float64) {
	t.Helper()
	bits, tolerance := 64, 1e-12
	if r.model.Library() == "XGBoost" && r.digits < 0 {
		bits = 32
	}
	if r.model.Library() == "XGBoost" || r.digits > 0 {
		tolerance = 1e-6
	}
	for i, got := range raw {
		// Adding 0 drops the sign of a zero.
		if strconv.FormatFloat(got+0, 'g', r.digits, bits) != strconv.FormatFloat(r.raw[i]+0, 'g', r.digits, bits) {
			t.Errorf("%s by %s: row %d has the margin %v, want %v", r.name, how, i/r.model.Margins(), got, r.raw[i])
			return
		}
	}
	for i, got := range pred {
		if !(math.Abs(got-r.pred[i]) <= tolerance*math.Abs(r.pred[i])+1e-37) {
			t.Errorf("%s by %s: row %d has the prediction %v, want %v", r.name, how, i/r.model.Predictions(), got, r.pred[i])
			return
		}
	}
}

// narrowRows returns the rows as float32, or nil if that could change the answers.
func (r *reference) narrowRows() (rows []float32) {
	if r.model.Library() == "XGBoost" || r.digits < 0 {
		for _, x := range r.rows {
			rows = append(rows, float32(x))
		}
	}
	return rows
}

func (r *reference) checkRowByRow(t *testing.T) {
	features, margins, predictions := r.model.Features(), r.model.Margins(), r.model.Predictions()
	raw, pred := make([]float64, len(r.raw)), make([]float64, len(r.pred))
	for i := range len(r.rows) / features {
		succeed(t, r.model.PredictRow64(r.rows[i*features:][:features], raw[i*margins:][:margins], pred[i*predictions:][:predictions]))
	}
	r.compare(t, "PredictRow64", raw, pred)
	if rows := r.narrowRows(); rows != nil {
		raw, pred := make([]float64, len(r.raw)), make([]float64, len(r.pred))
		for i := range len(rows) / features {
			succeed(t, r.model.PredictRow(rows[i*features:][:features], raw[i*margins:][:margins], pred[i*predictions:][:predictions]))
		}
		r.compare(t, "PredictRow", raw, pred)
	}
}

func (r *reference) checkOn(t *testing.T, b backends.Backend) {
	p, err := trees.NewPredictor(b, r.model)
	succeed(t, err)
	raw, pred := make([]float64, len(r.raw)), make([]float64, len(r.pred))
	succeed(t, p.Predict64(t.Context(), r.rows, raw, pred))
	r.compare(t, "Predict64", raw, pred)
	if rows := r.narrowRows(); rows != nil {
		raw, pred := make([]float64, len(r.raw)), make([]float64, len(r.pred))
		succeed(t, p.Predict(t.Context(), rows, raw, pred))
		r.compare(t, "Predict", raw, pred)
	}
	succeed(t, p.Close())
}

func checkEveryWay(t *testing.T, references []reference) {
	for _, r := range references {
		r.checkRowByRow(t)
	}
	devicetest.EachBackend(t, func(t *testing.T, b backends.Backend) {
		for _, r := range references {
			r.checkOn(t, b)
		}
	})
}

func TestSharedModelsGiveTheirLibrariesAnswers(t *testing.T) {
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of reference data")
	}
	var references []reference
	for _, kind := range []string{"regression", "binary", "multiclass", "categorical"} {
		for _, name := range []string{"xgb_" + kind + ".json", "xgb_" + kind + ".ubj", "lgb_" + kind + ".txt"} {
			path := filepath.Join(data, "trees", name)
			m, err := trees.Load(path)
			succeed(t, err)
			text, err := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".csv")
			succeed(t, err)
			r := reference{name: name, model: m, digits: 9}
			for _, row := range numbersIn(t, text) {
				inputs, answers := row[:m.Features()], row[m.Features():]
				r.rows = append(r.rows, inputs...)
				r.raw, r.pred = append(r.raw, answers[:m.Margins()]...), append(r.pred, answers[m.Margins():]...)
			}
			if len(r.raw) != 500*m.Margins() {
				t.Fatalf("%s has %d margins, want 500 rows", name, len(r.raw))
			}
			references = append(references, r)
		}
	}
	checkEveryWay(t, references)
}

// An archivedCase is an entry of cases.json.
type archivedCase struct {
	Files   []string
	Refusal string
	Best    int
	Answers []struct {
		Begin, End int
		Raw, Pred  []float64
	}
}

func (c *archivedCase) references(t *testing.T, name string, data []byte, rows []float64) (references []reference) {
	if c.Refusal != "" {
		if _, err := trees.Parse(data); err == nil || !strings.Contains(err.Error(), c.Refusal) {
			t.Errorf("%s: got %v, want a refusal with %q", name, err, c.Refusal)
		}
		return nil
	}
	var options []trees.Option
	if strings.Contains(name, "/frame") {
		options = append(options, trees.CategoryCodes)
	}
	whole, err := trees.Parse(data, options...)
	if err != nil {
		t.Errorf("%s: %v", name, err)
		return nil
	}
	// Before version 2, XGBoost called the last round the best if training did not stop early.
	if best := whole.BestRounds(); whole.Rounds() != c.Answers[0].End || best != c.Best && (c.Best > 0 || best != whole.Rounds()) {
		t.Errorf("%s has %d rounds and the best is %d, want %d and %d", name, whole.Rounds(), best, c.Answers[0].End, c.Best)
	}
	for i, a := range c.Answers {
		m := whole
		if i > 0 {
			m, err = whole.Slice(a.Begin, a.End)
			succeed(t, err)
		}
		references = append(references, reference{name, m, rows[:len(a.Raw)/m.Margins()*m.Features()], a.Raw, a.Pred, -1})
	}
	return references
}

func TestEveryKindOfModelGivesItsLibrarysBits(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(*archives, "*.tar.gz"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no archives: %v", *archives, err)
	}
	var references []reference
	for _, archive := range paths {
		files := treetest.Files(t, archive)
		var cases []archivedCase
		succeed(t, json.Unmarshal(files["cases.json"], &cases))
		rows := slices.Concat(numbersIn(t, files["rows.csv"])...)
		for _, c := range cases {
			for _, file := range c.Files {
				references = append(references, c.references(t, filepath.Base(archive)+"/"+file, files[file], rows)...)
			}
		}
	}
	checkEveryWay(t, references)
}
