// Package offload lets one process own the devices, and compute for many others.
//
// A [Server] speaks the Open Inference Protocol (KServe v2) over gRPC, as Triton does. Each of its
// models is a [Module]: the built-in ones, and any that a program adds. A [Client] calls them, and a
// [Reconstructor] is a client's stand-in for [sagitta.Reconstructor].
//
// docs/tracking/server.md lists the tensors, limits and metrics.
package offload
