//go:build linux || darwin

package pages

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// mapRegion maps whole huge pages, and one more so that they can be aligned.
func mapRegion(size int) (Region, error) {
	size = roundUp(size, hugePage)
	mapping, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return Region{}, fmt.Errorf("mapping %d bytes: %w", size, err)
	}
	bytes := aligned(mapping, hugePage)[:size]
	preferHugePages(bytes)
	return Region{Bytes: bytes, mapping: mapping}, nil
}

func unmap(mapping []byte) {
	_ = unix.Munmap(mapping) // fails only on what Mmap did not return
}
