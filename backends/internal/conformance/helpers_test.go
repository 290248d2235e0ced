package conformance

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

// guard fills what a backend must leave alone.
const guard = 0x5a5a5a5a

// sizes lie around the widths of vectors, groups, chunks and tiles. The large ones are shared among
// threads, and give a group several tiles.
func sizes() []int {
	small := []int{0, 1, 2, 15, 16, 17, 257, 2048, 2049, 4097}
	if testing.Short() {
		return small
	}
	return append(small, 7, 8, 9, 255, 256, 2047, 4096, 70001, 600011)
}

// eachCount tests every size as a count that the host knows, and as one on the device that is below
// its bound. It adds counts on the device that are above their bound, and negative.
func eachCount(t *testing.T, test func(t *testing.T, q device.Queue, count device.Count, n int)) {
	devicetest.Each(t, func(t *testing.T, q device.Queue) {
		onDevice := func(bound, n int) device.Count {
			return device.Count{Max: bound, OnDevice: device.Copy(q, []int32{int32(n)})}
		}
		for _, n := range sizes() {
			test(t, q, device.N(n), n)
			test(t, q, onDevice(min(10*n, n+50000)+3, n), n)
		}
		test(t, q, onDevice(100, 1000), 100)
		test(t, q, onDevice(100, -5), 0)
	})
}

func random[T any](n int, draw func(*rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	s := make([]T, n)
	for i := range s {
		s[i] = draw(r)
	}
	return s
}

func guards[T int32 | uint32](n int) []T { return slices.Repeat([]T{guard}, n) }

// equal ends the test at the first difference.
func equal[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
}

// holds checks a buffer's contents on the device.
func holds[T comparable](t *testing.T, q device.Queue, what string, buffer, want []T) {
	t.Helper()
	equal(t, what, devicetest.Read(t, q, buffer), want)
}
