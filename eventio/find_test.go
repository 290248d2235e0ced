package eventio_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/eventio"
)

func eventFolders(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{
		"a/event000000010-hits.csv", "a/event000000010-hits.csv.gz", "a/event000000010-truth.csv.gz",
		"a/event000000010-particles.csv", "a/event000000010-cells.csv", "a/._event000000003-hits.csv",
		"a/event0-hits.csv.gz", "b/event000000002-hits.csv", "b/event10-hits.csv", "c/mine.txt", "c/truth.csv",
		"event99999999999999999999-hits.csv",
	} {
		files[name] = "x,y,z\n"
	}
	inFolder(t, files)
}

func TestFindMixesFoldersFilesAndPrefixes(t *testing.T) {
	eventFolders(t)
	got, err := eventio.Find("c/mine.txt", "a", "b/event000000002", "b/../a/event000000010-", "./c/mine.txt")
	must(t, err)
	a := func(name string) string { return filepath.Join("a", name) }
	want := []eventio.Source{
		{ID: 0, Numbered: true, Hits: a("event0-hits.csv.gz")},
		{ID: 1, Hits: "c/mine.txt"},
		{ID: 2, Numbered: true, Hits: "b/event000000002-hits.csv"},
		{
			ID: 10, Numbered: true, Hits: a("event000000010-hits.csv"),
			Truth: a("event000000010-truth.csv.gz"), Particles: a("event000000010-particles.csv"),
		},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFindRefuses(t *testing.T) {
	eventFolders(t)
	for want, inputs := range map[string][]string{
		"no input":                           nil,
		"are both event 10":                  {"a", "b"},
		"c holds no file named *-hits.csv":   {"c"},
		"there is no event7-hits.csv":        {"a/event7"},
		"is an event's cells, not its hits":  {"a/event000000010-cells.csv"},
		"the event number does not fit 64 b": {"."},
	} {
		_, err := eventio.Find(inputs...)
		wantError(t, err, want)
	}
	if _, err := eventio.Find("nowhere"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
}
