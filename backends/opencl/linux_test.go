//go:build linux && (amd64 || arm64)

package opencl_test

import (
	"errors"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/backends/opencl"
)

func TestNoDriverIsAnErrorWithAdvice(t *testing.T) {
	if !inFreshProcess(t, "OCL_ICD_VENDORS="+t.TempDir(), "OCL_ICD_FILENAMES=") {
		return
	}
	_, listErr := opencl.Devices()
	_, openErr := opencl.Open(0)
	for _, err := range []error{listErr, openErr} {
		if !errors.Is(err, opencl.ErrUnavailable) || !strings.Contains(err.Error(), "pocl-opencl-icd") {
			t.Errorf("got error %v", err)
		}
	}
}

func handler(t *testing.T, signal syscall.Signal) uint64 {
	var action [4]uint64
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0); errno != 0 {
		t.Fatal(errno)
	}
	return action[0]
}

// The driver's cache is empty, so that its compiler runs too.
func TestGoKeepsItsSignalHandlers(t *testing.T) {
	before := make(map[syscall.Signal]uint64)
	for signal := syscall.SIGHUP; signal <= syscall.SIGSYS; signal++ {
		before[signal] = handler(t, signal)
	}
	delete(before, syscall.SIGFPE)
	b := devicetest.OpenCL(t)
	if !inFreshProcess(t, "POCL_CACHE_DIR="+t.TempDir()) {
		return
	}
	w, err := backends.NewWorkspace(b)
	if err != nil {
		t.Fatal(err)
	}
	_, err = backends.Reduce(w, backends.Sum, []int32{1})
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	for signal, want := range before {
		if got := handler(t, signal); got != want {
			t.Errorf("the handler of %q is at %#x, and was at %#x", signal, got, want)
		}
	}

	var faults sync.WaitGroup
	for range 4 {
		faults.Go(func() {
			for range 100 {
				if !faultsOn(nil) {
					t.Error("a nil dereference did not panic")
				}
			}
		})
	}
	faults.Wait()
}

func faultsOn(p *int) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	*p = 1
	return false
}
