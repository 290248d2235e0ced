package seeding

import (
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/triplets"
	"github.com/sagitta-hep/sagitta/triplets/wedges"
)

// The cuts are on the logarithms of odds, so that they serve any detector and any occupancy.
const (
	// minGain bounds a triplet's own odds.
	minGain = -4
	// A triplet is beaten if one of its hits is on another that is likelier by over margin.
	margin = 6
)

// cellsPerHit makes the grid finer than in reconstruction, since pairs are most of the work.
const cellsPerHit = 6

func wedgeCuts(ptMin float64) wedges.Cuts { return wedges.Cuts{PtMin: ptMin, MinGain: minGain} }

// A triplet may start on any of a track's first four layers, so that no one hole loses the track.
func layerCuts(ptMin float64) triplets.Cuts {
	return triplets.Cuts{PtMin: ptMin, Z0Sigmas: geometry.BeamSigmas, LastLayer: 3, Scatter: 1.3, MaxChi2: 16, MinGain: minGain}
}
