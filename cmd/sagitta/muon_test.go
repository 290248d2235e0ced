package main

import (
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/muon/muonio"
)

func TestMuonFromSimulationToSegments(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "muon simulate --events 5 -o in/hits.csv")
	s := decode[muonio.Summary](t, succeeds(t, "muon in/hits.csv --backend cpu --json -o out"))
	if len(s.Events) != 5 || s.Muons != 10 || s.Truth.Efficiency.Count < 29 || s.Truth.Fakes.Count != 0 {
		t.Errorf("got %+v and %+v", s, s.Truth)
	}
	if rows := strings.Count(readFolder(t, "out")["segments.csv"], "\n") - 1; rows != s.Segments {
		t.Errorf("got %d rows for %d segments", rows, s.Segments)
	}
	_, stderr := sagittaExits(t, exitFailed, "muon in/hits.csv --backend cpu --work-budget 1000 -o out")
	checkHolds(t, stderr, "in/hits.csv: 5 of 5 events failed", "work budget")
	sagittaExits(t, exitUsage, "muon in/hits.csv --min-layers 2 -o out")
	sagittaExits(t, exitUsage, "muon simulate --background 2 -o hits.csv")
}

// fourTubes is a muon at x = 5 mm, in a file of version 1.
const fourTubes = `station,layer,x,z,radius,sigma,format_version
1,0,0,0,5,0.1,1
1,1,15,26,10,0.1,1
1,2,0,52,5,0.1,1
1,3,15,78,10,0.1,1
`

func TestMuonReadsAMinimalFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "hits.csv", fourTubes)
	_, stderr := sagittaExits(t, exitDone, "muon hits.csv --backend cpu --min-layers 5 -o out")
	checkHolds(t, stderr, "--min-layers")
	succeeds(t, "muon hits.csv --backend cpu -o out")
	checkHolds(t, readFolder(t, "out")["segment-hits.csv"], "event_id,segment_id,hit_id,side\n0,1,0,1\n0,1,1,-1\n0,1,2,1\n0,1,3,-1\n")

	for _, c := range [][3]string{
		{"1,2,0,52,5,", "1,2,0,52,-5,", "radius is -5"},
		{"1,2,0,", "1,32,0,", "layer is 32"},
		{"52,5,0.1,1", "52,5,0,1", "sigma is 0"},
		{"52,5,0.1,1", "52,5,0.1,2", "format version is 2"},
	} {
		writeFile(t, "hits.csv", strings.Replace(fourTubes, c[0], c[1], 1))
		_, stderr := sagittaExits(t, exitFailed, "muon hits.csv --backend cpu -o out")
		checkHolds(t, stderr, "hits.csv", c[2])
	}
	writeFile(t, "hits.csv", "hit_id,station,layer,x,z,sigma\n7,0,0,0,0,1\n7,0,1,0,9,1\n")
	_, stderr = sagittaExits(t, exitFailed, "muon hits.csv --backend cpu -o out")
	checkHolds(t, stderr, "hit_id 7 of event 0 is also on line 2")
}
