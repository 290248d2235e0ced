package main

import (
	"path/filepath"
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
