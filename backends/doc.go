// Package backends is the interface to the processors that run Sagitta's kernels, and offers the
// data-parallel primitives that its algorithms are built from.
//
// Get a [Backend] from package cpu, opencl or cuda. Results never depend on which, nor on the number
// of threads, as long as the processor is exact: see [Info].
package backends
