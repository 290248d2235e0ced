package main

import (
	"os"
	"path/filepath"
	"testing"
)

func caloFolder(t *testing.T) {
	geometry, err := os.ReadFile("../../calo/testdata/geometry-v1.json")
	must(t, err)
	t.Chdir(t.TempDir())
	writeFile(t, "g.json", string(geometry))
}

func TestCaloWritesEveryCell(t *testing.T) {
	caloFolder(t)
	writeFile(t, "cells.csv", "event_id,cell_id,energy\n7,14,2\n3,11,0.01\n7,11,0.01\n7,13,-0.0625\n")
	checkHolds(t, succeeds(t, "calo cells.csv --geometry g.json --backend cpu --picture out/7.svg -o out"), "2 events: 1 cluster from 4 cells")
	files := readFolder(t, "out")
	if want := "event_id,cell_id,cluster_id,weight\n7,11,0,1\n7,13,1,1\n7,14,1,1\n3,11,0,1\n"; files["cells.csv"] != want {
		t.Errorf("cells.csv:\n%s", files["cells.csv"])
	}
	checkHolds(t, files["clusters.csv"], "event_id,cluster_id,energy,eta,phi,cells,eta_width,phi_width,depth\n7,1,1.9375,")
	checkHolds(t, files["7.svg"], "Event 7", "1.9 GeV")
	checkHolds(t, succeeds(t, "calo cells.csv --geometry g.json --backend cpu --noise 1 --no-split --json --picture none.svg -o quiet"), `"clusters": 0`)
	succeeds(t, "calo geometry g.json -o again.json")
	succeeds(t, "calo simulate --geometry cms-ecal-barrel --jets 1 -o simulated.csv")
	checkHolds(t, succeeds(t, "calo simulated.csv --geometry cms-ecal-barrel --backend cpu -o other"), "61200 cells")
}

func TestCaloFailuresWriteNothing(t *testing.T) {
	caloFolder(t)
	for _, c := range []struct {
		row, flags string
		status     int
		want       string
	}{
		{"2,15,1", "", exitFailed, "cells.csv:3: event 2: cell id 15 is unknown"},
		{"1,11,1", "", exitFailed, "cells.csv:3: event 1: cell id 11 is repeated"},
		{"1,12,nan", "", exitFailed, "cells.csv:3"},
		{"1,12,1", "--noise 0", exitUsage, "above 0"},
		{"1,12,1", "--seed-threshold 1", exitUsage, "seed >= grow"},
		{"1,12,1", "--geometry lhcb", exitUsage, "cms-ecal-barrel"},
		{"1,12,1", "--picture a.gif", exitUsage, ".png"},
		{"1,12,1", "--picture a.png --picture-event 9", exitFailed, "no event 9"},
		{"1,12,1", "-o .", exitFailed, "is an input"},
	} {
		writeFile(t, "cells.csv", "event_id,cell_id,energy\n1,11,1\n"+c.row+"\n")
		_, message := sagittaExits(t, c.status, "calo cells.csv --geometry g.json --backend cpu -o out "+c.flags)
		checkHolds(t, message, c.want)
		if names, _ := filepath.Glob("*"); len(names) != 2 {
			t.Errorf("%s %s left %v", c.row, c.flags, names)
		}
	}
}
