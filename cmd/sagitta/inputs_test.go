package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryFormatValidatesAlikeAndResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, simulateMuons+"-o events")
	var want reportJSON
	for _, format := range []string{"csv", "root", "parquet"} {
		line := reconstructMuons + "events --format " + format + " -o " + format
		succeeds(t, line)
		checkHolds(t, succeeds(t, line+" --resume"), "resumed: 3 events kept")
		if files := readFolder(t, format); len(files) != 7 || files["event000000002-tracks."+format] == "" {
			t.Errorf("%s: %d files", format, len(files))
		}
		got := decode[reportJSON](t, succeeds(t, "validate --json events "+format))
		if format == "csv" {
			want = got
		}
		if got.Score != want.Score || got.Pulls["d0"] != want.Pulls["d0"] || got.Efficiency < 0.9 {
			t.Errorf("%s: got %+v, want %+v", format, got, want)
		}
	}
}

func TestLayoutFlags(t *testing.T) {
	t.Chdir(filepath.Join("..", "..", "eventio", "testdata", "root"))
	line := "reconstruct own.root --detector trackml --backend cpu -o " + t.TempDir()
	checkHolds(t, succeeds(t, line+" --tree run/events --columns x=hit_x,y=hit_y --columns z=hit_z --unit cm"), "2 events: 4 tracks")
	for flags, want := range map[string]string{
		"--format xls":      "want csv, root or parquet",
		"--unit inch":       "want um, mm, cm or m",
		"--columns x":       "want pairs such as x=pos_x",
		"--columns r=a":     `"r" is none of the columns`,
		"--columns x=a,x=b": "x is mapped twice",
	} {
		_, stderr := sagittaExits(t, exitUsage, line+" "+flags)
		checkHolds(t, stderr, want)
	}
}

func TestEveryCommandHasOneRuleForEvents(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, table := range map[string]string{
		"reconstruct --detector trackml --backend cpu -o tracks": "NAME,x,y,z\n4,32,0,0\n4,72,0,0\n2,32,0,0",
		"seed --detector trackml --backend cpu -o seeds":         "NAME,x,y,z\n4,32,0,0\n4,72,0,0\n2,32,0,0",
		"muon --backend cpu -o segments":                         "NAME,station,layer,x,z,sigma\n4,1,0,0,0,1\n4,1,1,0,9,1\n2,1,0,0,0,1",
		"calo --geometry cms-ecal-barrel --backend cpu -o cells": "NAME,cell_id,energy\n4,838861398,1\n4,838861416,1\n2,838861398,1",
	} {
		line += " in.csv"
		for name, flags := range map[string]string{"event": "", "evtNum": "", "entry": "", "trigger": " --columns event_id=trigger"} {
			writeFile(t, "in.csv", strings.Replace(table, "NAME", name, 1))
			stdout, stderr := sagittaExits(t, exitDone, line+flags)
			checkHolds(t, stdout, " 2 events")
			if n := strings.Count(stderr, "sagitta: warning: in.csv:4: the last line has no line end"); n != 1 {
				t.Errorf("%s: %d warnings in %s", line, n, stderr)
			}
			if flags != "" {
				_, stderr = sagittaExits(t, exitFailed, line)
				checkHolds(t, stderr, "column trigger looks like an event's number", "--columns event_id=trigger")
			}
		}
		sagittaExits(t, exitUsage, line+" --columns nothing=x")
		_, stderr := sagittaExits(t, exitFailed, line+" --tree hits")
		checkHolds(t, stderr, "only a ROOT file has trees")
	}
}

func TestMuonNamesUnusedColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "muon hits.csv --backend cpu -o out"
	writeFile(t, "hits.csv", strings.Replace(fourTubes, "radius", "drift_radius", 1))
	_, stderr := sagittaExits(t, exitFailed, line)
	checkHolds(t, stderr, "--columns radius=drift_radius")
	checkHolds(t, succeeds(t, line+" --columns radius=drift_radius"), "1 segment")
	writeFile(t, "hits.csv", strings.Replace(fourTubes, "radius", "r", 1))
	_, stderr = sagittaExits(t, exitDone, line)
	checkHolds(t, stderr, "no column radius, so every hit is a point", "unused r,")
	succeeds(t, line+" --columns radius=,sector=")
}
