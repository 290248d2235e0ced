package tracker

import (
	"github.com/sagitta-hep/sagitta/internal/kalman"
	"github.com/sagitta-hep/sagitta/internal/triplets"
)

// A Pass is one search among the hits that earlier passes left. Its cuts are in terms of physics
// and of odds, so that they serve any detector.
type Pass struct {
	Triplets triplets.Cuts
	// MinChain bounds the gain of the chain that a seed starts.
	MinChain float32
	// Votes is how many of its hits must prefer a seed to their other triplets.
	Votes  int32
	Follow kalman.Cuts
}

// Passes returns the searches for tracks above ptMin, easiest first.
func Passes(ptMin float64) []Pass {
	passes := []Pass{
		{
			Triplets: triplets.Cuts{PtMin: 0.6, Z0Sigmas: 3, SigmaD0: 0, FirstLayer: 0, LastLayer: 1, Holes: 0, Scatter: 1, MaxChi2: 16, MinGain: 1.5},
			MinChain: 3, Votes: 2,
			Follow: kalman.Cuts{Scatter: 1, MaxChi2: 25, EndCost: 4, OverlapGain: 2, MinQuality: 20, MinLayers: 5, Rounds: 4},
		},
		{
			Triplets: triplets.Cuts{PtMin: 0.28, Z0Sigmas: 3.5, SigmaD0: 0, FirstLayer: 0, LastLayer: 1, Holes: 0, Scatter: 1, MaxChi2: 16, MinGain: -2},
			MinChain: 0, Votes: 2,
			Follow: kalman.Cuts{Scatter: 1, MaxChi2: 25, EndCost: 4, OverlapGain: 2, MinQuality: 15, MinLayers: 5, Rounds: 4},
		},
		{
			Triplets: triplets.Cuts{PtMin: 0.14, Z0Sigmas: 3.5, SigmaD0: 0, FirstLayer: 0, LastLayer: 2, Holes: 0, Scatter: 1, MaxChi2: 16, MinGain: -3},
			MinChain: -2, Votes: 2,
			Follow: kalman.Cuts{Scatter: 1, MaxChi2: 25, EndCost: 3, OverlapGain: 2, MinQuality: 8, MinLayers: 4, Rounds: 4},
		},
		{
			Triplets: triplets.Cuts{PtMin: 0.12, Z0Sigmas: 5, SigmaD0: 0.3, FirstLayer: 0, LastLayer: 1, Holes: 1, Scatter: 1.5, MaxChi2: 16, MinGain: -4},
			MinChain: -4, Votes: 1,
			Follow: kalman.Cuts{Scatter: 1.5, MaxChi2: 25, EndCost: 1, OverlapGain: 3, MinQuality: 2, MinLayers: 3, Rounds: 4},
		},
		{
			Triplets: triplets.Cuts{PtMin: 0.15, Z0Sigmas: 5, SigmaD0: 6, FirstLayer: 0, LastLayer: 3, Holes: 0, Scatter: 1, MaxChi2: 16, MinGain: -4},
			MinChain: -4, Votes: 1,
			Follow: kalman.Cuts{Scatter: 1.2, MaxChi2: 25, EndCost: 1, OverlapGain: 3, MinQuality: 3, MinLayers: 3, Rounds: 4},
		},
	}
	for i := range passes {
		passes[i].Triplets.PtMin = max(passes[i].Triplets.PtMin, ptMin)
	}
	return passes
}

// FastPasses returns the searches for prompt tracks above ptMin.
func FastPasses(ptMin float64) []Pass {
	return []Pass{
		{
			Triplets: triplets.Cuts{PtMin: ptMin, Z0Sigmas: 4, LastLayer: 1, Scatter: 1, MaxChi2: 16, MinGain: 2},
			MinChain: 2, Votes: 2,
			Follow: kalman.Cuts{Scatter: 1, MaxChi2: 25, EndCost: 3, OverlapGain: 2, MinQuality: 8, MinLayers: 3, Rounds: 4},
		},
	}
}
