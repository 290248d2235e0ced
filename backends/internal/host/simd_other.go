//go:build !amd64 || purego

package host

import "github.com/sagitta-hep/sagitta/backends/device"

func flattenAt(_ device.Level, f *flattener) { f.flatten() }
