//go:build !amd64 || purego

package bitslice

import "github.com/sagitta-hep/sagitta/backends/device"

func stepsOf(device.Level) *steps { return portableSteps() }
