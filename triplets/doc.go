// Package triplets finds sets of three hits that a track from the beam region could have left.
//
// A [Finder] takes the unused hits of a grid, and a [Plan] of the layers to combine. Each middle hit
// opens a window on an inner layer. A pair and the beam line define a helix, which predicts the third
// hit. Every window follows from the layers' resolution and material, at the pair's own momentum.
// It gives at most one [Triplet] for each pair, with q/pT and the odds that it is a track's.
package triplets
