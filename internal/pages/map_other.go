//go:build !linux && !darwin

package pages

func mapRegion(size int) (Region, error) { return heapRegion(size), nil }

func discard([]byte) {}

func unmap([]byte) {}
