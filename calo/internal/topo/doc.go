// Package topo groups calorimeter cells into topological clusters, in kernels: it grows them from
// seeds, splits them around local maxima and takes their moments. Package calo is its public face.
//
// A cell is known here by its index, which rises with its id.
package topo
