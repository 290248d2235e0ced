package pages

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestUntouchedCapacityIsNotResident(t *testing.T) {
	var a Arena
	defer a.Release()
	b := alloc(t, &a, 256<<20)
	b[0] = 1
	mapping := a.buffers[unsafe.Pointer(&b[0])].mapping
	present := make([]byte, len(mapping)/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapping[0])), uintptr(len(mapping)), uintptr(unsafe.Pointer(&present[0])))
	if errno != 0 {
		t.Fatal(errno)
	}
	resident := 0
	for _, page := range present {
		resident += int(page&1) * os.Getpagesize()
	}
	if resident == 0 || resident > hugePage {
		t.Errorf("touching one byte made %d resident", resident)
	}
}
