// Package svt is track finding after CDF's Silicon Vertex Trigger: coarse hits are matched to stored
// roads, and each combination of a road's hits is fitted by scalar products.
//
// A detector looks the same from every azimuth about its beam line. So a bank stores one pattern for
// all the roads that differ by a rotation of whole superstrips.
//
// [Train] makes the [Bank] that a sagitta.Config with the finder "svt" needs. [FitStream] is the
// fitter alone, for the word streams and constants of CDF itself.
package svt
