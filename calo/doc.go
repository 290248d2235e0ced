// Package calo groups a calorimeter's cells into topological clusters, on any backend and with the
// same bits on each.
//
// A cell's significance is |E| / noise. Above 4 it is a seed, above 2 growing, and above 0 terminal.
// A cluster is a connected set of seed and growing cells that holds a seed, and the terminal cells
// that touch it. A terminal cell that touches several joins the one whose best seed is the most
// significant, or on a tie has the lower id. A cluster with several local maxima is then split into
// one for each, and cells that lie midway are shared.
//
// Lengths are in mm and energies in GeV.
package calo
