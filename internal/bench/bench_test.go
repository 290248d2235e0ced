package bench

import (
	"context"
	"encoding/xml"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/detgeom"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func small(backend string, scans ...string) Config {
	return Config{
		Detector: detgeom.CMSBarrel(), Tracking: sagitta.Config{Backend: backend, Threads: 2},
		Workloads: []string{"tracking"}, Pileup: 3, Scans: scans, Progress: func(string) {},
	}
}

// shorten makes a scan stop at its first values.
func shorten(t *testing.T, name string, values int) {
	whole := scans[name]
	t.Cleanup(func() { scans[name] = whole })
	scans[name] = scan{whole.axis, whole.values[:values], whole.at}
}

// checkChains also requires that every target has the same calls and results.
func checkChains(t *testing.T, r *Report) {
	t.Helper()
	calls := map[string]float64{}
	for _, c := range r.Chains {
		var share, ms float64
		for _, k := range r.Results {
			if k.Where != c.Where {
				continue
			}
			if first, ok := calls[k.Kernel]; ok && first != k.Calls || k.Calls == 0 {
				t.Errorf("got %+v, where the first target had %g calls", k, first)
			}
			calls[k.Kernel], share, ms = k.Calls, share+k.Share, ms+k.KernelMS
		}
		if !(math.Abs(share-1) < 1e-9 && math.Abs(ms-c.KernelMS) < 1e-9 && c.WallMS > 0 && c.EventsPerSecond > 0 && c.BufferBytes > 12*c.Hits) {
			t.Errorf("the kernels have %g ms and a share of %g in %+v", ms, share, c)
		}
		if c.Efficiency < 0.5 || *c.Quality != *r.Chains[0].Quality {
			t.Errorf("%s: got %+v", c.Target, c.Quality)
		}
	}
}

func TestEveryLevelIsMeasured(t *testing.T) {
	t.Setenv("SAGITTA_CPU", "")
	r, err := Run(t.Context(), small("cpu"))
	must(t, err)
	var targets []string
	for _, c := range r.Chains {
		if targets = append(targets, c.Target); c.Traffic != nil || c.TransferMS != 0 {
			t.Errorf("the CPU has traffic: %+v", c)
		}
	}
	if want := append(cpu.Levels(), cpu.Levels()[0]+"-x2"); !slices.Equal(targets, want) {
		t.Errorf("got %v, want %v", targets, want)
	}
	checkChains(t, r)
}

func TestDeviceReportsItsTraffic(t *testing.T) {
	devicetest.OpenCL(t)
	r, err := Run(t.Context(), small("cpu,opencl"))
	must(t, err)
	checkChains(t, r)
	c := r.Chains[len(r.Chains)-1]
	if c.InFlight != 4 || c.Launches < 10 || c.Waits < 1 || c.Waits > 4 || c.UploadBytes < 12*float64(c.Hits) || c.DownloadBytes == 0 {
		t.Errorf("got %+v and %+v", c, c.Traffic)
	}
}

func TestEveryWorkloadIsJudged(t *testing.T) {
	t.Setenv("SAGITTA_CPU", "generic")
	c := small("cpu")
	c.Workloads, c.Tracking.Threads = Workloads(), 1
	r, err := Run(t.Context(), c)
	must(t, err)
	for i, name := range c.Workloads {
		if name == "svt-fit" || name == "calo" || strings.HasPrefix(name, "fit") {
			continue // their input has no truth
		}
		if chain := r.Chains[i]; chain.Workload != name || chain.Quality == nil || chain.Efficiency < 0.5 {
			t.Errorf("%s: got %+v and %+v", name, chain, chain.Quality)
		}
	}
}

func TestScansArePlotted(t *testing.T) {
	shorten(t, "tracks", 2)
	shorten(t, "grid", 2)
	shorten(t, "pileup", 1)
	r, err := Run(t.Context(), small("cpu", "tracks", "grid", "pileup"))
	must(t, err)
	if len(r.Scans) != 5 {
		t.Fatalf("got %+v", r.Scans)
	}
	for _, p := range r.Scans {
		if p.Quality == nil || p.Efficiency < 0.5 || (p.Batch > 1) != (p.Scan == "tracks") || len(p.StageMS) < 3 {
			t.Errorf("got %+v", p)
		}
	}
	if coarse, fine := r.Scans[2], r.Scans[3]; coarse.BufferBytes >= fine.BufferBytes {
		t.Errorf("a finer grid takes no more memory: %+v and %+v", coarse, fine)
	}
	dir := t.TempDir()
	must(t, r.WritePlots(dir))
	for _, name := range []string{"tracking-kernels", "scan-tracks", "scan-grid", "scan-pileup", "scan-pileup-memory"} {
		text, err := os.ReadFile(filepath.Join(dir, name+".svg"))
		must(t, err)
		must(t, xml.Unmarshal(text, new(struct{})))
		if strings.Contains(string(text), "NaN") || !strings.Contains(string(text), r.Chains[0].Target) {
			t.Errorf("%s has a NaN, or no legend", name)
		}
	}
}

func TestEventsOverTheBudget(t *testing.T) {
	shorten(t, "pileup", 1)
	c := small("cpu", "pileup")
	c.Tracking.WorkBudget = 1
	r, err := Run(t.Context(), c)
	if err == nil || len(r.Failed) != 1 || len(r.Scans) != 1 || !strings.Contains(r.Scans[0].Refused, "work budget") {
		t.Fatalf("got %v and %+v", err, r)
	}
	must(t, r.WritePlots(t.TempDir()))
}

func TestCancelledRunKeepsItsFigures(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := small("cpu", "grid")
	c.Progress = func(step string) {
		if strings.Contains(step, "cells") {
			cancel()
		}
	}
	r, err := Run(ctx, c)
	if !errors.Is(err, context.Canceled) || len(r.Chains) == 0 || len(r.Scans)+len(r.Failed) != 0 {
		t.Errorf("got %v and %+v", err, r)
	}
}

func TestMeterCountsCandidatesAndKeepsFailures(t *testing.T) {
	m := newMeter(devicetest.Queue(t, devicetest.CPU(t)))
	m.calls, m.counting = map[string]*tally{}, true
	ranges := device.Copy(m, []device.Range{{Begin: 0, End: 3}, {Begin: 5, End: 2}, {Begin: 7, End: 9}, {Begin: 0, End: 100}})
	var out device.List[int32]
	out.Reset(m, 1)
	nothing := device.Expand[struct{}, int32]{Kernel: device.Kernel{
		Name: "nothing", Shape: device.ExpandShape, RowSize: 4, Generic: func(*device.Chunk) int32 { return 0 },
	}}
	nothing.Run(m, device.RangesOf(ranges, device.Count{Max: 4, OnDevice: device.Copy(m, []int32{3})}, 1000), &struct{}{}, &out)
	must(t, m.Wait())
	if got := m.calls["nothing"]; got.calls != 1 || got.items != 5 {
		t.Errorf("got %+v, want 5 items", got)
	}

	m.Free(unsafe.Pointer(new(int)))
	out.Reset(m, 1)
	if err := m.Wait(); !errors.Is(err, device.ErrNotBuffer) {
		t.Errorf("got %v", err)
	}
}
