//go:build !linux && !darwin

package pages

func mapRegion(size, _ int) (Region, error) { return heapRegion(size), nil }

func discard([]byte) {}

func unmap([]byte) {}
