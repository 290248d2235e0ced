package kerneltest

import (
	"testing"
	"unsafe"
)

// Guarded returns a copy of s that touches a protected page, at its end or at its start.
func Guarded[T any](t testing.TB, s []T, atEnd bool) []T {
	g := &guarded{atEnd: atEnd}
	t.Cleanup(g.free)
	return append(unsafe.Slice((*T)(g.allocate(len(s)*int(unsafe.Sizeof(s[0])))), len(s))[:0], s...)
}
