package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/cuda"
	"github.com/sagitta-hep/sagitta/backends/opencl"
	"github.com/sagitta-hep/sagitta/detgeom"
)

// A target is a device, or the CPU at one level with some threads.
type target struct {
	name     string
	info     backends.Info
	inFlight int  // events that keep it busy
	scans    bool // whether scans run on it
	backend  backends.Backend
}

func (t *target) where() Where { return Where{t.info.Backend, t.name} }

// open leaves backend set, so that a device compiles its kernels once.
func (t *target) open() (err error) {
	t.backend, err = t.newBackend(t.info.Threads)
	return err
}

func (t *target) newBackend(threads int) (backends.Backend, error) {
	switch t.info.Backend {
	case "opencl":
		return opencl.Open(t.info.Index)
	case "cuda":
		return cuda.Open(t.info.Index)
	}
	return cpu.New(cpu.Config{Level: t.info.Level, Threads: threads})
}

// throughput gives each event on the CPU a thread of its own.
func (t *target) throughput(ctx context.Context, w workload, duration time.Duration) (_ float64, err error) {
	b := t.backend
	if t.info.Backend == "cpu" {
		if b, err = t.newBackend(t.info.Threads - t.inFlight + 1); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, b.Close()) }()
	}
	return throughput(ctx, w, b, t.inFlight, duration)
}

// findTargets lets the library check the settings and the backends' names, and fill in the defaults.
func findTargets(det *detgeom.Detector, c sagitta.Config) (targets []*target, filled sagitta.Config, err error) {
	names := strings.Split(c.Backend, ",")
	if c.Backend == "all" {
		names = []string{"cpu"}
		found, _ := sagitta.Devices() // 'sagitta devices' says why others are missing
		for _, d := range found {
			if d.Backend != "cpu" {
				names = append(names, deviceName(d))
			}
		}
	}
	for _, c.Backend = range names {
		r, err := sagitta.New(det, c)
		if err != nil {
			return nil, filled, err
		}
		filled = r.Config()
		if info := r.Backend(); info.Backend == "cpu" {
			targets = append(targets, cpuTargets(info, c.Queues)...)
		} else {
			targets = append(targets, &target{name: deviceName(info), info: info, inFlight: filled.Queues, scans: true})
		}
		if err := r.Close(); err != nil {
			return nil, filled, err
		}
	}
	return targets, filled, nil
}

func deviceName(d backends.Info) string { return fmt.Sprintf("%s:%d", d.Backend, d.Index) }

// cpuTargets are one thread at each level from the CPU's down, and then all threads at its own.
func cpuTargets(info backends.Info, queues int) (targets []*target) {
	levels := cpu.Levels()
	for _, level := range levels[slices.Index(levels, info.Level):] {
		one := info
		one.Level, one.Threads = level, 1
		targets = append(targets, &target{name: level, info: one, inFlight: 1, scans: level == info.Level})
	}
	if n := info.Threads; n > 1 {
		targets = append(targets, &target{name: fmt.Sprintf("%s-x%d", info.Level, n), info: info, inFlight: min(n, cmp.Or(queues, n))})
	}
	return targets
}
