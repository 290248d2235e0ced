package batch

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/output"
	"github.com/sagitta-hep/sagitta/sim"
	"github.com/sagitta-hep/sagitta/validation"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func quiet(error) {}

func find(t *testing.T, dir string) []eventio.Source {
	t.Helper()
	sources, err := eventio.Find(dir)
	must(t, err)
	return sources
}

// prepare simulates three events in a detector, and returns a reconstructor for it.
func prepare(t *testing.T, det *detgeom.Detector) (*Reconstructor, []eventio.Source) {
	t.Helper()
	s, err := sim.New(det, sim.Config{})
	must(t, err)
	dir := t.TempDir()
	out, err := output.Claim{Writer: "test"}.Folder(t.Context(), dir)
	must(t, err)
	defer out.Close()
	_, err = Simulate(t.Context(), s, 3, 2, out, quiet)
	must(t, err)
	r, err := NewReconstructor(det, sagitta.Config{Backend: "cpu", Threads: 1}, 3)
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r, find(t, dir)
}

func runTo(ctx context.Context, r *Reconstructor, sources []eventio.Source, out string, progress Progress) (*Summary, error) {
	r.Files.Output, r.Files.Claim.Writer = out, "the test"
	return r.Run(ctx, sources, nil, progress)
}

func validate(ctx context.Context, sources []eventio.Source, paths ...string) ([]validation.TrackReport, error) {
	results, err := Gather(paths...)
	if err != nil {
		return nil, err
	}
	return Validate(ctx, sources, results, validation.Config{}, quiet, func(int, Judged) error { return nil })
}

func TestVersion1RunIsRead(t *testing.T) {
	const dir = "testdata/v1"
	reports, err := validate(t.Context(), find(t, dir), dir)
	must(t, err)
	if r := reports[0]; r.Efficiency.Count != 3 || r.Pulls[event.D0].N != 3 {
		t.Errorf("got %d pulls and\n%v", r.Pulls[event.D0].N, r)
	}

	// Writing it again shows that no key has been lost or renamed.
	summary, err := readSummary(filepath.Join(dir, summaryName))
	must(t, err)
	again := t.TempDir()
	must(t, summary.write(filepath.Join(again, summaryName)))
	want, err := os.ReadFile(filepath.Join(dir, summaryName))
	must(t, err)
	got, err := os.ReadFile(filepath.Join(again, summaryName))
	must(t, err)
	if !bytes.Equal(bytes.Join(bytes.Fields(got), nil), bytes.Join(bytes.Fields(want), nil)) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestUnreadableSummary(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		`{"format_version": 2, "events": {}}`: "has format version 2, and this Sagitta reads up to 1",
		`{"format_version": 1, "eve`:          "summary.json is not a run's summary",
	} {
		must(t, os.WriteFile(filepath.Join(dir, summaryName), []byte(text), 0o666))
		_, err := readSummary(filepath.Join(dir, summaryName))
		wantError(t, err, want)
	}
}

func TestSummaryCarriesTheBeamLineToValidation(t *testing.T) {
	det := detgeom.CMSBarrel()
	det.BeamSpot.X = 4 // beyond the selection's 3 mm from the z axis
	r, sources := prepare(t, det)
	out := t.TempDir()
	_, err := runTo(t.Context(), r, sources, out, quiet)
	must(t, err)
	reports, err := validate(t.Context(), sources, out)
	must(t, err)
	if d0 := reports[0].Residuals[event.D0]; d0.N < 25 || !(d0.Width() < 0.2) {
		t.Errorf("d0 is %g mm wide over %d tracks", d0.Width(), d0.N)
	}
}

func TestBadEventDoesNotStopTheOthers(t *testing.T) {
	det := detgeom.CMSBarrel()
	r, sources := prepare(t, det)
	out := t.TempDir()
	_, err := runTo(t.Context(), r, sources, out, quiet)
	must(t, err)

	broken := append([]eventio.Source(nil), sources...)
	broken[1].Hits = broken[1].Particles
	var reported []error
	_, err = runTo(t.Context(), r, broken, out, func(err error) { reported = append(reported, err) })
	wantError(t, err, "1 of 3 events failed")
	summary, err := readSummary(filepath.Join(out, summaryName))
	must(t, err)
	if summary.Complete || len(summary.Events) != 2 || len(summary.Failed) != 1 || len(reported) != 3 || reported[1] == nil {
		t.Errorf("got %+v, and reports of %v", summary, reported)
	}
	_, err = validate(t.Context(), sources, out)
	wantError(t, err, "event 1 failed in the run")
}

func TestCancelledRunKeepsWhatItFinished(t *testing.T) {
	det := detgeom.CMSBarrel()
	r, sources := prepare(t, det)
	out := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := runTo(ctx, r, sources, out, func(error) { cancel() })
	summary, readErr := readSummary(filepath.Join(out, summaryName))
	must(t, readErr)
	files, _ := os.ReadDir(out)
	if !errors.Is(err, context.Canceled) || summary.Complete || len(summary.Events) != 1 || len(summary.Failed) != 0 || len(files) != 3 {
		t.Errorf("got %v, %+v and the files %v", err, summary, files)
	}
	_, err = validate(t.Context(), sources[:1], out)
	wantError(t, err, "is incomplete: its run has not finished")
	if _, err := validate(ctx, find(t, "testdata/v1"), "testdata/v1"); !errors.Is(err, context.Canceled) {
		t.Errorf("validation went on, to %v", err)
	}
}

func TestFailedWriteStopsTheRun(t *testing.T) {
	det := detgeom.CMSBarrel()
	r, sources := prepare(t, det)
	out := t.TempDir()
	summary, err := runTo(t.Context(), r, sources, out, func(error) { must(t, os.Mkdir(filepath.Join(out, "event000000001-tracks.csv"), 0o777)) })
	wantError(t, err, "event000000001-tracks.csv has appeared since the run began")
	if summary.Complete || len(summary.Events) != 1 {
		t.Errorf("got %+v", summary)
	}
}
