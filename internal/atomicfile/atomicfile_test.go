package atomicfile_test

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

func TestFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	holds := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("the file holds %q, want %q", got, want)
		}
	}
	before := ""
	for _, c := range []struct {
		text, after string
		err         error
	}{{"first", "first", nil}, {"second", "first", errors.New("disk full")}, {"third", "third", nil}} {
		err := atomicfile.Write(path, func(w *bufio.Writer) error {
			fmt.Fprint(w, c.text)
			flushErr := w.Flush()
			holds(before)
			return errors.Join(flushErr, c.err)
		})
		if !errors.Is(err, c.err) {
			t.Errorf("got %v, want %v", err, c.err)
		}
		holds(c.after)
		before = c.after
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("the folder holds %v", entries)
		}
	}
}

func TestErrorNamesTheFileAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "f.csv")
	err := atomicfile.Write(path, func(*bufio.Writer) error { return nil })
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedRenameLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "b")
	if err := os.Mkdir(path, 0o777); err != nil {
		t.Fatal(err)
	}
	err := atomicfile.Write(path, func(*bufio.Writer) error { return nil })
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), path) || fmt.Sprint(entries) != "[d b/]" {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}
