// Package sagitta turns a particle detector's hits into fitted tracks.
//
// A [Reconstructor] needs only a description of the detector: search windows follow from its
// layers, material and field. The tracks are the same, bit for bit, on every backend and for any
// number of threads. Units are mm, GeV and tesla.
package sagitta

// Version is the release of this module.
const Version = "0.1.0"
