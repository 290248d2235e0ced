package batch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/sim"
)

// BenchmarkSmallEvents takes 10,000 events of two muons, with shuffled numbers, from one file to one.
func BenchmarkSmallEvents(b *testing.B) {
	const events = 10_000
	det := detgeom.Barrel12()
	s, err := sim.New(det, sim.Config{Particles: 2})
	must(b, err)
	text := []byte("event_id,x,y,z\n")
	for _, id := range rand.New(rand.NewPCG(1, 1)).Perm(events) {
		hits := s.Event(uint64(id)).Hits
		for i := range hits.X {
			text = fmt.Appendf(text, "%d,%g,%g,%g\n", id, hits.X[i], hits.Y[i], hits.Z[i])
		}
	}
	in := filepath.Join(b.TempDir(), "hits.csv")
	must(b, os.WriteFile(in, text, 0o666))
	r, err := NewReconstructor(det, sagitta.Config{Backend: "cpu", Threads: 1}, events)
	must(b, err)
	defer func() { must(b, r.Close()) }()
	for _, format := range []string{"csv", "root", "parquet"} {
		b.Run(format, func(b *testing.B) {
			var computeMS float64
			for b.Loop() {
				sources, err := eventio.Find(in)
				must(b, err)
				summary, err := runTo(b.Context(), r, sources, filepath.Join(filepath.Dir(in), "out."+format), quiet)
				must(b, err)
				for _, e := range summary.Events {
					computeMS += e.ComputeMS
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(time.Millisecond)/computeMS, "x-compute")
		})
	}
}
