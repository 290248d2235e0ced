package eventio_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/eventio"
)

const oneHit = "x,y,z\n1,2,3\n"

// listening gives a layout whose warnings are kept.
func listening() (eventio.Layout, *[]string) {
	var warnings []string
	return eventio.Layout{Warn: func(message string) { warnings = append(warnings, message) }}, &warnings
}

func TestAFolderNamesWhatItPassesOver(t *testing.T) {
	named := []string{
		"event1-hits (1).csv", "event1-hits.csv.bak", "event1-hits.csv.xz", "event2-hits - Copy.csv", "event3-truth.csv", "event4-spacepoint.csv",
		"event5.csv", "event6hits.txt", "more/", "rest.tar.gz", "run7.csv", "run8.csv.xz",
	}
	files := map[string]string{
		"more/event9-hits.csv": oneHit, "run8.csv.xz": "\xfd7zXZ", "detectors.csv": "cx,cy,cz\n", "README.md": "",
		"out/event000000001-tracks.csv": "", "event1-blacklist_hits.csv": "hit_id\n", "event1-blacklist_particles.csv": "particle_id\n",
	}
	for _, name := range append(named, "event1-hits.csv", "event1-cells.csv", "event1-notes.csv", "event1-measurements.csv", "event8-tracks.csv") {
		if files[name] == "" && name != "more/" {
			files[name] = oneHit
		}
	}
	inFolder(t, files)
	layout, warnings := listening()
	sources, err := layout.Find(".")
	must(t, err)
	if want := "are not read: " + strings.Join(named, ", ") + ";"; len(sources) != 1 || len(*warnings) != 1 || !strings.Contains((*warnings)[0], want) {
		t.Errorf("got %d events and %q", len(sources), *warnings)
	}
	for _, inputs := range [][]string{{"event1-*hits.csv"}, {"event1-blacklist_hits.csv", "event1-hits.csv"}} {
		if sources, err := layout.Find(inputs...); err != nil || len(sources) != 1 {
			t.Errorf("%v: got %v, %v", inputs, sources, err)
		}
	}
}

func TestAFolderGivesEventsInAnyFormat(t *testing.T) {
	inFolder(t, map[string]string{
		"event1-hits.csv": oneHit, "event2-hits.csv.bz2": readText(t, "testdata/saved/hits.csv.bz2"),
		"event3-hits.parquet": readText(t, "testdata/saved/halves.parquet"), "event4-hits.csv.xz": "\xfd7zXZ",
	})
	layout, warnings := listening()
	sources, err := layout.Find(".")
	if err != nil || len(sources) != 4 || len(*warnings) > 0 {
		t.Fatalf("got %v, %v, %q", sources, err, *warnings)
	}
	for i, s := range sources[:3] {
		if hits, err := s.ReadHits(); err != nil || s.ID != uint64(i+1) || hits.Z[0] != 3 {
			t.Errorf("%s: got %+v, %v", s.Hits, hits, err)
		}
	}
	_, err = sources[3].Read()
	wantError(t, err, "event4-hits.csv.xz: this is compressed with xz")
}

func TestTwinsMustAgree(t *testing.T) {
	const truth = "hit_id,particle_id\n0,1\n"
	inFolder(t, map[string]string{
		"same/hits.csv": oneHit, "same/hits.csv.gz": gzipped(t, oneHit[:4]) + gzipped(t, oneHit[4:]),
		"same/truth.csv": truth, "same/truth.csv.gz": gzipped(t, truth),
		"hits/hits.csv": oneHit, "hits/hits.csv.gz": gzipped(t, oneHit+"4,5,6\n"),
		"truth/hits.csv": oneHit, "truth/truth.csv": truth, "truth/truth.csv.gz": gzipped(t, "hit_id,particle_id\n0,2\n"),
	})
	if events := readAll(t, eventio.Layout{}, "same"); len(events) != 1 {
		t.Errorf("got %d events", len(events))
	}
	_, err := eventio.Find("hits")
	wantError(t, err, "hits.csv.gz differ")
	sources, err := eventio.Find("truth", "hits/hits.csv")
	must(t, err)
	_, err = sources[0].Read()
	wantError(t, err, "truth.csv.gz differ")
}

func TestTruthInTwoFormats(t *testing.T) {
	const one, two = "hit_id,particle_id\n0,1\n", "hit_id,particle_id\n0,2\n"
	inFolder(t, map[string]string{
		"copies/hits.csv": oneHit, "copies/truth.csv": one, "copies/hits.tsv": oneHit, "copies/truth.tsv": two,
		"stale/hits.csv": oneHit, "stale/truth.csv": one, "stale/truth.tsv": two,
	})
	for path, want := range map[string]uint64{"copies/hits.csv": 1, "copies/hits.tsv": 2} {
		if got := readAll(t, eventio.Layout{}, path)[0].Truth.ParticleID[0]; got != want {
			t.Errorf("%s has the truth of particle %d", path, got)
		}
	}
	sources, err := eventio.Find("stale")
	must(t, err)
	_, err = sources[0].ReadHits()
	must(t, err)
	_, err = sources[0].Read()
	wantError(t, err, "stale/truth.csv and stale/truth.tsv may both belong")
}

func TestCountedEventsGiveWayToOthers(t *testing.T) {
	const entries = "entry,subentry,x,y,z\n1,0,1,1,1\n2,0,1,1,1\n"
	inFolder(t, map[string]string{"a-hits.csv": entries, "b-hits.csv": entries, "c-hits.csv": "evtNum,x,y,z\n3,1,1,1\n"})
	sources, err := eventio.Find(".")
	must(t, err)
	var got string
	for _, s := range sources {
		if got += s.Hits[:1]; s.Numbered == (s.Hits == "b-hits.csv") {
			t.Errorf("got %+v", s)
		}
	}
	if got != "baacb" {
		t.Errorf("the events are from %s", got)
	}
}

func TestParticlesOfColliderML(t *testing.T) {
	const shard = "train-00000-of-01000.parquet"
	hits, particles := filepath.Join("tt_tracker_hits", "data", "tt_tracker_hits", shard), filepath.Join("tt_particles", "data", "tt_particles", shard)
	want := readAll(t, eventio.Layout{}, "testdata/acts/tracker_hits")
	hitsText := readText(t, "testdata/acts/tracker_hits/tracker_hits_000000-001000.parquet")
	inFolder(t, map[string]string{
		hits: hitsText, "alone/" + shard: hitsText, particles: readText(t, "testdata/acts/particles/particles_000000-001000.parquet"),
	})
	for _, c := range [][2]string{{hits}, {filepath.Dir(hits)}, {"tt_tracker_hits"}, {"alone", particles}, {"alone", filepath.Dir(particles)}} {
		for i, ev := range readAll(t, eventio.Layout{Particles: c[1]}, c[0]) {
			if ev.Particles == nil || !slices.Equal(momenta(ev), momenta(want[i])) {
				t.Errorf("%v: event %d has the particles %+v", c, i, ev.Particles)
			}
		}
	}
	if ev := readAll(t, eventio.Layout{}, "alone")[0]; ev.Particles != nil || !slices.Equal(ev.Truth.ParticleID, want[0].Truth.ParticleID) {
		t.Errorf("without particles, the truth is %v", ev.Truth.ParticleID)
	}
	_, err := eventio.Layout{Particles: "tt_particles"}.Find("alone")
	wantError(t, err, "tt_particles has no file of particles named after")
}

func TestOneTableOfParticlesForManyFiles(t *testing.T) {
	const header = "particle_id,vx,vy,vz,px,py,pz,q"
	inFolder(t, map[string]string{
		"in/event1-hits.csv": oneHit, "in/event2-hits.csv": oneHit, "one.csv": header + "\n5,0,0,0,1,0,0,1\n",
		"all.csv": header + ",event\n5,0,0,0,2,0,0,1,2\n5,0,0,0,1,0,0,1,1\n",
	})
	for _, ev := range readAll(t, eventio.Layout{Particles: "all.csv"}, "in") {
		if !slices.Equal(ev.Particles.PX, []float64{float64(ev.ID)}) {
			t.Errorf("event %d has %+v", ev.ID, ev.Particles)
		}
	}
	sources, err := eventio.Layout{Particles: "one.csv"}.Find("in")
	must(t, err)
	_, err = sources[0].Read()
	wantError(t, err, "one.csv is given for several files of hits")
}
