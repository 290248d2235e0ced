package main

import (
	"os"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/likelihood"
)

const peakModel = `model = "s * gaussian(mass, mean, 0.1) + b * polynomial(mass)"
[observables]
mass = [2, 4]
[parameters]
s = { start = 100, min = 0 }
b = { start = 100, min = 0 }
mean = { start = 3 }
`

func fitFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "model.toml", peakModel)
	model, err := likelihood.Load("model.toml")
	must(t, err)
	data, err := model.Toy(likelihood.ToyConfig{Events: 200})
	must(t, err)
	mass := table.Floats("mass", append(data.Columns["mass"], 9))
	events := table.Part{Table: "events", Rows: func() int { return 201 }, Columns: []table.Output{mass}}
	for _, format := range []string{"csv", "root", "parquet"} {
		w, err := table.Create(format, "data."+format, events)
		must(t, err)
		must(t, w.Append())
		must(t, w.Commit(false))
	}
}

func TestFitReadsEveryFormat(t *testing.T) {
	fitFolder(t)
	const flags = " --backend cpu --minos --json --scan s --contour s,b --toys 3"
	want := succeeds(t, "fit model.toml data.csv"+flags)
	got := decode[likelihood.Result](t, want)
	if !got.Valid || got.Events != 200 || got.Outside != 1 || len(got.Parameters["s"].Minos) != 2 ||
		len(got.Scan) != 21 || len(got.Contour) != 24 || len(got.Study.Pulls) != 3 {
		t.Errorf("got %s", want)
	}
	for _, path := range []string{"data.root", "data.parquet"} {
		if got := succeeds(t, "fit model.toml "+path+flags); got != want {
			t.Errorf("%s gave %s", path, got)
		}
	}
	checkHolds(t, succeeds(t, "fit model.toml data.csv --backend cpu --plot plots/fit.svg"), "fitted 200 events, and left out 1", "valid: NLL")
	image, err := os.ReadFile("plots/fit.svg")
	must(t, err)
	checkHolds(t, string(image), "b * polynomial(mass)", "pull")
}

func TestFitSaysWhatWentWrong(t *testing.T) {
	fitFolder(t)
	writeFile(t, "twins.toml", strings.Replace(peakModel, "polynomial(mass)", "gaussian(mass, mean, 0.1)", 1))
	stdout, stderr := sagittaExits(t, exitFailed, "fit twins.toml data.csv --backend cpu --json --minos")
	checkHolds(t, stdout+stderr, `"valid": false`, "not positive definite", "the fit is not valid")

	writeFile(t, "limit.toml", strings.Replace(peakModel, "100, min = 0", "10, max = 50", 1))
	stdout, stderr = sagittaExits(t, exitDone, "fit limit.toml data.csv --backend cpu --json")
	checkHolds(t, stdout+stderr, `"at_limit": true`, "s is at a limit")

	for _, flags := range []string{"--plot fit.gif", "--scan width", "--contour s", "--toys 1", "more.csv"} {
		sagittaExits(t, exitUsage, "fit model.toml data.csv --backend cpu "+flags)
	}
}
