// Package segments finds straight segments in the stations of a muon spectrometer by a Hough
// transform in slope and offset, and matches them across stations.
//
// The host cuts each accumulator into strips, and lists the hits that can vote in each. On the device
// a tube votes for the tangents on both sides of its drift circle, and a cell's height counts layers.
// Each tangent to a pair of a maximum's hits starts a fit to every layer's nearest hit, and the best is
// kept. The host drops a segment that shares over one hit with better ones, and matches the rest.
package segments
