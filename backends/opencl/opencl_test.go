package opencl_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/backends/opencl"
)

// inFreshProcess reports whether this is the process in which the test runs alone, with no driver
// loaded. If it is not, it runs that process with the extra environment.
func inFreshProcess(t *testing.T, env ...string) bool {
	t.Helper()
	const marker = "SAGITTA_TEST_CHILD"
	if os.Getenv(marker) != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(append(os.Environ(), marker+"=1"), env...)
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func TestDevicesCanBeOpenedAndClosed(t *testing.T) {
	devicetest.OpenCL(t)
	devices, err := opencl.Devices()
	if err != nil {
		t.Fatal(err)
	}
	for i, info := range devices {
		if info.Backend != "opencl" || info.Index != i || info.Name == "" || info.Threads < 1 || info.Memory < 1 {
			t.Errorf("device %d is %+v", i, info)
		}
		b, err := opencl.Open(i)
		if err != nil {
			t.Fatal(err)
		}
		w, err := backends.NewWorkspace(b)
		if err := errors.Join(err, b.Close(), b.Close()); err != nil || b.Info() != info {
			t.Fatalf("device %d opened as %+v, with error %v", i, b.Info(), err)
		}
		if _, err := w.Scan(nil); !errors.Is(err, device.ErrClosed) {
			t.Errorf("after its backend was closed, a workspace gave error %v", err)
		}
	}
	for _, index := range []int{-1, len(devices)} {
		if _, err := opencl.Open(index); err == nil || !strings.Contains(err.Error(), "there is no device") {
			t.Errorf("device %d gave error %v", index, err)
		}
	}
}

func TestCompilerLogIsInTheError(t *testing.T) {
	q := devicetest.Queue(t, devicetest.OpenCL(t))
	source := "SG_KERNEL void broken(int max_n, SG_GLOBAL const int* count) { max_n = undeclared_name; }"
	q.Launch(device.Launch{Kernel: &device.Kernel{Name: "broken", Source: &source}, Items: device.Ranges{Count: device.N(1)}})
	if err := q.Wait(); err == nil || !strings.Contains(err.Error(), "undeclared_name") {
		t.Errorf("got error %v", err)
	}
}
