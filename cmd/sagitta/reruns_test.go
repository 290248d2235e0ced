package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

type runJSON struct {
	Complete bool
	Files    []string
	Events   []struct {
		EventID uint64 `json:"event_id"`
		Input   string
		Files   []string
	}
	Failed []struct{ Input, Error string }
}

func TestOnlyOneRunIsJudged(t *testing.T) {
	shardSample(t)
	first := readFolder(t, "whole")
	_, stderr := sagittaExits(t, exitDone, reconstructMuons+"in/event000000001 --pt-min 5 -o whole")
	checkHolds(t, stderr, "whole/superseded-1")
	checkFiles(t, "whole", "event000000001-assignments.csv event000000001-tracks.csv summary.json")
	maps.DeleteFunc(first, func(name, _ string) bool { return strings.HasPrefix(name, "event000000001") })
	if !maps.Equal(readFolder(t, "whole/superseded-1"), first) {
		t.Error("the results that were not made again are lost")
	}
	// Files alone make no event part of a run.
	for name, text := range first {
		if name != "summary.json" {
			writeFile(t, "whole/"+name, text)
		}
	}
	refused(t, exitFailed, "validate in whole", "event 0 has no result from the run that wrote whole")
	succeeds(t, "validate in/event000000001 whole")
}

func TestRunsWithTheSameSettingsAddUp(t *testing.T) {
	shardSample(t)
	for i := range 4 {
		run := decode[runJSON](t, succeeds(t, fmt.Sprintf("%s in/event%09d -o out --json", reconstructMuons, i)))
		if len(run.Events) != 1 || run.Events[0].EventID != uint64(i) {
			t.Errorf("got %+v", run)
		}
	}
	if succeeds(t, "validate in out --json") != succeeds(t, "validate in whole --json") {
		t.Error("the report differs from a whole run's")
	}
	// Another data set with the same numbers is another run.
	succeeds(t, simulateMuons+"--seed 9 -o other")
	sagittaExits(t, exitDone, reconstructMuons+"other -o out")
	if !maps.Equal(eventFiles(t, "out/superseded-1"), eventFiles(t, "whole")) || len(eventFiles(t, "out")) != 6 {
		t.Error("results were lost or mixed")
	}
}

func TestAnEditedResultIsKept(t *testing.T) {
	shardSample(t)
	const name = "event000000001-tracks.csv"
	first := readFolder(t, "whole")[name]
	edited := strings.Join(strings.SplitAfter(first, "\n")[:3], "")
	writeFile(t, "whole/"+name, edited)
	supersedes(t, reconstructMuons+"in -o whole")
	if readFolder(t, "whole")[name] != first || readFolder(t, "whole/superseded-1")[name] != edited {
		t.Error("the edit is lost, or passes for the result")
	}
}

func TestTheSummarySaysWhichFormatIsTheRuns(t *testing.T) {
	shardSample(t)
	succeeds(t, reconstructMuons+"in --format parquet --pt-min 8 -o out")
	sagittaExits(t, exitDone, reconstructMuons+"in -o out")
	for name, text := range eventFiles(t, "out/superseded-1") {
		writeFile(t, "out/"+name, text) // and so they are the newest
	}
	if succeeds(t, "validate in out --json") != succeeds(t, "validate in whole --json") {
		t.Error("the Parquet files were judged")
	}
}

func TestResumeLosesNoUnnumberedEvent(t *testing.T) {
	shardSample(t)
	for i, name := range []string{"a", "b"} {
		for _, table := range []string{"hits", "truth", "particles"} {
			must(t, os.Rename(fmt.Sprintf("in/event%09d-%s.csv", i, table), name+"-"+table+".csv"))
		}
		succeeds(t, reconstructMuons+name+"-hits.csv -o out --resume")
	}
	if got, want := eventFiles(t, "out"), eventFiles(t, "whole"); len(got) != 4 || got["event000000001-tracks.csv"] != want["event000000001-tracks.csv"] {
		t.Errorf("got %v", got)
	}
	run := decode[runJSON](t, succeeds(t, reconstructMuons+"b-hits.csv -o out --resume --json"))
	if len(run.Events) != 2 || filepath.Base(run.Events[0].Input) != "a-hits.csv" || filepath.Base(run.Events[1].Input) != "b-hits.csv" ||
		run.Events[1].Files[0] != "event000000001-tracks.csv" {
		t.Errorf("got %+v", run)
	}
	succeeds(t, "validate b-hits.csv out --min-efficiency 90%")

	// Without --resume, an event has the number that it has anywhere else.
	succeeds(t, reconstructMuons+"a-hits.csv -o plain")
	a := eventFiles(t, "plain")
	sagittaExits(t, exitDone, reconstructMuons+"b-hits.csv -o plain")
	if !maps.Equal(eventFiles(t, "plain/superseded-1"), a) {
		t.Error("the first event is lost")
	}
}

func TestAShardDoesNotResumeOtherSettings(t *testing.T) {
	shardSample(t)
	refused(t, exitFailed, reconstructMuons+"in --resume --pt-min 5 --shard 0/2 -o whole", "pt_min was 0.15 and is now 5")
	succeeds(t, reconstructMuons+"in --shard 0/2 -o parts")
	refused(t, exitFailed, reconstructMuons+"in --resume --pt-min 5 --shard 1/2 -o parts", "cannot resume")
	refused(t, exitFailed, reconstructMuons+"in --resume --pt-min 5 -o parts", "cannot resume")
}

func TestAnEventInAnotherUnitFailsAmongGoodOnes(t *testing.T) {
	shardSample(t)
	const path = "in/event000000002-hits.csv"
	cm := "x,y,z\n"
	for _, line := range strings.Fields(readFolder(t, "in")[filepath.Base(path)])[1:] {
		var mm [3]float64
		for i := range mm {
			mm[i], _ = strconv.ParseFloat(strings.Split(line, ",")[i+1], 64)
		}
		cm += fmt.Sprintf("%g,%g,%g\n", mm[0]/10, mm[1]/10, mm[2]/10)
	}
	writeFile(t, path, cm)
	for _, line := range []string{reconstructMuons + "-o out", reconstructMuons + "-o out --resume", "seed --detector cms-barrel --backend cpu -o seeds"} {
		stdout, stderr := sagittaExits(t, exitFailed, line+" in --json")
		checkHolds(t, stderr, path, "positions are in mm", "1 of 4 events failed")
		if run := decode[runJSON](t, stdout); run.Complete || len(run.Failed) != 1 || !strings.HasSuffix(run.Failed[0].Input, path) {
			t.Errorf("%s: got %+v", line, run)
		}
	}
	refused(t, exitFailed, "validate in out", "event 2 failed")
}

func TestOneFileTakesAllEvents(t *testing.T) {
	shardSample(t)
	writeFile(t, "in/event000000007-hits.csv", "x,y,z\n")
	writeFile(t, "in/event000000007-truth.csv", "hit_id,particle_id\n")
	writeFile(t, "in/event000000007-particles.csv", "particle_id,vx,vy,vz,px,py,pz,q\n")
	succeeds(t, reconstructMuons+"in -o whole")
	const seed = "seed in --detector cms-barrel --backend cpu -o "
	succeeds(t, seed+"seeds")
	for _, format := range []string{"csv", "root", "parquet"} {
		if run := decode[runJSON](t, succeeds(t, reconstructMuons+"in --json -o one/all."+format)); !run.Complete || run.Files[0] != "all."+format {
			t.Errorf("got %+v", run)
		}
		succeeds(t, reconstructMuons+"in --shard 0/2 -o a."+format)
		succeeds(t, reconstructMuons+"in --shard 1/2 -o b."+format)
		succeeds(t, seed+"seeds."+format)
		for results, folder := range map[string]string{"one/all." + format: "whole", "a." + format + " b." + format: "whole", "seeds." + format: "seeds"} {
			if succeeds(t, "validate in --json "+results) != succeeds(t, "validate in --json "+folder) {
				t.Errorf("%s: the report differs from the folder's", results)
			}
		}
	}
	checkFiles(t, "one", "all-assignments.csv all-assignments.parquet all.csv all.csv.summary.json all.parquet "+
		"all.parquet.summary.json all.root all.root.summary.json")
	for table, name := range map[string]string{"tracks": "all.csv", "assignments": "all-assignments.csv"} {
		want := readFolder(t, "whole")["event000000007-"+table+".csv"]
		for i := range 4 {
			_, rows, _ := strings.Cut(readFolder(t, "whole")[fmt.Sprintf("event%09d-%s.csv", i, table)], "\n")
			want += rows
		}
		if readFolder(t, "one")[name] != want {
			t.Errorf("%s does not have the rows of the events' own files", name)
		}
	}
	refused(t, exitUsage, reconstructMuons+"in -o x.root --format csv", "--format is csv")
	refused(t, exitUsage, reconstructMuons+"in -o x.root --resume", "--resume needs a folder")
	refused(t, exitUsage, reconstructMuons+"in -o x.csv.gz", "not gzipped")
	refused(t, exitFailed, reconstructMuons+"in --shard 1/2 -o a.root", "holds shard 0/2")

	// A run that fails leaves the earlier file, which no longer passes for its result.
	before := readFolder(t, "one")["all.root"]
	sagittaExits(t, exitFailed, reconstructMuons+"in/event000000001 -o one/all.root --work-budget 1")
	if readFolder(t, "one")["all.root"] != before {
		t.Error("the earlier file is lost")
	}
	refused(t, exitFailed, "validate in one/all.root", "no result")
}
