package cuda_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cuda"
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

func wantUnavailable(t *testing.T, advice string) {
	t.Helper()
	_, listErr := cuda.Devices()
	_, openErr := cuda.Open(0)
	for _, err := range []error{listErr, openErr} {
		if !errors.Is(err, cuda.ErrUnavailable) || !strings.Contains(err.Error(), advice) {
			t.Errorf("got error %v, want %q", err, advice)
		}
	}
}

func TestNoDriverIsAnErrorWithAdvice(t *testing.T) {
	if runtime.GOOS != "linux" {
		wantUnavailable(t, "needs Linux")
		return
	}
	for _, library := range []string{filepath.Join(t.TempDir(), "none.so"), "libc.so.6"} {
		t.Setenv("SAGITTA_CUDA_DRIVER", library)
		wantUnavailable(t, "install NVIDIA's driver")
	}
}

func TestNoCompilerOrNoGPUIsAnErrorWithAdvice(t *testing.T) {
	devicetest.UseCUDADouble(t)
	t.Setenv("SAGITTA_NVRTC", filepath.Join(t.TempDir(), "none.so"))
	wantUnavailable(t, "the driver has a GPU, but SAGITTA_NVRTC=")

	double := devicetest.UseCUDADouble(t)
	for result, advice := range map[uint32]string{100: "finds no GPU", 34: "stub", 999: "check that nvidia-smi works"} {
		t.Setenv("SAGITTA_NVRTC", filepath.Join(t.TempDir(), "new.so")) // so that the driver is asked again
		double.FailNext("cuInit", result)
		wantUnavailable(t, advice)
	}
}

func workspace(t *testing.T, index int) (backends.Backend, *backends.Workspace) {
	t.Helper()
	b, err := cuda.Open(index)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
	})
	w, err := backends.NewWorkspace(b)
	if err != nil {
		t.Fatal(err)
	}
	return b, w
}

func wantScan(t *testing.T, w *backends.Workspace) {
	t.Helper()
	if got, err := w.Scan([]int32{3, 0, 2}); err != nil || !slices.Equal(got, []int32{0, 3, 3, 5}) {
		t.Errorf("got %v and error %v", got, err)
	}
}

func TestEveryDeviceWorks(t *testing.T) {
	devicetest.UseCUDA(t)
	devices, err := cuda.Devices()
	if err != nil {
		t.Fatal(err)
	}
	for i, info := range devices {
		b, w := workspace(t, i)
		if b.Info() != info || info.Backend != "cuda" || info.Index != i || info.Name == "" || info.Threads < 1 || info.Memory < 1 || !info.GPU {
			t.Errorf("device %d is %+v, and opened as %+v", i, info, b.Info())
		}
		wantScan(t, w)
	}
	if _, err := cuda.Open(len(devices)); err == nil || !strings.Contains(err.Error(), "there is no device") {
		t.Errorf("got error %v", err)
	}
}

func TestOutOfMemoryLeavesTheBackendUsable(t *testing.T) {
	double := devicetest.UseCUDADouble(t)
	_, w := workspace(t, 0)
	defer double.SetFreeBytes(0, double.SetFreeBytes(0, 100000))
	if _, err := w.Scan(make([]int32, 50000)); !errors.Is(err, device.ErrOutOfMemory) {
		t.Errorf("got error %v", err)
	}
	wantScan(t, w)
}
