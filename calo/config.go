package calo

import (
	"cmp"
	"fmt"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/calo/internal/topo"
)

// Config holds a [Clusterer]'s settings. A field left at zero takes its default.
type Config struct {
	// Seed, Grow and Terminal are the significances above which a cell is of each kind. They default
	// to 4, 2 and 0, and none may be above the one before.
	Seed     float64 `json:"seed"`
	Grow     float64 `json:"grow"`
	Terminal float64 `json:"terminal"`
	// Noise, in GeV, replaces that of every cell. The default is the geometry's.
	Noise float64 `json:"noise"`
	// NoSplit leaves clusters as they have grown.
	NoSplit bool `json:"no_split"`
	// PeakEnergy is what a cell must exceed to be a local maximum, in GeV. It defaults to 0.5, and
	// cannot go with NoSplit.
	PeakEnergy float64 `json:"peak_energy"`
}

func (c Config) settings() (s topo.Settings, _ error) {
	seed, grow, peak := cmp.Or(c.Seed, 4), cmp.Or(c.Grow, 2), cmp.Or(c.PeakEnergy, 0.5)
	switch {
	case !(c.Terminal >= 0 && grow >= c.Terminal && seed >= grow && seed <= maxEnergy):
		return s, fmt.Errorf("%w: thresholds must have %g >= seed >= grow >= terminal >= 0, but are %v, %v and %v",
			backends.ErrConfig, maxEnergy, seed, grow, c.Terminal)
	case c.NoSplit && c.PeakEnergy != 0:
		return s, fmt.Errorf("%w: a peak energy is set, but clusters are not split", backends.ErrConfig)
	case !(peak > 0 && peak <= maxEnergy):
		return s, fmt.Errorf("%w: peak energy %v is not above 0 and at most %g GeV", backends.ErrConfig, peak, maxEnergy)
	}
	if err := checkNoise(c.Noise); c.Noise != 0 && err != nil {
		return s, fmt.Errorf("%w: %w", backends.ErrConfig, err)
	}
	s.Thresholds = topo.Thresholds{Seed: float32(seed), Grow: float32(grow), Terminal: float32(c.Terminal)}
	s.Noise, s.Split, s.PeakEnergy = float32(c.Noise), !c.NoSplit, float32(peak)
	return s, nil
}
