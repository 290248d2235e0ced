package sagitta_test

import (
	"fmt"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/sim"
)

// BenchmarkReconstruct takes one event on the CPU, with as many threads as -cpu gives.
func BenchmarkReconstruct(b *testing.B) {
	det := detgeom.TrackML()
	hits := simulateHits(b, det, sim.Config{Sample: sim.Pileup}, 1)[0]
	for _, preset := range []string{"default", "fast"} {
		b.Run("preset="+preset, func(b *testing.B) {
			r := open(b, det, sagitta.Config{Preset: preset})
			reconstruct(b, r, hits)
			b.ReportAllocs()
			for b.Loop() {
				must(r.Reconstruct(b.Context(), hits))(b)
			}
		})
	}
}

// BenchmarkReconstructAll takes many events on the best processor.
func BenchmarkReconstructAll(b *testing.B) {
	det := detgeom.TrackML()
	for _, c := range []struct{ particles, events int }{{10, 1024}, {10_000, 8}} {
		b.Run(fmt.Sprintf("particles=%d", c.particles), func(b *testing.B) {
			events := simulateHits(b, det, sim.Config{Sample: sim.Pileup, Particles: c.particles}, c.events)
			r := open(b, det, sagitta.Config{Backend: "auto", Threads: 1})
			must(r.ReconstructAll(b.Context(), events))(b)
			for b.Loop() {
				must(r.ReconstructAll(b.Context(), events))(b)
			}
			b.ReportMetric(float64(b.N*c.events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
