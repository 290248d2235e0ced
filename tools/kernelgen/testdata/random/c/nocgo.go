//go:build !cgo

package c

import (
	"github.com/sagitta-hep/sagitta/internal/device"
	"github.com/sagitta-hep/sagitta/internal/kerneltest"
)

// Forms returns the kernel as the C compiler built it, if there is one.
func Forms(*device.Kernel) []kerneltest.Form { return nil }
