package output

import (
	"errors"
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

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %q (%v), want %q", path, got, err, want)
	}
}

var claim = Claim{Writer: "the test"}

func writeFile(path, text string) error {
	r, err := claim.File(path)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Write(func(path string) error { return os.WriteFile(path, []byte(text), 0o666) })
}

func TestAFailedRunLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	r, err := claim.Folder(t.Context(), "a/b")
	must(t, err)
	err = r.Write(func(dir string) error {
		must(t, os.WriteFile(filepath.Join(dir, "one"), nil, 0o666))
		return &os.PathError{Op: "write", Path: filepath.Join(dir, "two"), Err: os.ErrInvalid}
	})
	r.Close()
	wantError(t, err, "write a/b/two:")
	if entries, _ := os.ReadDir("."); len(entries) > 0 || !errors.Is(err, os.ErrInvalid) {
		t.Errorf("got %v, and left %v", err, entries)
	}
}

// A copy of the folder is what a kill would leave, as it has the lock's file and not the lock.
func TestARunFollowsOneThatWasKilledAtAnyStep(t *testing.T) {
	t.Chdir(t.TempDir())
	var killed []string
	run := func(dir, text string, step func()) {
		r, err := claim.Folder(t.Context(), dir)
		must(t, err)
		defer r.Close()
		step()
		must(t, r.Begin(among([]string{"one", "two"})))
		for _, name := range []string{"one", "two"} {
			must(t, os.WriteFile(filepath.Join(r.Stage(), name), []byte(text), 0o666))
			step()
			must(t, r.Publish(name))
			step()
		}
		must(t, r.Finish())
	}
	run("out", "first", func() {})
	run("out", "second", func() {
		killed = append(killed, t.TempDir())
		must(t, os.CopyFS(killed[len(killed)-1], os.DirFS("out")))
	})
	for _, dir := range killed {
		record, err := os.OpenFile(filepath.Join(dir, ".sagitta-the-test.jsonl"), os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		_, err = record.WriteString(`{"name":"tw`)
		must(t, errors.Join(err, record.Close()))
		run(dir, "third", func() {})
		wantText(t, filepath.Join(dir, "one"), "third")
		wantText(t, filepath.Join(dir, "two"), "third")
		if left, _ := filepath.Glob(filepath.Join(dir, ".sagitta-*")); len(left) != 1 {
			t.Errorf("got %v, want only the record", left)
		}
	}
}

func TestAFileThatAppearsDuringTheRunIsSpared(t *testing.T) {
	t.Chdir(t.TempDir())
	r, err := claim.File("f")
	must(t, err)
	defer r.Close()
	wantError(t, r.Write(func(path string) error {
		must(t, os.WriteFile("f", []byte("a user's"), 0o666))
		return os.WriteFile(path, []byte("ours"), 0o666)
	}), "f is already there")
	wantText(t, "f", "a user's")
}

func TestLongNamesAndLaterRecords(t *testing.T) {
	t.Chdir(t.TempDir())
	long := strings.Repeat("n", 250)
	must(t, writeFile(long, "first"))
	must(t, writeFile(long, "second"))
	wantText(t, long, "second")
	must(t, os.WriteFile(".sagitta-file-f.jsonl", []byte(`{"format_version":2}`), 0o666))
	wantError(t, writeFile("f", ""), "has format version 2, and this Sagitta reads up to 1")
}
