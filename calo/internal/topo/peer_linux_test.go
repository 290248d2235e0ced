package topo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

func threadNanoseconds() float64 {
	const clockThreadCPUTime = 3
	var t syscall.Timespec
	_, _, _ = syscall.Syscall(syscall.SYS_CLOCK_GETTIME, clockThreadCPUTime, uintptr(unsafe.Pointer(&t)), 0)
	return float64(t.Nano())
}

func peerInput(b *testing.B, g *Geometry, events [][]float32) []byte {
	start, neighbours := []int32{0}, []int32(nil)
	for cell := range g.IDs {
		neighbours = append(neighbours, g.Neighbours(cell)...)
		start = append(start, int32(len(neighbours)))
	}
	var input bytes.Buffer
	sizes := []int32{int32(len(g.IDs)), int32(len(neighbours)), int32(len(events))}
	for _, words := range []any{sizes, g.Noise, start, neighbours, slices.Concat(events...)} {
		must(b, binary.Write(&input, binary.NativeEndian, words))
	}
	return input.Bytes()
}

// BenchmarkGrowAgainstPeer times growing, from energies to labels, against the C++ in bench/peers.
// The two take turns on the same events, and must agree. Each time is a median over rounds.
func BenchmarkGrowAgainstPeer(b *testing.B) {
	peer := filepath.Join(b.TempDir(), "topocluster")
	if _, err := exec.LookPath("g++"); err != nil {
		b.Skip(err)
	}
	if out, err := exec.Command("g++", "-O3", "-march=native", "-o", peer, "../../../bench/peers/topocluster.cpp").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, pileup := range []int{200, 400} {
		b.Run(fmt.Sprint("pileup=", pileup), func(b *testing.B) { timeAgainst(b, peer, pileup) })
	}
}

func timeAgainst(b *testing.B, peer string, pileup int) {
	const rounds, jets = 5, 6
	cal, events := Builtin(ATLASName), make([][]float32, 16)
	for i := range events {
		events[i] = cal.Simulate(1, uint64(i), nil, jets, pileup)
	}
	must(b, os.WriteFile(peer+".in", peerInput(b, cal.Geometry, events), 0o666))
	q := devicetest.Queue(b, devicetest.CPU(b))
	c := New(q, cal.Geometry, defaults())
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var ours, theirs []float64
	for b.Loop() {
		out, err := exec.Command(peer, peer+".in", peer+".out", strconv.Itoa(rounds)).Output()
		must(b, err)
		for word := range strings.FieldsSeq(string(out)) {
			ns, err := strconv.ParseFloat(word, 64)
			must(b, err)
			var total float64
			for _, energy := range events {
				copy(c.Energy, energy)
				begin := threadNanoseconds()
				_, err = c.Grow(b.Context())
				total += threadNanoseconds() - begin
				must(b, err)
			}
			ours, theirs = append(ours, total), append(theirs, ns)
		}
	}

	labels, err := os.ReadFile(peer + ".out")
	must(b, err)
	var clusters, members int32
	for e, energy := range events {
		clustered(b, c, energy)
		got := grown(b, c)
		for cell, cluster := range got {
			if want := max(int32(binary.NativeEndian.Uint32(labels[4*(e*len(got)+cell):])), 0); cluster != want {
				b.Fatalf("event %d, cell %d: cluster %d, but the peer has %d", e, cell, cluster, want)
			}
			members += min(cluster, 1)
		}
		clusters += slices.Max(got)
	}
	n := float64(len(events))
	median := func(ns []float64) float64 { return slices.Sorted(slices.Values(ns))[len(ns)/2] / n / 1e6 }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms/event")
	b.ReportMetric(median(theirs), "peer-ms/event")
	b.ReportMetric(median(theirs)/median(ours), "speed-up")
	b.ReportMetric(float64(clusters)/n, "clusters")
	b.ReportMetric(float64(members)/n, "clustered-cells")
}
