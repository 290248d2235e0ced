package devicetest

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cuda"
	"github.com/sagitta-hep/sagitta/backends/internal/accel"
	"github.com/sagitta-hep/sagitta/backends/internal/cu"
	"github.com/sagitta-hep/sagitta/backends/internal/cudatest"
	"github.com/sagitta-hep/sagitta/backends/internal/nvrtc"
)

// cudaLibraries are those of a GPU if one can be used, and otherwise the test double.
var cudaLibraries = sync.OnceValues(func() (cu.Libraries, error) {
	chosen := cu.Chosen()
	_, noGPU := chosen.Devices()
	if noGPU == nil {
		return chosen, nil
	}
	if required("gpu") {
		return chosen, fmt.Errorf("%s lists gpu, so the test double will not do: %w", requireVariable, noGPU)
	}
	double, err := cudatest.Load()
	if err != nil {
		return chosen, errors.Join(noGPU, err)
	}
	return cu.Libraries{Driver: double.Path, Compiler: double.Path}, nil
})

var sharedCUDA = sync.OnceValues(func() (backends.Backend, error) {
	libraries, err := cudaLibraries()
	if err != nil {
		return nil, err
	}
	return accel.Family[cu.Device]{Name: "cuda", Unavailable: cuda.ErrUnavailable, List: libraries.Devices}.Open(0)
})

// CUDA returns the first GPU or, without one, the test double. If that cannot be built either, the
// test is skipped, as by [Missing].
func CUDA(t testing.TB) backends.Backend {
	t.Helper()
	b, err := sharedCUDA()
	NeedCUDATools(t, err)
	t.Log("on", b.Info().Name)
	return borrowed{b}
}

// UseCUDA sets the environment, so that the backend "cuda" is what [CUDA] returns.
func UseCUDA(t testing.TB) {
	t.Helper()
	libraries, err := cudaLibraries()
	NeedCUDATools(t, err)
	useLibraries(t, libraries)
}

// UseCUDADouble sets the environment, so that the backend "cuda" is the test double, with two devices.
func UseCUDADouble(t testing.TB) *cudatest.Double {
	t.Helper()
	double, err := cudatest.Load()
	NeedCUDATools(t, err)
	useLibraries(t, cu.Libraries{Driver: double.Path, Compiler: double.Path})
	return double
}

func useLibraries(t testing.TB, l cu.Libraries) {
	t.Setenv(cu.DriverVariable, l.Driver)
	t.Setenv(nvrtc.PathVariable, l.Compiler)
}

// NeedCUDATools ends a test on an error of package cudatest: as by [Missing] for want of tools.
func NeedCUDATools(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, cudatest.ErrNoTools) {
		Missing(t, "cuda", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
