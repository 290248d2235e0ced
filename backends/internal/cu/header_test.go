package cu_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/sagitta-hep/sagitta/backends/devicetest"
	"github.com/sagitta-hep/sagitta/backends/internal/cu"
	"github.com/sagitta-hep/sagitta/backends/internal/cudatest"
)

func bindings() cudatest.Bindings {
	return cudatest.Bindings{
		Header: "cuda.h", Functions: reflect.TypeFor[cu.API](), Prefix: "cu", Constants: "api.go",
		Structs: map[string]reflect.Type{"CUDA_KERNEL_NODE_PARAMS": reflect.TypeFor[cu.KernelNodeParams]()},
	}
}

func TestBindingsMatchTheHeader(t *testing.T) { devicetest.NeedCUDATools(t, bindings().Check()) }

func TestWrongBindingsAreCaught(t *testing.T) {
	b := bindings()
	devicetest.NeedCUDATools(t, b.Check())
	b.Functions = reflect.TypeFor[struct {
		MemFree        func(p uint64) uint32               `c:"cuMemFree"`
		DeviceTotalMem func(bytes *uint32, d int32) uint32 `c:"cuDeviceTotalMem_v2"`
		StreamCreate   func(s *uintptr) uint32             `c:"cuStreamCreate"`
	}]()
	b.Structs["CUDA_KERNEL_NODE_PARAMS"] = reflect.TypeFor[struct {
		Y uint32 `c:"gridDimY"`
	}]()
	err := b.Check()
	for _, want := range []string{
		"the symbol of cuMemFree", "the signature of cuDeviceTotalMem", "the signature of cuStreamCreate",
		"the size of CUDA_KERNEL_NODE_PARAMS", "CUDA_KERNEL_NODE_PARAMS.gridDimY",
	} {
		if err == nil || !strings.Contains(err.Error(), "failed: "+want) {
			t.Errorf("%s passed: %v", want, err)
		}
	}
}
