// Package cuda runs kernels on NVIDIA's GPUs, on Linux, with a driver for CUDA 12 or later.
//
// The driver and the compiler, NVRTC, are loaded on first use, so a program that imports this
// package needs no cgo and starts on a machine without them. Nothing here falls back to the CPU
// backend. docs/tracking/gpu.md lists the environment variables that it reads.
package cuda

import (
	"errors"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/internal/accel"
	"github.com/sagitta-hep/sagitta/backends/internal/cu"
)

// ErrUnavailable is matched by the error of a machine that lacks the driver, a GPU or NVRTC.
var ErrUnavailable = errors.New("cuda: not available")

var family = accel.Family[cu.Device]{
	Name: "cuda", Unavailable: ErrUnavailable,
	List: func() ([]cu.Device, error) { return cu.Chosen().Devices() },
}

// Devices lists the GPUs in the driver's order. If there is none, the error matches
// [ErrUnavailable] and says what to install.
func Devices() ([]backends.Info, error) { return family.Devices() }

// Open returns a backend for the device at that index of [Devices]. Kernels are compiled when they
// are first run, and kept on disk.
func Open(index int) (backends.Backend, error) { return family.Open(index) }
