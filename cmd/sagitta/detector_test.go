package main

import "testing"

func TestInferThenShowAndReconstruct(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, simulateMuons+"-o events")
	checkHolds(t, succeeds(t, "detector infer events --field 3.8 -o made/mine.toml"), `"mine", 13 layers`, "60 true tracks")
	checkHolds(t, succeeds(t, "detector show made/mine.toml --plot made/mine.svg"), "3.8 T, uniform", "r 1080")
	files := readFolder(t, "made")
	checkHolds(t, files["mine.toml"], "# Inferred by Sagitta", "# the resolution along the azimuth")
	checkHolds(t, files["mine.svg"], "<svg", "cylinder")
	sagittaExits(t, exitDone, "reconstruct events --detector made/mine.toml --backend cpu -o out")
	succeeds(t, "validate events out --min-efficiency 100% --max-fake-rate 0")
	checkHolds(t, succeeds(t, "detector show odd --toml"), `name = "odd"`, "[field.map]")
}

func TestDetectorFaults(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "hits.csv", "x,y,z\n1,2,3\n")
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{exitUsage, "detector", "show or infer"},
		{exitUsage, "detector guess", "guess"},
		{exitUsage, "detector show", "D is missing"},
		{exitUsage, "detector show odd --plot odd.txt", ".svg"},
		{exitFailed, "detector show none.toml", "does not exist"},
		{exitUsage, "detector infer . -o d.toml", "--field"},
		{exitUsage, "detector infer . --field 2", "--output"},
		{exitUsage, "detector infer . --field 2 -o hits.csv", ".toml"},
		{exitUsage, "detector infer . --field 20000 -o d.toml", "20000 T"},
		{exitFailed, "detector infer . --field 2 -o d.toml", "give more events"},
	} {
		_, stderr := sagittaExits(t, c.status, c.line)
		checkHolds(t, stderr, c.want)
	}
}
