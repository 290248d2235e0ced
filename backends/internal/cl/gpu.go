package cl

import (
	"io/fs"
	"os"
	"runtime"
)

// gpuNodes are the files under /dev through which Linux offers GPUs: those of all in-tree drivers,
// NVIDIA, ROCm, WSL, Jetson, Mali, Adreno and Vivante.
var gpuNodes = []string{"dri/renderD*", "nvidia[0-9]*", "kfd", "dxg", "nvhost-*", "nvgpu", "mali*", "kgsl*", "galcore"}

// MayHaveGPU is false if the machine shows no GPU. It loads no driver: one that runs on the CPU
// takes tens of milliseconds and megabytes just to be listed.
func MayHaveGPU() bool { return runtime.GOOS != "linux" || hasGPUNode(os.DirFS("/dev")) }

func hasGPUNode(dev fs.FS) bool {
	for _, pattern := range gpuNodes {
		if found, _ := fs.Glob(dev, pattern); len(found) > 0 { // fails only on a bad pattern
			return true
		}
	}
	return false
}
