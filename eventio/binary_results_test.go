package eventio_test

import (
	"cmp"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
)

var allFormats = []eventio.Format{eventio.CSV, eventio.ROOT, eventio.Parquet}

// manyHits fill several baskets and pages.
func manyHits() *event.Hits {
	zeros := make([]float32, 140_000)
	return &event.Hits{X: zeros, Y: zeros, Z: zeros}
}

func TestResultsSurviveEveryFormat(t *testing.T) {
	hits, want := fixture()
	for _, format := range allFormats {
		dir := t.TempDir()
		must(t, format.WriteResult(dir, 7, hits, want))
		for _, path := range []string{dir, filepath.Join(dir, "event000000007-assignments."+string(format))} {
			if got, err := readResult(t, path, 7, hits); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, %v", path, got, err)
			}
		}
		for _, hits := range []*event.Hits{{}, manyHits()} {
			must(t, format.WriteResult(dir, 8, hits, &event.Tracks{}))
			_, err := readResult(t, dir, 8, hits)
			must(t, err)
		}
		_, broken := fixture()
		broken.Eta[1] = float32(math.NaN())
		wantError(t, format.WriteResult(dir, 9, hits, broken), "column eta is not finite in row 1")
	}
	wantError(t, eventio.Format("xls").WriteResult(t.TempDir(), 7, hits, want), `the format "xls" is none of`)
}

func TestScoresSurviveEveryFormat(t *testing.T) {
	hits, want := fixture()
	for i := range want.Len() {
		want.Score = append(want.Score, 1-1e-12/float64(i+1))
	}
	for _, format := range allFormats {
		dir := t.TempDir()
		must(t, format.WriteResult(dir, 7, hits, want))
		if got, err := readResult(t, dir, 7, hits); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", format, got, err)
		}
		must(t, format.WriteResult(dir, 8, hits, &event.Tracks{Score: []float64{}}))
		if got, err := readResult(t, dir, 8, hits); err != nil || got.Score == nil {
			t.Errorf("%s: an event without tracks lost its column of scores: %v", format, err)
		}
	}
	want.Score = want.Score[:1]
	wantError(t, eventio.WriteResult(t.TempDir(), 7, hits, want), "column Score has 1 rows")
}

func TestAnEventInTwoFormatsNeedsOneToBeNamed(t *testing.T) {
	hits, tracks := fixture()
	dir := t.TempDir()
	must(t, eventio.CSV.WriteResult(dir, 7, hits, &event.Tracks{}))
	must(t, eventio.Parquet.WriteResult(dir, 7, hits, tracks))
	_, err := readResult(t, dir, 7, hits)
	wantError(t, err, "assignments.csv and "+filepath.Join(dir, "event000000007-assignments.parquet")+" are both results of event 7")
	for format, want := range map[eventio.Format]int{eventio.CSV: 0, eventio.Parquet: tracks.Len()} {
		results, err := format.OpenResults(dir)
		must(t, err)
		if got, err := results.Read(7, hits); err != nil || got.Len() != want {
			t.Errorf("%s: got %+v, %v", format, got, err)
		}
	}
}

func TestUprootAndPyarrowReadResults(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Python")
	}
	hits, tracks := fixture()
	dir := t.TempDir()
	for _, format := range allFormats {
		must(t, format.WriteResult(dir, 7, hits, tracks))
		must(t, format.WriteResult(dir, 8, &event.Hits{}, &event.Tracks{}))
		must(t, format.WriteResult(dir, 9, manyHits(), &event.Tracks{}))
	}
	const lacksLibraries = 3
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SAGITTA_PYTHON"), "python3"), "testdata/read_results.py", dir)
	printed, err := cmd.CombinedOutput()
	if err != nil && (cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == lacksLibraries) {
		devicetest.Missing(t, "python", errors.Join(
			errors.New("neither SAGITTA_PYTHON nor python3 is a Python with uproot and pyarrow: "+string(printed)), err))
	}
	if err != nil || strings.Count(string(printed), ".csv") != 6 {
		t.Errorf("%v\n%s", err, printed)
	}
}

// A limit on the size of files stands in for a full disk. It needs a process of its own.
func TestAFullDiskLeavesNoHalfFile(t *testing.T) {
	const marker = "SAGITTA_TEST_FILES_ARE_LIMITED"
	if os.Getenv(marker) == "" {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 64 && exec "$0" -test.run "$1"`, os.Args[0], t.Name())
		cmd.Env = append(cmd.Environ(), marker+"=1")
		if printed, err := cmd.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
			t.Skip(err)
		} else if err != nil {
			t.Errorf("%v\n%s", err, printed)
		}
		return
	}
	for _, format := range allFormats {
		dir := t.TempDir()
		err := format.WriteResult(dir, 7, manyHits(), &event.Tracks{})
		wantError(t, err, "cannot write "+filepath.Join(dir, "event000000007-assignments."+string(format))+": file too large")
		if entries, _ := os.ReadDir(dir); len(entries) > 1 || len(entries) == 1 && entries[0].Name() != "event000000007-tracks."+string(format) {
			t.Errorf("the folder holds %v", entries)
		}
	}
}

func TestOnlyTheSubpackagesImportROOTAndParquet(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "..").Output()
	must(t, err)
	for path := range strings.Lines(string(listed)) {
		if strings.Contains(path, "go-hep") || strings.Contains(path, "parquet") || strings.Contains(path, "klauspost") {
			t.Errorf("eventio or the root package imports %s", path)
		}
	}
}
