//go:build !purego

package host

import "github.com/sagitta-hep/sagitta/backends/device"

func flattenAt(l device.Level, f *flattener) {
	switch l {
	case device.AVX512:
		flattenAVX512(f)
	case device.AVX2:
		flattenAVX2(f)
	default:
		f.flatten()
	}
}

// Both equal flattener.flatten, but may write up to flattenStep entries past the last pair.

//go:noescape
func flattenAVX2(f *flattener)

//go:noescape
func flattenAVX512(f *flattener)
