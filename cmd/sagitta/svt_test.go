package main

import (
	"os"
	"strings"
	"testing"
)

func TestSVTTrainOnEventsThenReconstruct(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "simulate --detector barrel12 --sample muons --particles 1000 --events 2 -o lessons")
	succeeds(t, "simulate --detector barrel12 --sample muons --particles 20 --seed 1 -o events")
	checkHolds(t, succeeds(t, "svt train lessons --detector barrel12 --phi-strips 64 --z-strips 4 -o bank"), "patterns", "all but one", "q/pT")
	const reconstruct = "reconstruct events --backend cpu -o out --detector "
	checkHolds(t, succeeds(t, reconstruct+"barrel12 --finder svt --bank bank"), "20 tracks")
	checkHolds(t, readFolder(t, "out")["summary.json"], "bank_sha256")
	_, stderr := sagittaExits(t, exitUsage, reconstruct+"cms-barrel --finder svt --bank bank")
	checkHolds(t, stderr, "train one for it")
	for _, line := range []string{
		"svt", "svt moons", "svt fit", "svt train -o bank", "svt train --detector barrel12 --phi-strips 100 -o bank",
		"svt fit s --constants . --format xml", "svt fit s --constants . --wedge 12 --backend cpu", "svt fit s --constants . --backend abacus",
		reconstruct + "barrel12 --finder svt --bank bank --pt-min 5", reconstruct + "barrel12 --finder svt --bank bank --preset fast",
		reconstruct + "barrel12 --finder svt", reconstruct + "barrel12 --bank bank",
	} {
		sagittaExits(t, exitUsage, line)
	}
}

func TestSVTFit(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../svt/testdata")))
	t.Chdir(dir)
	const flags = " --constants . --backend cpu "
	checkHolds(t, succeeds(t, "svt fit stream.txt"+flags+"--json -o tracks.csv"), `"events": 2`, `"roads": 3`, `"combinations": 4`, `"tracks": 3`)
	succeeds(t, "svt fit stream.txt"+flags+"--format words -o words")
	files := readFolder(t, ".")
	checkHolds(t, files["tracks.csv"], "event,road,curvature,d0,phi,chi2,", "\n2,9,-0.00012,", ",0,2,30,-3,75,120,-1,240,315\n")
	if n := strings.Count(files["words"], "\n"); n != 3*7+2 {
		t.Errorf("%d words", n)
	}
	writeFile(t, "flipped", strings.Replace(files["stream.txt"], "00003c", "00003d", 1))
	stdout, stderr := sagittaExits(t, exitFailed, "svt fit flipped"+flags)
	checkHolds(t, stdout+stderr, "1 track\n", "flipped: event 1, word 10: bad parity")
}
