package bench

import (
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
)

// BenchmarkKernels reports each kernel's time in an event as a unit of its own, so that benchstat
// gives each a table.
func BenchmarkKernels(b *testing.B) {
	s, targets, err := newSession(Config{Detector: detgeom.TrackML(), Tracking: sagitta.Config{Backend: "all", Threads: 1}, Pileup: 200})
	must(b, err)
	for _, t := range targets {
		must(b, t.open())
		for _, entry := range workloads {
			b.Run("workload="+entry.name+"/target="+t.name, func(b *testing.B) {
				w, err := entry.make(s)
				must(b, err)
				benchmarkKernels(b, w, t)
			})
		}
		must(b, t.backend.Close())
	}
}

func benchmarkKernels(b *testing.B, w workload, t *target) {
	r, _, err := newRig(b.Context(), w, t.backend)
	must(b, err)
	defer func() { must(b, r.meter.Close()) }()
	r.meter.calls = map[string]*tally{}
	for b.Loop() {
		_, err := r.round(b.Context())
		must(b, err)
	}
	for name, calls := range r.meter.calls {
		b.ReportMetric(float64(calls.wall)/float64(b.N), name+"-ns/op")
	}
}
