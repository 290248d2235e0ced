package eventio_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
)

func publicEvents(t testing.TB, folder string) []eventio.Source {
	t.Helper()
	data := os.Getenv("SAGITTA_DATA")
	if data == "" {
		t.Skip("SAGITTA_DATA does not name the folder of public events")
	}
	sources, err := eventio.Find(filepath.Join(data, "trackml", folder))
	must(t, err)
	return sources
}

func TestPublicEvents(t *testing.T) {
	for _, c := range []struct {
		folder string
		id     uint64
		hits   int
	}{
		{"pixel-truth", 21000, 125576},
		{"thinned", 1, 5527},
		{"embedded", 2, 5527 + 95224},
	} {
		ev, err := publicEvents(t, c.folder)[0].Read()
		must(t, err)
		must(t, ev.Hits.Validate())
		if ev.ID != c.id || ev.Hits.Len() != c.hits || ev.Truth == nil || ev.Particles == nil {
			t.Errorf("%s: event %d has %d hits; want event %d with %d, and truth", c.folder, ev.ID, ev.Hits.Len(), c.id, c.hits)
		}
	}
	if kaggle := publicEvents(t, "kaggle"); len(kaggle) != 8 || kaggle[0].Truth != "" {
		t.Errorf("kaggle: got %+v, want eight events without truth", kaggle)
	}
}

func BenchmarkReadHits(b *testing.B) {
	zipped := publicEvents(b, "pixel-truth")[0]
	f, err := os.Open(zipped.Hits)
	must(b, err)
	defer func() { must(b, f.Close()) }()
	unzipped, err := gzip.NewReader(f)
	must(b, err)
	text, err := io.ReadAll(unzipped)
	must(b, err)
	plain := eventio.Source{Hits: filepath.Join(b.TempDir(), "hits.csv")}
	must(b, os.WriteFile(plain.Hits, text, 0o666))

	for i, source := range []eventio.Source{plain, zipped} {
		b.Run([]string{"file=plain", "file=gzip"}[i], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := source.ReadHits()
				must(b, err)
			}
		})
	}
}

func BenchmarkWriteResult(b *testing.B) {
	hits, err := publicEvents(b, "pixel-truth")[0].ReadHits()
	must(b, err)
	r, err := sagitta.New(detgeom.TrackML(), sagitta.Config{Backend: "cpu"})
	must(b, err)
	tracks, err := r.Reconstruct(b.Context(), hits)
	must(b, err)
	must(b, r.Close())
	dir := b.TempDir()
	b.ReportAllocs()
	for id := uint64(0); b.Loop(); id++ { // new files, as in a run
		must(b, eventio.WriteResult(dir, id, hits, tracks))
	}
}

func TestPublicEventsOfACTS(t *testing.T) {
	for folder, want := range map[string][3]int{
		"generic-muons": {1, 12095, 988}, "odd-muons": {10, 355, 25}, "odd-pythia": {10, 227, 103},
	} {
		sources := publicEvents(t, filepath.Join("..", "acts", folder))
		ev, err := sources[0].Read()
		must(t, err)
		if got := [3]int{len(sources), len(ev.Truth.ParticleID), len(ev.Particles.ID)}; got != want || len(ev.Hits.Layer) != want[1] {
			t.Errorf("%s: got events, hits and particles %v, want %v", folder, got, want)
		}
	}
}
