package cdf

import (
	"testing"
	"time"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

// BenchmarkFit does the work of bench/peers/svt_fit.c. Like it, it reports its quickest round, which
// other programs on the machine do not slow.
func BenchmarkFit(b *testing.B) {
	q := devicetest.Queue(b, devicetest.CPU(b))
	constants, words := Sample(batchFits)
	f := NewFitter(q, constants, 25)
	ends, packets, err := f.unpack(words)
	must(b, err)
	_, _, err = f.fitSome(new(Result).survey(words, ends, packets))
	must(b, err)
	quickest := time.Hour
	for b.Loop() {
		start := time.Now()
		fitKernel.Run(q, device.N(batchFits), &f.batch.Columns)
		quickest = min(quickest, time.Since(start))
	}
	b.ReportMetric(batchFits/quickest.Seconds()/1e6, "Mfits/s")
}
