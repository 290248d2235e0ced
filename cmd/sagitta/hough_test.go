package main

import (
	"image/png"
	"strings"
	"testing"
)

func TestHoughRecordsItsBinsAndDrawsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "simulate --detector barrel12 --sample muons -o events")
	const line = "reconstruct events --detector barrel12 --backend cpu -o out "
	checkHolds(t, succeeds(t, line+"--finder hough --curvature-bins 128 --angle-bins 64 --accumulator out/votes.png"), "10 tracks")
	files := readFolder(t, "out")
	checkHolds(t, files["summary.json"], `"finder": "hough"`, `"curvature_bins": 128`, `"polar_sectors": 16`)
	picture, err := png.DecodeConfig(strings.NewReader(files["votes.png"]))
	if must(t, err); picture.Width != 256 || picture.Height != 128 {
		t.Errorf("got a picture of %d x %d", picture.Width, picture.Height)
	}
	sagittaExits(t, exitUsage, line+"--accumulator votes.png")
	sagittaExits(t, exitUsage, line+"--angle-bins 64")
}
