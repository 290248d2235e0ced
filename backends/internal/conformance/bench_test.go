package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

// benchItems is about the number of hits in an event.
const benchItems = 1 << 17

// benchmark times the work that prepare returns, with its wait, once kernels are compiled.
func benchmark(b *testing.B, items int, prepare func(q device.Queue) func()) {
	on := func(name string, open func(testing.TB) backends.Backend) {
		b.Run(name, func(b *testing.B) {
			q := devicetest.Queue(b, open(b))
			work := prepare(q)
			work()
			devicetest.Wait(b, q)
			for b.Loop() {
				work()
				devicetest.Wait(b, q)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*items), "ns/item")
		})
	}
	on("cpu", devicetest.CPU)
	on("opencl", devicetest.OpenCL)
}

func BenchmarkScan(b *testing.B) {
	benchmark(b, benchItems, func(q device.Queue) func() {
		counts := device.Copy(q, guards[int32](benchItems+1))
		return func() { q.Scan(counts, counts, device.N(benchItems)) }
	})
}

func BenchmarkSort(b *testing.B) {
	for _, bits := range []int{12, 20} {
		b.Run(fmt.Sprintf("bits=%d", bits), func(b *testing.B) {
			benchmark(b, benchItems, func(q device.Queue) func() {
				unsorted := randomKeys(benchItems, bits)
				keys, values := device.Copy(q, unsorted), device.Copy(q, guards[int32](benchItems))
				return func() {
					copy(keys, unsorted)
					device.Upload(q, keys)
					q.Sort(keys, values, device.N(benchItems), bits)
				}
			})
		})
	}
}

func BenchmarkReduce(b *testing.B) {
	benchmark(b, benchItems, func(q device.Queue) func() {
		src, sum := device.Copy(q, random(benchItems, (*rand.Rand).Float32)), device.Make[float32](q, 1)
		return func() { device.Reduce(q, device.Sum, sum, src, device.N(benchItems)) }
	})
}

// BenchmarkExpand has a test so cheap that its time is the backend's. Its items are candidates.
func BenchmarkExpand(b *testing.B) {
	for _, longest := range []int32{4, 20} {
		windows := random(benchItems, func(r *rand.Rand) window { return window{Range: device.Range{End: 1 + r.Int32N(longest)}} })
		candidates := len(passing(windows, keepAll))
		b.Run(fmt.Sprintf("longest=%d", longest), func(b *testing.B) {
			benchmark(b, candidates, func(q device.Queue) func() {
				items := device.RangesOf(device.Copy(q, windows), device.N(benchItems), math.MaxInt32)
				keepFew := cut{Keep: 16}
				var list device.List[row]
				list.Reset(q, candidates)
				return func() { keepPairsKernel.Run(q, items, &keepFew, &list) }
			})
		})
	}
}
