package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/device"
)

// A rig is a workload on a metered queue.
type rig struct {
	workload
	meter *meter
	round round
}

// newRig runs a first round, in which kernels are compiled and buffers grow, and returns its judge.
func newRig(ctx context.Context, w workload, b backends.Backend) (*rig, func() (*Quality, error), error) {
	q, err := b.NewQueue()
	if err != nil {
		return nil, nil, err
	}
	r := &rig{workload: w, meter: newMeter(q)}
	r.round = w.start(r.meter)
	judge, err := r.round(ctx)
	return r, judge, err
}

// each is an event's share of a round's count.
func (r *rig) each(n int) float64 { return float64(n) / float64(r.events) }

// repeat calls take for a time, and at least once.
func repeat(duration time.Duration, take func() error) error {
	const most = 1001
	start := time.Now()
	for range most {
		if err := take(); err != nil || time.Since(start) >= duration {
			return err
		}
	}
	return nil
}

// samples hold a time from each round, under each name.
type samples map[string][]time.Duration

func (s samples) add(name string, d time.Duration) { s[name] = append(s[name], d) }

// median is an event's share of the median time, in ms. Taken for each kernel apart, it does not
// charge any with the pauses of a busy machine.
func (r *rig) median(times []time.Duration) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return float64(times[(len(times)-1)/2]) / float64(time.Millisecond) / float64(r.events)
}

// timed runs a round, and adds its time to walls.
func (r *rig) timed(ctx context.Context, walls *[]time.Duration) error {
	start := time.Now()
	_, err := r.round(ctx)
	*walls = append(*walls, time.Since(start))
	return err
}

// metered runs rounds with a wait after each call, and returns each kernel's calls and wall time.
func (r *rig) metered(ctx context.Context, duration time.Duration) (kernels map[string]Kernel, wallMS float64, err error) {
	var walls []time.Duration
	times := samples{}
	err = repeat(duration, func() error {
		r.meter.calls = map[string]*tally{}
		err := r.timed(ctx, &walls)
		for name, t := range r.meter.calls {
			times.add(name, t.wall)
		}
		return err
	})
	kernels = map[string]Kernel{}
	for name, t := range r.meter.calls {
		ms := r.median(times[name])
		kernels[name] = Kernel{Calls: r.each(t.calls), Items: int64(r.each(t.items) + 0.5), KernelMS: ms, WallMS: ms}
	}
	r.meter.calls = nil
	return kernels, r.median(walls), err
}

// countItems returns kernels with their items in an event. Those are the same on every target, and only
// on the CPU can the host see them.
func countItems(ctx context.Context, w workload) (_ map[string]Kernel, err error) {
	b, err := cpu.New(cpu.Config{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	r, _, err := newRig(ctx, w, b)
	if err != nil {
		return nil, err
	}
	r.meter.counting = true
	kernels, _, err := r.metered(ctx, 0)
	return kernels, err
}

// A measurement is of one event at a time.
type measurement struct {
	Cost
	kernels []Kernel // the slowest first
	quality *Quality
}

// measure leaves out the kernels' calls and wall times on a device, unless it is to be thorough.
func measure(ctx context.Context, w workload, b backends.Backend, duration time.Duration, thorough bool) (*measurement, error) {
	before := residentBytes()
	r, judge, err := newRig(ctx, w, b)
	if r != nil {
		defer func() { _ = r.meter.Close() }() // its work has been waited for
	}
	if err != nil {
		return nil, err
	}
	m := &measurement{Cost: Cost{Hits: w.hits / w.events, ResidentBytes: max(residentBytes()-before, 0)}}
	kernels := map[string]Kernel{}
	profiler, isDevice := r.meter.Queue.(device.Profiler)
	if !isDevice || thorough {
		kernels, m.WallMS, err = r.metered(ctx, duration)
	}
	if isDevice && err == nil {
		err = r.onDevice(ctx, profiler, duration, &m.Cost, kernels)
	}
	for name, k := range kernels {
		k.Kernel = name
		m.kernels = append(m.kernels, k)
	}
	if err == nil && judge != nil {
		m.quality, err = judge()
	}
	slices.SortFunc(m.kernels, func(a, b Kernel) int {
		return cmp.Or(cmp.Compare(b.KernelMS, a.KernelMS), cmp.Compare(a.Kernel, b.Kernel))
	})
	for _, k := range m.kernels {
		m.KernelMS += k.KernelMS
	}
	m.BufferBytes = r.meter.peak
	return m, err
}

// onDevice takes the wall time from rounds of its own, as both timers and waits slow a device, and
// the kernels' times from the device's clock.
func (r *rig) onDevice(ctx context.Context, p device.Profiler, duration time.Duration, cost *Cost, kernels map[string]Kernel) error {
	var walls, transfers []time.Duration
	if err := repeat(duration, func() error { return r.timed(ctx, &walls) }); err != nil {
		return err
	}
	times := samples{}
	err := repeat(duration, func() error {
		p.StartProfile()
		_, err := r.round(ctx)
		profile, stopErr := p.StopProfile()
		var transfer time.Duration
		sums := map[string]time.Duration{}
		for _, step := range profile.Steps {
			if step.Kind == device.LaunchStep {
				sums[step.Operation] += step.Time
			} else {
				transfer += step.Time
			}
		}
		for name, sum := range sums {
			times.add(name, sum)
		}
		transfers, cost.Traffic = append(transfers, transfer), r.traffic(profile)
		return cmp.Or(err, stopErr)
	})
	cost.WallMS, cost.TransferMS = r.median(walls), r.median(transfers)
	// A call with no items launches nothing, and without metered rounds only launches are known.
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(kernels)), maps.Keys(times)) {
		k := kernels[name]
		k.KernelMS = r.median(times[name])
		kernels[name] = k
	}
	return err
}

func (r *rig) traffic(p device.Profile) *Traffic {
	steps, bytes := map[device.StepKind]int{}, map[device.StepKind]int{}
	for _, step := range p.Steps {
		steps[step.Kind]++
		bytes[step.Kind] += step.Bytes
	}
	return &Traffic{
		Launches: r.each(steps[device.LaunchStep]), Copies: r.each(steps[device.UploadStep] + steps[device.DownloadStep]),
		Waits: r.each(p.Waits), UploadBytes: r.each(bytes[device.UploadStep]), DownloadBytes: r.each(bytes[device.DownloadStep]),
	}
}

// throughput is the events a second of several queues that all keep going for a time.
func throughput(ctx context.Context, w workload, b backends.Backend, queues int, duration time.Duration) (float64, error) {
	rigs, rounds, errs := make([]*rig, queues), make([]int, queues), make([]error, queues)
	together := func(do func(i int)) error {
		var group sync.WaitGroup
		for i := range queues {
			group.Go(func() { do(i) })
		}
		group.Wait()
		return cmp.Or(errs...)
	}
	defer func() {
		for _, r := range rigs {
			if r != nil {
				_ = r.meter.Close() // its work has been waited for
			}
		}
	}()
	if err := together(func(i int) { rigs[i], _, errs[i] = newRig(ctx, w, b) }); err != nil {
		return 0, err
	}
	start := time.Now()
	err := together(func(i int) {
		for ; errs[i] == nil && (rounds[i] == 0 || time.Since(start) < duration); rounds[i]++ {
			_, errs[i] = rigs[i].round(ctx)
		}
	})
	took, events := time.Since(start), 0
	for _, n := range rounds {
		events += n * w.events
	}
	return ratio(float64(events), took.Seconds()), err
}

// residentBytes is the process's memory without its garbage, or 0 where the system does not say.
func residentBytes() int {
	debug.FreeOSMemory()
	text, _ := os.ReadFile("/proc/self/statm") // without it there is nothing to scan
	var size, pages int
	if _, err := fmt.Sscan(string(text), &size, &pages); err != nil {
		return 0
	}
	return pages * os.Getpagesize()
}
