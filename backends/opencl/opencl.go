// Package opencl runs kernels on devices that have OpenCL 1.2 or later.
//
// The system's OpenCL library is loaded on first use, so a program that imports this package needs
// no cgo and starts on a machine without it. Nothing here falls back to the CPU backend.
package opencl

import (
	"errors"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/internal/accel"
	"github.com/sagitta-hep/sagitta/backends/internal/cl"
)

// ErrUnavailable is matched by the error of a machine that has no OpenCL device.
var ErrUnavailable = errors.New("opencl: not available")

var family = accel.Family[cl.Device]{Name: "opencl", Unavailable: ErrUnavailable, List: cl.Devices}

// Devices lists the devices of all installed drivers, GPUs first. If there is none, the error
// matches [ErrUnavailable] and says what to install.
func Devices() ([]backends.Info, error) { return family.Devices() }

// Open returns a backend for the device at that index of [Devices]. Kernels are compiled when they
// are first run.
func Open(index int) (backends.Backend, error) { return family.Open(index) }

// MayHaveGPU is false if the machine shows no GPU. Unlike [Devices], it loads no driver.
func MayHaveGPU() bool { return cl.MayHaveGPU() }
