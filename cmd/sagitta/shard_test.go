package main

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
)

// eventFiles returns the results in the folders, of which no two may have the same.
func eventFiles(t *testing.T, dirs ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		must(t, err)
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), "event") {
				continue
			}
			if files[e.Name()] != "" {
				t.Errorf("%s is written twice", e.Name())
			}
			text, err := os.ReadFile(dir + "/" + e.Name())
			must(t, err)
			files[e.Name()] = string(text)
		}
	}
	return files
}

// shardSample makes four events, which three shards share unevenly, and their whole run.
func shardSample(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "simulate --detector cms-barrel --sample muons --events 4 --particles 10 -o in")
	succeeds(t, reconstructMuons+"in -o whole")
}

func TestShardsAddUpToTheWholeRun(t *testing.T) {
	shardSample(t)
	for i := range 3 {
		succeeds(t, fmt.Sprintf("%s in --shard %d/3 -o one", reconstructMuons, i))
	}
	succeeds(t, reconstructMuons+"in --shard 0/3 -o a")
	succeeds(t, reconstructMuons+"in/event000000003 in/event000000002 in/event000000001 in/event000000000 --shard 1/3 -o b")
	succeeds(t, reconstructMuons+"in --shard 2/3 -o c")
	want, report := eventFiles(t, "whole"), succeeds(t, "validate in whole --json")
	for _, dirs := range []string{"one", "c a b"} {
		if !maps.Equal(eventFiles(t, strings.Fields(dirs)...), want) {
			t.Errorf("%s: the files differ from a whole run's", dirs)
		}
		if got := succeeds(t, "validate in --json "+dirs); got != report {
			t.Errorf("%s: the report differs from a whole run's:\n%s", dirs, got)
		}
	}
	if runs := decode[[]any](t, succeeds(t, "validate in a whole b one c --json --report page.html")); len(runs) != 3 {
		t.Errorf("%d reports, want those of the three runs", len(runs))
	}
	checkHolds(t, readFolder(t, "one")["summary-1-of-3.json"], `"index": 1`, `"count": 3`, `"complete": true`)
	checkHolds(t, succeeds(t, reconstructMuons+"in --shard 0/3 -o one --resume"), "2 events kept")
	succeeds(t, "validate in/event000000001 b")
	succeeds(t, reconstructMuons+"in --shard 4/5 -o empty")
}

func TestShardsThatAreNoWholeRun(t *testing.T) {
	shardSample(t)
	refused := func(dirs, want string) {
		t.Helper()
		_, stderr := sagittaExits(t, exitFailed, "validate in "+dirs)
		checkHolds(t, stderr, want)
	}
	supersedes(t, reconstructMuons+"in --shard 0/2 -o whole")
	refused("whole", "shard 1/2 is missing")
	succeeds(t, reconstructMuons+"in --shard 1/2 --pt-min 2 -o other")
	refused("whole other", "other settings")
	supersedes(t, reconstructMuons+"in/event000000001 in/event000000002 --shard 1/2 -o other")
	refused("whole other", "event 2 is in two shards")
	writeFile(t, "other/summary-1-of-2.json", "{")
	refused("whole other", "is not a run's summary")
	supersedes(t, reconstructMuons+"in --shard 1/2 --pt-min 2 -o whole")
	refused("whole", "shard 0/2 is missing")
	writeFile(t, "whole/summary-0-of-2.json", readFolder(t, "whole/superseded-2")["summary-0-of-2.json"])
	refused("whole", "pt_min was 0.15 and is now 2")
	succeeds(t, reconstructMuons+"in -o whole")
	succeeds(t, "validate in whole")

	for _, shard := range []string{"3/3", "-1/3", "0/0", "1", "1/", "a/b", "0/3/4"} {
		sagittaExits(t, exitUsage, reconstructMuons+"in -o out --shard="+shard)
	}
}
