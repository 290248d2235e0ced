package main

import (
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/trees"
)

const (
	// scoredMuons cuts about one good track in six, so that every event loses some.
	scoredMuons = reconstructMuons + "in" + withModel + "--min-score " + tightCut + " "
	withModel   = " --model m.json --rounds best "
	tightCut    = "0.99999"
)

// scoreSample enters a folder with events and a model, whose text it returns.
func scoreSample(t *testing.T) string {
	model := readFolder(t, "../../scoring/testdata")["fakes.json"]
	t.Chdir(t.TempDir())
	writeFile(t, "m.json", model)
	succeeds(t, simulateMuons+"--particles 60 --eta-max 0.6 -o in")
	return model
}

// numbersIn reads CSV files by column, with NaN for a cell that is no number.
func numbersIn(t *testing.T, texts ...string) map[string][]float64 {
	t.Helper()
	columns := map[string][]float64{}
	for _, text := range texts {
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		must(t, err)
		for _, row := range rows[1:] {
			for i, name := range rows[0] {
				v, err := strconv.ParseFloat(row[i], 64)
				if err != nil {
					v = math.NaN()
				}
				columns[name] = append(columns[name], v)
			}
		}
	}
	return columns
}

func resultColumns(t *testing.T, dir, stem string) map[string][]float64 {
	t.Helper()
	files := readFolder(t, dir)
	name := func(id int) string { return fmt.Sprintf("event%09d-%s.csv", id, stem) }
	return numbersIn(t, files[name(0)], files[name(1)], files[name(2)])
}

func TestScoresAreThoseOfTheExportedFeatures(t *testing.T) {
	scoreSample(t)
	succeeds(t, reconstructMuons+"in -o plain")
	succeeds(t, reconstructMuons+"in"+withModel+"-o scored")
	succeeds(t, reconstructMuons+"in --format parquet -o parquet")
	succeeds(t, "validate in plain --features tables/plain.csv")
	succeeds(t, "validate in parquet --features tables/parquet.csv")
	tables := readFolder(t, "tables")
	if tables["plain.csv"] != tables["parquet.csv"] {
		t.Error("the table depends on the format of the results")
	}
	table, tracks := numbersIn(t, tables["plain.csv"]), resultColumns(t, "scored", "tracks")
	if len(tracks["score"]) < 150 || !slices.Equal(table["event_id"], tracks["event_id"]) || !slices.Equal(table["track_id"], tracks["track_id"]) {
		t.Fatalf("the table's %d rows are not the %d tracks", len(table["track_id"]), len(tracks["score"]))
	}
	model, err := trees.Load("m.json")
	must(t, err)
	model, err = model.Slice(0, 18)
	must(t, err)
	for i, score := range tracks["score"] {
		var row []float64
		for _, name := range model.FeatureNames() {
			if row = append(row, table[name][i]); float64(float32(table[name][i])) != table[name][i] {
				t.Fatalf("%s is %v, which is no float32", name, table[name][i])
			}
		}
		var raw, pred [1]float64
		if must(t, model.PredictRow64(row, raw[:], pred[:])); pred[0] != score {
			t.Fatalf("row %d predicts %v, but its track has the score %v", i, pred[0], score)
		}
	}
	plain := readFolder(t, "plain")
	for name, text := range plain {
		if strings.Contains(text, "score") || strings.Contains(text, "model") {
			t.Errorf("%s tells of scoring, which was not asked for", name)
		}
	}
}

func TestLabelsAreTheVerdicts(t *testing.T) {
	t.Chdir(t.TempDir())
	hits, truth, assignments := "x,y,z\n", "hit_id,particle_id\n", "hit_id,track_id\n"
	for i := range 12 {
		hits += fmt.Sprintf("%d,0,0\n", 30*i)
		truth += fmt.Sprintf("%d,%c\n", i, "111111100022"[i])
		assignments += fmt.Sprintf("%d,%c\n", i, "111222233344"[i])
	}
	writeFile(t, "event7-hits.csv", hits)
	writeFile(t, "event7-truth.csv", truth)
	writeFile(t, "assignments.csv", assignments)
	const line = "validate event7 assignments.csv --features t/f.csv"
	_, stderr := sagittaExits(t, exitFailed, line)
	checkHolds(t, stderr, "no track in assignments.csv has a fit")

	writeFile(t, "tracks.csv", "track_id,q,pt,eta,phi,d0,z0\n1,1,2,0,0,0,0\n2,1,2,0,0,0,0\n3,1,2,0,0,0,0\n4,1,2,0,0,0,0\n")
	sagittaExits(t, exitDone, line)
	written := readFolder(t, "t")
	checkHolds(t, written["f.csv"], "\n7,1,1,2,0,0,0,0,,,,,,,,3,0,,,,3,0,0,60,0,60,30,30,0,0,1\n")
	table := numbersIn(t, written["f.csv"])
	if got := fmt.Sprint(table["matched"], table["fake"], table["clone"]); got != "[0 1 0 0] [0 0 1 0] [1 0 0 0]" {
		t.Errorf("matched, fake and clone are %s", got)
	}

	writeFile(t, "event8-hits.csv", hits)
	writeFile(t, "event8-truth.csv", truth+"broken\n")
	_, stderr = sagittaExits(t, exitFailed, "validate . assignments.csv --features t/f.csv")
	if !strings.HasPrefix(stderr, "sagitta: eventio: event8-truth.csv:14") || !maps.Equal(readFolder(t, "t"), written) {
		t.Errorf("a bad second event changed the table, or was not named: %s", stderr)
	}
	sagittaExits(t, exitUsage, "validate event7 assignments.csv assignments.csv --features t/f.csv")
	sagittaExits(t, exitUsage, "validate event7 assignments.csv --features t/f.parquet")
}

func TestMinScoreCutsTracksAndFreesTheirHits(t *testing.T) {
	model := scoreSample(t)
	succeeds(t, reconstructMuons+"in"+withModel+"-o all")
	summary := decode[struct {
		Settings map[string]any
		Events   []struct {
			Tracks int
			Cut    int `json:"cut_tracks"`
		}
	}](t, succeeds(t, scoredMuons+"-o cut --json"))
	s := summary.Settings
	if got, want := fmt.Sprint(s["model"], " ", s["model_sha256"], s["rounds"], s["min_score"]),
		fmt.Sprintf("m.json %x[0 18] %s", sha256.Sum256([]byte(model)), tightCut); got != want {
		t.Errorf("the settings are %s, want %s", got, want)
	}

	least, _ := strconv.ParseFloat(tightCut, 64)
	all := resultColumns(t, "all", "tracks")
	var scores []float64
	var kept, cut [3]int
	newID := map[[2]float64]float64{}
	for i, score := range all["score"] {
		if id := all["event_id"][i]; score < least {
			cut[int(id)]++
		} else {
			kept[int(id)]++
			scores, newID[[2]float64{id, all["track_id"][i]}] = append(scores, score), float64(kept[int(id)])
		}
	}
	for id, e := range summary.Events {
		if e.Cut == 0 || e.Cut != cut[id] || e.Tracks != kept[id] {
			t.Errorf("event %d: got %+v, want %d tracks and %d cut", id, e, kept[id], cut[id])
		}
	}
	if !slices.Equal(resultColumns(t, "cut", "tracks")["score"], scores) {
		t.Error("the tracks are not those that pass the cut")
	}
	before := resultColumns(t, "all", "assignments")
	for i, got := range resultColumns(t, "cut", "assignments")["track_id"] {
		if want := newID[[2]float64{before["event_id"][i], before["track_id"][i]}]; got != want {
			t.Fatalf("hit %g is on track %g, want %g", before["hit_id"][i], got, want)
		}
	}
	_, stderr := sagittaExits(t, exitDone, scoredMuons+"--min-score 50 -o none")
	checkHolds(t, stderr, fmt.Sprintf("warning: --min-score cut %d of %[1]d tracks", len(all["score"])))
	succeeds(t, "validate in none")
}

func TestTheModelIsASetting(t *testing.T) {
	model := scoreSample(t)
	writeFile(t, "renamed.json", model)
	writeFile(t, "other.json", strings.Replace(model, "5E-1]", "4E-1]", 1))
	succeeds(t, scoredMuons+"-o out --threads 1")
	for line, want := range map[string]string{
		scoredMuons + "--model other.json": "model_sha256 was",
		scoredMuons + "--min-score 0":      "min_score was " + tightCut + " and is now 0",
		scoredMuons + "--rounds 5":         "rounds was [0,18] and is now [0,5]",
		reconstructMuons + "in":            "and is now unset",
	} {
		_, stderr := sagittaExits(t, exitFailed, line+" -o out --resume")
		checkHolds(t, stderr, want)
	}
	checkHolds(t, succeeds(t, scoredMuons+"--model renamed.json -o out --resume"), "3 events kept", "rounds 0:18 of renamed.json, and cut")

	succeeds(t, scoredMuons+"--shard 0/2 --threads 2 -o shards")
	succeeds(t, scoredMuons+"--shard 1/2 -o shards")
	if !maps.Equal(eventFiles(t, "shards"), eventFiles(t, "out")) {
		t.Error("the shards' files differ from a whole run's")
	}
	supersedes(t, scoredMuons+"--shard 1/2 --model other.json -o shards")
	_, stderr := sagittaExits(t, exitFailed, "validate in shards")
	checkHolds(t, stderr, "shard 0/2 is missing, or has other settings")

	succeeds(t, "submit in --detector cms-barrel --shards 2 --scheduler slurm --dry-run -o farm --min-score 0.5"+withModel)
	checkHolds(t, readFolder(t, "farm/jobs")["job.sh"], "'--min-score=0.5' '--model=m.json' '--rounds=best'")
}

func TestScoresDoNotDependOnTheBackend(t *testing.T) {
	devicetest.OpenCL(t)
	scoreSample(t)
	succeeds(t, scoredMuons+"-o cpu")
	succeeds(t, scoredMuons+"--backend opencl --threads 2 -o device")
	if !maps.Equal(eventFiles(t, "device"), eventFiles(t, "cpu")) {
		t.Error("the files differ")
	}
}

func TestBadModelsStopARunBeforeItStarts(t *testing.T) {
	model := scoreSample(t)
	writeFile(t, "unknown.json", strings.Replace(model, "crossings", "layers", 1))
	writeFile(t, "short.json", model[:2000])
	for _, c := range []struct {
		status      int
		flags, want string
	}{
		{exitUsage, "--min-score 0.5", "--min-score needs --model"},
		{exitUsage, "--rounds all", "--rounds needs --model"},
		{exitUsage, "--model=", "--model is empty"},
		{exitUsage, withModel + "--min-score nan", "finite"},
		{exitUsage, "--model m.json", "--rounds"},
		{exitUsage, "--model m.json --rounds 0:21", "0:20"},
		{exitFailed, "--model unknown.json --rounds all", `unknown.json: scoring: the model's feature "layers"`},
		{exitFailed, "--model short.json", "short.json"},
		{exitFailed, "--model absent.json", "absent.json"},
		{exitFailed, "--model in", "in: is a folder"},
	} {
		for _, command := range []string{"reconstruct", "submit --shards 2 --scheduler slurm --dry-run"} {
			_, stderr := sagittaExits(t, c.status, command+" in --detector cms-barrel -o out "+c.flags)
			checkHolds(t, stderr, c.want)
		}
	}
	if _, err := os.Stat("out"); err == nil {
		t.Error("something was written")
	}
}
