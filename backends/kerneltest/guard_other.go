//go:build !unix

package kerneltest

import "unsafe"

// guarded hands out plain memory on systems without mprotect.
type guarded struct{ atEnd bool }

func (*guarded) allocate(bytes int) unsafe.Pointer { return heap(bytes) }

func (*guarded) free() {}
