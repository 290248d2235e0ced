package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPETFromNothingToAReport(t *testing.T) {
	t.Chdir(t.TempDir())
	const beam = "sim/beam.hits --steps sim/steps.csv --corrections sim/corrections.csv"
	const run = "pet run sim/scan.hits --corrections sim/corrections.csv --patterns patterns.csv"
	succeeds(t, "pet simulate --stacks 2 --source beam --photons 8000 -o sim")
	succeeds(t, "pet simulate --stacks 2 --photons 1000 -o sim")
	checkHolds(t, succeeds(t, "pet calibrate "+beam+" -o patterns.csv"), "wrote patterns.csv from", "2 stacks")
	checkHolds(t, succeeds(t, "pet export "+beam+" --features 1 --min-photons 1900 --json -o sets"), `"beam_off": 0`)
	checkHolds(t, succeeds(t, run+" --truth sim/scan.truth --singles --flood-map a/flood.png --flood-stack 1 --threads 1 -o a"), "positioned by ml", "MB/s", "right line")
	checkHolds(t, succeeds(t, run+" --json --threads 3 -o b"), `"method": "ml"`, `"singles_per_second"`)
	if a, b := readFolder(t, "a"), readFolder(t, "b"); len(a) != 3 || len(b) != 1 || a["coincidences.bin"] != b["coincidences.bin"] {
		t.Errorf("got %d and %d files, or coincidences that differ", len(a), len(b))
	}
	_, message := sagittaExits(t, exitFailed, run+" --truth sim/beam.truth -o c")
	checkHolds(t, message, "not these hits' truth")
}

func TestPETFailuresWriteNothing(t *testing.T) {
	samples := os.DirFS("../../pet/testdata/v1")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, samples))
	t.Chdir(dir)
	writeFile(t, "cut.hits", readFolder(t, ".")["scan.hits"][:100])
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"cut.hits --singles", exitFailed, "sagitta: pet: cut.hits: byte 100: the file is truncated"},
		{"steps.csv", exitFailed, "steps.csv: is not a file of PET hits"},
		{"scan.hits --truth scan.hits", exitFailed, "holds hits, not singles"},
		{"scan.hits --models none --backend cpu", exitFailed, "none"},
		{"scan.hits --method anger", exitUsage, "trees, ml or cog"},
		{"scan.hits --window 0", exitUsage, "above 0"},
		{"scan.hits --flood-map out/a.svg", exitUsage, ".png"},
		{"scan.hits --flood-map out/a.png --flood-stack 2", exitUsage, "from 0 to 1"},
		{"", exitUsage, "HITS is missing"},
	} {
		_, message := sagittaExits(t, c.status, "pet run --corrections corrections.csv --patterns patterns.csv.gz -o out "+c.args)
		checkHolds(t, message, c.want)
		if left, _ := filepath.Glob("out/*"); left != nil {
			t.Errorf("%s left %v", c.args, left)
		}
	}
}
