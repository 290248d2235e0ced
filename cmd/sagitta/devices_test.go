package main

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/devicetest"
)

const reconstructPileup = "reconstruct pileup --detector trackml "

func simulatePileup(t *testing.T) {
	t.Chdir(t.TempDir())
	succeeds(t, "simulate --detector trackml --sample pileup --particles 200 --events 3 -o pileup")
}

func TestWithoutADriver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the driver")
	}
	const advice = "install NVIDIA's driver"
	t.Setenv("SAGITTA_CUDA_DRIVER", filepath.Join(t.TempDir(), "libcuda.so.1"))
	simulatePileup(t)
	_, stderr := sagittaExits(t, exitFailed, reconstructPileup+"--backend cuda -o out")
	checkHolds(t, stderr, advice)
	checkHolds(t, succeeds(t, "devices"), "\ncuda: not available: ", advice)

	if found, _ := sagitta.Devices(); slices.ContainsFunc(found, func(d backends.Info) bool { return d.GPU }) {
		t.Skip("OpenCL has a GPU, which auto takes")
	}
	stdout, stderr := sagittaExits(t, exitDone, reconstructPileup+"-o out")
	checkHolds(t, stdout, " on cpu ")
	checkHolds(t, stderr, "using the CPU")
}

func TestAutoPrefersAGPUAndWritesTheSameBytes(t *testing.T) {
	devicetest.UseCUDADouble(t)
	simulatePileup(t)
	checkHolds(t, succeeds(t, "devices"), "\ncuda:0 ", "\ncuda:1 ", "test double")
	results := func(backend, chosen string) map[string]string {
		checkHolds(t, succeeds(t, reconstructPileup+"--backend "+backend+" -o "+chosen), " on "+chosen+" ")
		files := readFolder(t, chosen)
		delete(files, "summary.json")
		return files
	}
	if want := results("cpu", "cpu"); len(want) != 6 || !maps.Equal(results("auto", "cuda:0"), want) {
		t.Error("the results differ")
	}
}
