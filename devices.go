package sagitta

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/backends/opencl"
	"github.com/sagitta-hep/sagitta/internal/cl"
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
	devices, err := opencl.Devices()
	if err != nil {
		missing = append(missing, err)
	}
	return append(found, devices...), missing
}

var errNoCUDA = errors.New(`there is no CUDA backend in this release; "opencl" runs on NVIDIA's cards too`)

func firstGPU() (index int, ok bool) {
	if !cl.MayHaveGPU() {
		return 0, false
	}
	devices, _ := opencl.Devices() // without OpenCL there is no GPU to prefer
	index = slices.IndexFunc(devices, func(d backends.Info) bool { return d.GPU })
	return index, index >= 0
}

func openBackend(c Config) (backends.Backend, error) {
	name, number, numbered := strings.Cut(c.Backend, ":")
	var index uint64
	if numbered {
		var err error
		if index, err = strconv.ParseUint(number, 10, 16); err != nil {
			return nil, fmt.Errorf("%w: in backend %q, %q is not a device's number", ErrConfig, c.Backend, number)
		}
	}
	switch {
	case name == "opencl":
		return opencl.Open(int(index))
	case name == "cuda":
		return nil, errNoCUDA
	case c.Backend == "auto":
		// A GPU that fails to open is an error, and no reason to take the CPU.
		if index, ok := firstGPU(); ok {
			return opencl.Open(index)
		}
	case c.Backend != "cpu":
		return nil, fmt.Errorf("%w: backend %q is not one of auto, cpu, opencl and opencl:N", ErrConfig, c.Backend)
	}
	return cpu.New(cpu.Config{Threads: c.Threads})
}
