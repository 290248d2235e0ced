package seeder

import (
	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/triplets"
	"github.com/sagitta-hep/sagitta/internal/wedges"
)

// The cuts are on odds, in natural logarithms, so that they serve any detector and any occupancy.
const (
	// minGain bounds a triplet's own odds, and minQuality those with its best neighbour's.
	minGain, minQuality = -6, -3
	// A hit supports a seed unless it is on a triplet that is likelier by over margin. A seed needs
	// the support of so many hits.
	margin, support = 3, 2
)

func wedgeCuts(ptMin float64) wedges.Cuts { return wedges.Cuts{PtMin: ptMin, MinGain: minGain} }

// A triplet may start on any of a track's first four layers, so that no one hole loses the track.
func layerCuts(ptMin float64) triplets.Cuts {
	return triplets.Cuts{PtMin: ptMin, Z0Sigmas: geometry.BeamSigmas, LastLayer: 3, Scatter: 1, MaxChi2: 16, MinGain: minGain}
}
