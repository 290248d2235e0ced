package cu

import (
	"fmt"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// check turns the result of a call into an error.
func (a *api) check(call string, r result) error {
	switch r {
	case success:
		return nil
	case errorOutOfMemory:
		return fmt.Errorf("%s: %w", call, device.ErrOutOfMemory)
	}
	return a.failure(call, r)
}

func (a *api) failure(call string, r result) error {
	var name *byte
	if a.GetErrorName(r, &name) != success || name == nil {
		return fmt.Errorf("%s: CUDA error %d", call, r)
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(name), n)) != 0 {
		n++
	}
	return fmt.Errorf("%s: %s", call, unsafe.String(name, n))
}
