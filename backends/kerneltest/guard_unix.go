//go:build unix

package kerneltest

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded hands out memory that touches a protected page, at its start or at its end.
type guarded struct {
	atEnd    bool
	mappings [][]byte
}

func (g *guarded) allocate(bytes int) unsafe.Pointer {
	page := os.Getpagesize()
	size := (bytes/page + 1) * page
	m, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		g.mappings = append(g.mappings, m)
		err = unix.Mprotect(m[page:][:size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		panic(err)
	}
	if g.atEnd {
		return unsafe.Pointer(&m[page+size-bytes])
	}
	return unsafe.Pointer(&m[page])
}

func (g *guarded) free() {
	for _, m := range g.mappings {
		_ = unix.Munmap(m) // fails only for an address that Mmap did not return
	}
}
