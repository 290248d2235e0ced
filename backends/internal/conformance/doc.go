// Package conformance holds the tests that every backend must pass, and the kernels that they run.
// A new backend joins them through package devicetest.
package conformance
