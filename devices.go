package sagitta

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/cuda"
	"github.com/sagitta-hep/sagitta/backends/opencl"
)

// Devices lists the processors that this machine offers, the CPU first. missing says why each
// backend that has none has none.
func Devices() (found []backends.Info, missing []error) {
	if b, err := cpu.New(cpu.Config{}); err != nil {
		missing = append(missing, err)
	} else {
		found = append(found, b.Info())
		if err := b.Close(); err != nil {
			missing = append(missing, err)
		}
	}
	for _, list := range []func() ([]backends.Info, error){cuda.Devices, opencl.Devices} {
		devices, err := list()
		if err != nil {
			missing = append(missing, err)
		}
		found = append(found, devices...)
	}
	return found, missing
}

// firstGPU returns the GPU that "auto" takes. [Devices] reports why a backend has none.
func firstGPU() (gpu backends.Info, ok bool) {
	devices, _ := cuda.Devices()
	if len(devices) == 0 && opencl.MayHaveGPU() {
		devices, _ = opencl.Devices()
	}
	if i := slices.IndexFunc(devices, func(d backends.Info) bool { return d.GPU }); i >= 0 {
		return devices[i], true
	}
	return gpu, false
}

var openers = map[string]func(index int) (backends.Backend, error){"cuda": cuda.Open, "opencl": opencl.Open}

// OpenBackend opens one processor, for [Config.Device] or any package that takes a backend. The name and
// the threads are as in [Config], and have the same defaults.
func OpenBackend(name string, threads int) (backends.Backend, error) {
	c, err := Config{Backend: name, Threads: threads}.withDefaults()
	var b backends.Backend
	if err == nil {
		b, err = openBackend(c)
	}
	if err != nil {
		return nil, prefixed(err)
	}
	return b, nil
}

// borrowed is a backend that its owner closes.
type borrowed struct{ backends.Backend }

func (borrowed) Close() error { return nil }

func openBackend(c Config) (backends.Backend, error) {
	if c.Device != nil {
		return borrowed{c.Device}, nil
	}
	name, number, numbered := strings.Cut(c.Backend, ":")
	var index uint64
	if numbered {
		var err error
		if index, err = strconv.ParseUint(number, 10, 16); err != nil {
			return nil, fmt.Errorf("%w: in backend %q, %q is not a device's number", ErrConfig, c.Backend, number)
		}
	}
	switch {
	case openers[name] != nil:
		return openers[name](int(index))
	case c.Backend == "auto":
		// A GPU that fails to open is an error, and no reason to take the CPU.
		if gpu, ok := firstGPU(); ok {
			return openers[gpu.Backend](gpu.Index)
		}
	case c.Backend != "cpu":
		return nil, fmt.Errorf("%w: backend %q is not one of auto, cpu, opencl, cuda, opencl:N and cuda:N", ErrConfig, c.Backend)
	}
	return cpu.New(cpu.Config{Threads: c.Threads})
}
