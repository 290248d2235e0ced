package likelihood_test

import (
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/likelihood"
)

const good = `version = 1
weight = "w"
model = """
n * gaussian(x, mean, 0.5)
  + 3 * polynomial(x)"""
[observables]
x = [1, 5]
[parameters]
n = { start = 10, min = 0 }
mean = { start = 3, fixed = false }
`

func TestErrorsNameTheirPlace(t *testing.T) {
	for _, c := range [][3]string{
		{"gaussian", "gauss", ":4:5: gauss is not a shape; there are argus,"},
		{"mean, 0.5", "mean", ":4:5: want gaussian(observable, mean, sigma)"},
		{"mean, 0.5", "mu, 0.5", ":4:17: mu is not among the parameters"},
		{"(x, mean", "(n, mean", ":4:14: the first argument of gaussian"},
		{"0.5)", "0.5", ":5:22: want \",\" or \")\", but the expression ends"},
		{"0.5", "1e999", ":4:23: want a name or a finite number"},
		{"3 *", "3 ^", ":5:7: want one of + - * /"},
		{"3 *", "x *", ":5:5: the observable x can only be"},
		{"3 *", "3 /", ":5:9: want a number here"},
		{"3 * polynomial(x)", "3", ":5:5: this term has no shape"},
		{"+ 3 *", "*", ":5:5: this product already has a shape in x"},
		{"polynomial(x)", "histogram(x, h)", ":5:9: want histogram(observable, template)"},
		{"3 *", strings.Repeat("(", 100), "nested over 64 deep"},
		{"+ 3", strings.Repeat("+ polynomial(x)", 300), "at most 256 shapes"},
		{"version = 1", "version = 2", ":1: version is 2, but this Sagitta reads up to version 1"},
		{"weight", "weights", ":2: weights is an unknown key"},
		{"[1, 5]", "[5, 1]", ":7: observables.x: the range [5, 1] must be finite, and rise"},
		{"[1, 5]", "[1, 5]\ny = [0, 1]", ":8: observables.y: the model has no shape in it"},
		{"[1, 5]", "[1 5]", ":7: not valid TOML"},
		{"start = 10", "start = -1", ":9: parameters.n: -1 must be finite, and within [0, +Inf]"},
		{"start = 10, ", "", ":9: parameters.n.start: want a number, which is missing"},
		{"min = 0", "low = 0", ":9: parameters.n.low is an unknown key"},
		{"min = 0", "min = '0'", ":9: parameters.n.min must be a number"},
		{"{ start = 3, fixed = false }", "true", ":10: parameters.mean: want a decimal number, or a table"},
		{"{ start = 3, fixed = false }", "[3]", ":10: parameters.mean must be a table"},
		{"fixed = false", "constraint = { mean = 3, sigma = 0 }", ":10: parameters.mean: a constraint needs"},
		{"n * g", "g", ":9: parameters.n: it is free, but the model does not use it"},
		{"false }", "false }\n[templates]\nh = { edges = [1, 1], contents = [1] }", ":12: templates.h: edge 2"},
		{"false }", "false }\n" + strings.Repeat("[templates]\n", 9000), "more than 8192 keys"},
	} {
		text := strings.Replace(good, c[0], c[1], 1)
		for _, text := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			_, err := likelihood.Load(write(t, "model.toml", text))
			wantError(t, err, c[2])
		}
	}
}

func TestAModelAsEditorsSaveIt(t *testing.T) {
	want := must(likelihood.Load(write(t, "model.toml", good)))(t).Parameters()
	for _, text := range []string{
		strings.ReplaceAll(good, "\n", "\r"), strings.ReplaceAll(good, " = ", " =\u00a0"), good + "# 5 \xb5m\n",
		"\xff\xfe" + strings.Join(strings.Split(good, ""), "\x00") + "\x00",
	} {
		if got := must(likelihood.Load(write(t, "model.toml", text)))(t).Parameters(); !slices.Equal(got, want) {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestDataAreChecked(t *testing.T) {
	m := must(likelihood.Load(write(t, "model.toml", good)))(t)
	_, r := fit(t, m, must(m.ReadData(write(t, "data.csv", "note;W;x\na;2,5;2,9\nb;4;3,2\nc;1;9\n"), ""))(t))
	if r.Events != 2 || r.Outside != 1 || strings.Join(r.Names, " ") != "n mean" {
		t.Errorf("got %+v", r)
	}
	_, err := m.ReadData(write(t, "data.csv", "x,w\n1,1\nnan,1\n"), "")
	wantError(t, err, "data.csv")
	for part, d := range map[string]likelihood.Data{
		"no column x":                 {},
		"none of the data's 1 rows":   column(0),
		"row 2 of the data, x is NaN": column(2, math.NaN()),
		"one length":                  {Columns: column(2).Columns, Weights: []float64{1, 1}},
		"do not add up":               {Columns: column(2).Columns, Weights: []float64{-1}},
	} {
		_, err := m.Bind(nil, d)
		wantError(t, err, part)
	}
}

func FuzzExpression(f *testing.F) {
	f.Add("a * gaussian(x, 3, -a / exp(1)) - (a + 2) * convolve(polynomial(x), gaussian(x, 0, a))")
	f.Fuzz(func(t *testing.T, expression string) {
		m, err := likelihood.New(likelihood.Spec{
			Model:       likelihood.Expr(expression),
			Observables: []likelihood.Observable{{Name: "x", Min: 1, Max: 5}},
			Parameters:  []likelihood.Parameter{{Name: "a", Start: 1}},
		})
		if err == nil {
			_, _ = bind(t, m, nil, column(2, 3)).NLL(nil, []float64{0}) // only a panic fails
		}
	})
}

func TestImportsStayLight(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Skip("go list:", err)
	}
	for _, heavy := range []string{"gonum.org/v1/plot", "go-hep.org", "parquet-go", "grpc"} {
		if strings.Contains(string(packages), heavy) {
			t.Errorf("the package imports %s", heavy)
		}
	}
}
