//go:build linux || darwin

package pages

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// mapRegion maps whole huge pages, and one more so that they can be aligned. A short tail is left
// to small pages.
func mapRegion(size int) (Region, error) {
	mapping, err := unix.Mmap(-1, 0, roundUp(size, hugePage)+hugePage, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return Region{}, fmt.Errorf("mapping %d bytes: %w", size, err)
	}
	bytes := aligned(mapping, hugePage)
	preferHugePages(bytes[:roundUp(size-worthHugePage, hugePage)])
	return Region{Bytes: bytes[:size], mapping: mapping}, nil
}

func unmap(mapping []byte) {
	_ = unix.Munmap(mapping) // fails only on what Mmap did not return
}
