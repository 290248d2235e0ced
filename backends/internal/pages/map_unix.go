//go:build linux || darwin

package pages

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// mapRegion maps whole huge pages, and one more so that they can be aligned. The first head bytes,
// and a short tail, are left to small pages.
func mapRegion(size, head int) (Region, error) {
	mapping, err := unix.Mmap(-1, 0, roundUp(size, hugePage)+hugePage, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return Region{}, fmt.Errorf("mapping %d bytes: %w", size, err)
	}
	bytes := aligned(mapping, hugePage)
	if end := roundUp(size-worthHugePage, hugePage); end > head {
		preferHugePages(bytes[head:end])
	}
	return Region{Bytes: bytes[:size], mapping: mapping}, nil
}

// discard gives back the pages that lie wholly within b, which is part of a mapping and at least a page long.
func discard(b []byte) {
	page := unix.Getpagesize()
	b = aligned(b, uintptr(page))
	_ = unix.Madvise(b[:len(b)&^(page-1)], unix.MADV_DONTNEED) // at worst they stay
}

func unmap(mapping []byte) {
	_ = unix.Munmap(mapping) // fails only on what Mmap did not return
}
