package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sagittaExits runs a command line, and checks its exit status.
func sagittaExits(t *testing.T, status int, line string) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	if got := run(t.Context(), strings.Fields(line), &out, &messages); got != status {
		t.Fatalf("sagitta %s: exit status %d, want %d\n%s", line, got, status, &messages)
	}
	return out.String(), messages.String()
}

// succeeds runs a command line that must have nothing to complain of.
func succeeds(t *testing.T, line string) string {
	t.Helper()
	stdout, stderr := sagittaExits(t, exitDone, line)
	if stderr != "" {
		t.Errorf("sagitta %s: %s", line, stderr)
	}
	return stdout
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func checkHolds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

// readFolder maps the names of a folder's files, but for the hidden ones, to their text.
func readFolder(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, e := range entries {
		if e.IsDir() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, e.Name()))
		must(t, err)
		files[e.Name()] = string(text)
	}
	return files
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

const (
	simulateMuons    = "simulate --detector cms-barrel --sample muons --events 3 --particles 20 "
	reconstructMuons = "reconstruct --detector cms-barrel --backend cpu "
)

// These spell the keys that scripts rely on, apart from the types that write them.
type (
	summaryJSON struct {
		Version, Backend string
		Settings         map[string]any
		Events           []struct {
			EventID   uint64  `json:"event_id"`
			Hits      int     `json:"hits"`
			Unplaced  int     `json:"unplaced_hits"`
			ComputeMS float64 `json:"compute_ms"`
		}
	}
	reportJSON struct {
		Score, Efficiency   float64
		FakeRate            float64 `json:"fake_rate"`
		Particles           int
		Matching, Selection string
		Pulls               map[string]struct{ Tracks int }
	}
)

func TestSimulateReconstructValidate(t *testing.T) {
	t.Chdir(t.TempDir())
	checkHolds(t, succeeds(t, simulateMuons+"-o events"), "simulated 3 events: 60 particles")
	printed := succeeds(t, reconstructMuons+"events -o out --threads 1 --pt-min 0.5 --work-budget 1e8 --json")

	files := readFolder(t, "out")
	if len(files) != 7 || files["summary.json"] != printed {
		t.Errorf("%d files, and the summary\n%s\nwhere this was printed:\n%s", len(files), files["summary.json"], printed)
	}
	summary := decode[summaryJSON](t, printed)
	delete(summary.Settings, "detector_digest")
	settings := map[string]any{
		"detector": "cms-barrel", "threads": 1., "finder": "ca", "preset": "default", "format": "csv",
		"pt_min": 0.5, "nominal_pt": 0., "work_budget": 1e8,
	}
	if summary.Version == "" || summary.Backend != "cpu" || !maps.Equal(summary.Settings, settings) || len(summary.Events) != 3 {
		t.Fatalf("got %+v", summary)
	}
	for i, e := range summary.Events {
		rows := strings.Count(files[fmt.Sprintf("event%09d-assignments.csv", i)], "\n") - 1
		if e.EventID != uint64(i) || e.Hits != rows || e.ComputeMS < 0 {
			t.Errorf("event %d has %d assignments, and the summary %+v", i, rows, e)
		}
	}

	report := decode[reportJSON](t, succeeds(t, "validate events out --json"))
	if report.Score < 0.9 || report.Efficiency < 0.9 || report.FakeRate > 0.1 || report.Particles != 60 ||
		report.Matching == "" || report.Selection == "" || report.Pulls["q_over_pt"].Tracks < 50 {
		t.Errorf("got %+v", report)
	}
	checkHolds(t, succeeds(t, "validate events out --pt-min 2 --eta-max 0.5 --min-layers 5 --vertex-radius 1"),
		"out: 3 events", "pT > 2 GeV and |eta| < 0.5, made within 1 mm", "5 or more layers", "pT (GeV)", "pull width")

	both := decode[[]reportJSON](t, succeeds(t, "validate events/event000000001 out out/event000000001-assignments.csv --json"))
	if len(both) != 2 || both[0].Particles != 20 || both[0].Score != both[1].Score {
		t.Errorf("a folder and its file gave %+v", both)
	}
}

func TestFilesDependOnTheSeedAndNotOnThreads(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, threads := range []string{"1", "2"} {
		succeeds(t, simulateMuons+"--seed 5 --threads "+threads+" -o "+threads)
		succeeds(t, reconstructMuons+threads+" --threads "+threads+" -o "+threads)
		must(t, os.Remove(filepath.Join(threads, "summary.json")))
	}
	if !maps.Equal(readFolder(t, "1"), readFolder(t, "2")) {
		t.Error("one thread and two wrote different files")
	}
	succeeds(t, simulateMuons+"--seed 6 -o other")
	const hits = "event000000000-hits.csv"
	if readFolder(t, "1")[hits] == readFolder(t, "other")[hits] {
		t.Error("two seeds gave the same hits")
	}
}

func TestNoiseZeroMeansNone(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, simulateMuons+"--noise 0 -o .")
	for line := range strings.Lines(readFolder(t, ".")["event000000000-truth.csv"]) {
		if strings.Split(line, ",")[1] == "0" {
			t.Fatalf("this hit is noise: %s", line)
		}
	}
}

func TestEmptyEventAndUnplacedHits(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "event1-hits.csv", "hit_id,x,y,z\n")
	writeFile(t, "event2-hits.csv", "x,y,z\n44,0,0\n4.4,0,0\n7.3,0,0\n")
	stdout, stderr := sagittaExits(t, exitFailed, reconstructMuons+". -o out --json")
	checkHolds(t, stderr, `2 of 3 hits lie on no layer of detector "cms-barrel"`, "the detector looks wrong")
	if events := decode[summaryJSON](t, stdout).Events; events[0].Hits != 0 || events[1].Unplaced != 2 {
		t.Errorf("got %+v", events)
	}
	files := readFolder(t, "out")
	const header = "event_id,hit_id,track_id\n"
	if files["event000000001-assignments.csv"] != header || files["event000000002-assignments.csv"] != header+"2,0,0\n2,1,0\n2,2,0\n" {
		t.Errorf("got %q", files)
	}
}

func TestFailuresAndWrongUsage(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, simulateMuons+"-o events")
	writeFile(t, "nan-hits.csv", "x,y,z\n1,2,3\n1,NaN,3\n")
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{exitUsage, "", "Available Commands"},
		{exitUsage, "reconstruc", "Did you mean"},
		{exitUsage, "devices now", `unknown command "now"`},
		{exitUsage, "demo --fast", "unknown flag: --fast"},
		{exitUsage, "demo --backend abacus", "abacus"},
		{exitUsage, "simulate --detector trackml -o x", "--sample is required"},
		{exitUsage, "simulate --detector trackml --sample pions -o x", "pions"},
		{exitUsage, "simulate --detector atlas --sample muons -o x", "not a built-in detector"},
		{exitUsage, simulateMuons + "-o x --events 0", "want a number above 0"},
		{exitUsage, simulateMuons + "-o x --events 1.5", "want a whole number"},
		{exitUsage, simulateMuons + "-o x --threads -1", "negative"},
		{exitUsage, reconstructMuons + "-o x", "INPUT is missing"},
		{exitUsage, reconstructMuons + "events", "--output is required"},
		{exitUsage, reconstructMuons + "events -o x --threads -1", "threads"},
		{exitUsage, reconstructMuons + "events -o x --pt-min NaN", "want a number above 0"},
		{exitUsage, "validate events", "RESULTS is missing"},

		{exitFailed, "reconstruct events --detector mine.toml -o x", "mine.toml"},
		{exitFailed, reconstructMuons + "nowhere -o x", "nowhere is no folder, file or event prefix"},
		{exitFailed, reconstructMuons + "nan -o out", `nan-hits.csv:3: column y: "NaN" is not finite`},
		{exitFailed, reconstructMuons + "events -o out --work-budget 1", "budget"},
		{exitFailed, reconstructMuons + "events -o nan-hits.csv", "nan-hits.csv"},
		{exitFailed, simulateMuons + "-o nan-hits.csv", "nan-hits.csv"},
		{exitFailed, "validate nan events", "has no truth file"},
		{exitFailed, "validate events events", "event 0 has no result"},
		{exitFailed, "validate events nowhere", "nowhere"},
	} {
		stdout, stderr := sagittaExits(t, c.status, c.line)
		checkHolds(t, stderr, c.want)
		if _, err := os.Stat("x"); stdout != "" || err == nil {
			t.Errorf("sagitta %s made its folder, or printed %q", c.line, stdout)
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	checkHolds(t, succeeds(t, "--help"), "demo", "devices", "simulate", "reconstruct", "validate")
	checkHolds(t, succeeds(t, "help reconstruct"), "--work-budget")
	checkHolds(t, succeeds(t, "--version"), "sagitta version ")
}

func TestDevicesStartWithTheCPU(t *testing.T) {
	checkHolds(t, succeeds(t, "devices"), "\ncpu ")
	list := decode[struct{ Devices []struct{ Backend string } }](t, succeeds(t, "devices --json"))
	if len(list.Devices) == 0 || list.Devices[0].Backend != "cpu" {
		t.Errorf("got %+v", list)
	}
}

func TestUnwritableOutputIsAFailure(t *testing.T) {
	reader, closed := io.Pipe()
	must(t, reader.Close())
	t.Chdir(t.TempDir())
	if status := run(t.Context(), strings.Fields(simulateMuons+"-o ."), closed, io.Discard); status != exitFailed {
		t.Errorf("exit status %d", status)
	}
}

func TestDemoKeepsFilesThatValidateAlike(t *testing.T) {
	if testing.Short() {
		t.Skip("reconstructs events with pile-up")
	}
	t.Chdir(t.TempDir())
	printed, message := sagittaExits(t, exitDone, "demo --backend cpu -o kept --json")
	checkHolds(t, message, "report.html")
	if report := decode[reportJSON](t, printed); report.Efficiency < 0.9 {
		t.Errorf("got %+v", report)
	}
	again := decode[reportJSON](t, succeeds(t, "validate kept kept --json"))
	if first := decode[reportJSON](t, printed); again.Score != first.Score || again.Efficiency != first.Efficiency {
		t.Errorf("demo gave %+v, and validate %+v", first, again)
	}
}
