package eventio_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/eventio"
)

const seedsName = "event000000007-seeds.csv"

func seededEvent() (*event.Hits, *event.Seeds) {
	zeros := make([]float32, 4)
	return &event.Hits{ID: []uint64{40, 1<<63 + 1, 20, 10}, X: zeros, Y: zeros, Z: zeros}, &event.Seeds{
		Hits: [][3]int32{{3, 2, 0}, {2, 0, 1}}, Q: []int8{1, -1}, Pt: []float32{0.5, 12}, Eta: []float32{-2.25, 0},
		Phi: []float32{3, -1}, D0: []float32{0.01, 0}, Z0: []float32{-80, 1}, Quality: []float32{7.5, -2},
	}
}

func TestSeedsReadBack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	hits, seeds := seededEvent()
	for _, c := range []struct {
		ids  []uint64
		rows string
	}{
		{hits.ID, "7,10,20,40,1,0.5,-2.25,3,0.01,-80,7.5\n7,20,40,9223372036854775809,-1,12,0,-1,0,1,-2\n"},
		{nil, "7,3,2,0,1,0.5,-2.25,3,0.01,-80,7.5\n7,2,0,1,-1,12,0,-1,0,1,-2\n"},
	} {
		hits.ID = c.ids
		if err := eventio.WriteSeeds(dir, 7, hits, seeds); err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(filepath.Join(dir, seedsName))
		if want := "event_id,hit_id_1,hit_id_2,hit_id_3,q,pt,eta,phi,d0,z0,quality\n" + c.rows; err != nil || string(text) != want {
			t.Errorf("got\n%s\nwant\n%s\nerror: %v", text, want, err)
		}
		if got, err := eventio.ReadSeeds(dir, 7, hits); err != nil || !reflect.DeepEqual(got, seeds) {
			t.Errorf("read back %+v; error: %v", got, err)
		}
	}
}

func TestSeedsOfOtherPrograms(t *testing.T) {
	hits, _ := seededEvent()
	if _, err := eventio.ReadSeeds(t.TempDir(), 7, hits); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no file: got %v", err)
	}
	for text, want := range map[string]string{
		"hit_id_1,hit_id_2,hit_id_3\n10,20,40\n":            "",
		"hit_id_1,hit_id_2,hit_id_3\n":                      "",
		"hit_id_1,hit_id_2\n10,20\n":                        "hit_id_3",
		"hit_id_1,hit_id_2,hit_id_3\n10,20,40\n10,30,40\n":  ":3: column hit_id_2: event 7 has no hit 30",
		"event_id,hit_id_1,hit_id_2,hit_id_3\n8,10,20,40\n": ":2: column event_id",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, seedsName), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		seeds, err := eventio.ReadSeeds(dir, 7, hits)
		if err == nil {
			err = seeds.Validate(hits.Len())
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBadSeedsAreNotWritten(t *testing.T) {
	for name, spoil := range map[string]func(*event.Seeds){
		"a row that is no hit's": func(s *event.Seeds) { s.Hits[1][2] = 4 },
		"a negative row":         func(s *event.Seeds) { s.Hits[0][0] = -1 },
		"a short column":         func(s *event.Seeds) { s.Quality = nil },
		"an infinite pT":         func(s *event.Seeds) { s.Pt[0] /= s.D0[1] },
	} {
		dir := t.TempDir()
		hits, seeds := seededEvent()
		spoil(seeds)
		err := eventio.WriteSeeds(dir, 7, hits, seeds)
		if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
			t.Errorf("%s: got %v, and %d files", name, err, len(left))
		}
	}
}
