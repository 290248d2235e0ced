//go:build amd64 || arm64

package signals

import (
	"syscall"
	"unsafe"
)

// An action is the kernel's struct sigaction. The C library's is another, and its sigaction would
// not put back exactly what Go installed.
type action struct{ handler, flags, restorer, mask uint64 }

// handlers holds the actions by signal number.
type handlers [65]action

// sigaction fails only on a signal whose action nobody can change.
func sigaction(signal int, set, old *action) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(old.mask), 0, 0)
}

func save() *handlers {
	h := new(handlers)
	for signal := 1; signal < len(h); signal++ {
		sigaction(signal, nil, &h[signal])
	}
	return h
}

func (h *handlers) restore() {
	for signal, now := range save() {
		if now != h[signal] && !leftAlone(signal) {
			sigaction(signal, &h[signal], nil)
		}
	}
}

// leftAlone includes the two signals that the C library installs when it first needs them, for its
// threads' cancellation and credentials.
func leftAlone(signal int) bool {
	return signal == int(syscall.SIGFPE) || signal == 32 || signal == 33
}
