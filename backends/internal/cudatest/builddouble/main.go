// Builddouble builds the test double of CUDA, and prints the path to give as both
// SAGITTA_CUDA_DRIVER and SAGITTA_NVRTC.
package main

import (
	"fmt"
	"os"

	"github.com/sagitta-hep/sagitta/backends/internal/cudatest"
)

func main() {
	double, err := cudatest.Load()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(double.Path)
}
