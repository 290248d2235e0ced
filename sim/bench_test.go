package sim_test

import (
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/sim"
)

func BenchmarkPileup200(b *testing.B) {
	s := simulator(b, detgeom.TrackML(), sim.Config{Sample: sim.Pileup})
	hits := 0
	for b.Loop() {
		hits = s.Event(0).Hits.Len()
	}
	b.ReportMetric(float64(hits), "hits")
}
