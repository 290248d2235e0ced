//go:build !purego

package host

import "golang.org/x/sys/cpu"

// Best is the highest level that this machine and build can run.
func Best() Level {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return Generic
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL:
		return AVX512
	}
	return AVX2
}

func (l Level) flatten(f *flattener) {
	switch l {
	case AVX512:
		flattenAVX512(f)
	case AVX2:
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
