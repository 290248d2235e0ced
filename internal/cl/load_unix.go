//go:build (linux || darwin) && (amd64 || arm64) && !android

package cl

import (
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

// load finds the library's functions.
func load() error {
	path := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		path = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("%w; install an OpenCL loader (on Debian, ocl-icd-libopencl1) and %s", err, driverAdvice)
	}
	for _, f := range library {
		if f.address, err = purego.Dlsym(handle, f.name); err != nil {
			return fmt.Errorf("%s is older than OpenCL 1.2: %w", path, err)
		}
	}
	return nil
}

func invoke(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
