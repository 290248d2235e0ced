package sagitta

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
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
	devices, err := opencl.Devices()
	if err != nil {
		missing = append(missing, err)
	}
	return append(found, devices...), missing
}

var errNoCUDA = errors.New(`there is no CUDA backend in this release; "opencl" runs on NVIDIA's cards too`)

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
		// A machine without OpenCL has no GPU to prefer. One whose GPU fails to open gets that error.
		devices, _ := opencl.Devices()
		for _, d := range devices {
			if d.GPU {
				return opencl.Open(d.Index)
			}
		}
	case c.Backend != "cpu":
		return nil, fmt.Errorf("%w: backend %q is not one of auto, cpu, opencl and opencl:N", ErrConfig, c.Backend)
	}
	return cpu.New(cpu.Config{Threads: c.Threads})
}
