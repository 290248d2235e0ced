package cl

import (
	"fmt"
	"runtime"

	"github.com/sagitta-hep/sagitta/backends/internal/dylib"
)

// load finds the library's functions.
func load() error {
	path := "libOpenCL.so.1"
	if runtime.GOOS == "darwin" {
		path = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	loaded, err := dylib.Open(path)
	if err != nil {
		return fmt.Errorf("%w; install an OpenCL loader (on Debian, ocl-icd-libopencl1) and %s", err, driverAdvice)
	}
	for _, f := range library {
		if f.address, err = loaded.Symbol(f.name); err != nil {
			return fmt.Errorf("%s is older than OpenCL 1.2: %w", path, err)
		}
	}
	return nil
}
