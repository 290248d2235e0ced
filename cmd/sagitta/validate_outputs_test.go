package main

import (
	"strings"
	"testing"
)

func TestValidateWarnsOfWrongChargesAndOfNoParticles(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "simulate --detector barrel12 --sample muons --particles 20 -o events")
	writeFile(t, "reversed.toml", strings.Replace(succeeds(t, "detector show barrel12 --toml"), "bz = 2", "bz = -2", 1))
	succeeds(t, "reconstruct events --detector reversed.toml --backend cpu -o out")
	stdout, stderr := sagittaExits(t, exitDone, "validate events out --report report/page.html")
	checkHolds(t, stdout, "charge      100.00% (20/20) wrong")
	checkHolds(t, stderr, "warning: out: 100.00% (20/20) of the matched tracks have the wrong charge")
	checkHolds(t, readFolder(t, "report")["page.html"], "<th>Wrong charge", "have the wrong charge")
	_, stderr = sagittaExits(t, exitFailed, "validate events out --pt-min 500 --min-efficiency 0")
	checkHolds(t, stderr, "0 of 0 particles", "cannot be met")
}
