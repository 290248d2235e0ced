package svt

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/event"
)

// TrainConfig says what a bank is trained on, and for. A field left at zero takes its default.
type TrainConfig struct {
	// Events have truth and particles. Those particles are used that come from within 1 mm of the
	// beam line, and have a hit on each of the roads' layers. By default muons are simulated.
	Events iter.Seq2[*event.Event, error]
	// Seed selects the simulation's random numbers. It cannot go with Events.
	Seed uint64
	// Tracks is the most particles that are used: from 500 to 2,000,000, by default 200,000. A tenth
	// are held out, for the report.
	Tracks int
	// PtMin is the least transverse momentum, in GeV. It is at least 0.1, and defaults to 0.9.
	PtMin float64
	// EtaMax bounds abs eta, and is at most 4. The default is as far as the roads' layers reach.
	EtaMax float64
	// PhiStrips and ZStrips divide a layer into superstrips. Finer ones need more patterns, and
	// leave fewer combinations to fit. PhiStrips is a power of two from 32 to 2048, and ZStrips
	// is at most 64. By default they are the finest, up to 256 and 24, that cover 98.5% of tracks.
	PhiStrips, ZStrips int
	// Patterns is the most patterns that are kept, the commonest first: up to 1,048,576, by default
	// 65,536. Each stands for PhiStrips roads, which differ by a rotation.
	Patterns int
	// Chi2Max is the cut on a linear fit, which has up to 8 degrees of freedom. The default is 50.
	Chi2Max float64
}

// A TrainReport describes a new bank. Its rates are of the tracks that were held out.
type TrainReport struct {
	Tracks  int     `json:"tracks"`
	HeldOut int     `json:"held_out"`
	PtMin   float64 `json:"pt_min"`
	EtaMax  float64 `json:"eta_max"`
	// Radii are those of the roads' layers, in mm.
	Radii []float32 `json:"radii"`
	// PhiStrips and ZStrips count the superstrips of each.
	PhiStrips int `json:"phi_strips"`
	ZStrips   int `json:"z_strips"`
	// Sectors is the number of sets of linear constants.
	Sectors int `json:"sectors"`
	// Coverage is for ever larger banks. The last is the one that was made.
	Coverage []Coverage `json:"coverage"`
	// Passed is the share of the tracks with a whole road that pass the cut on chi2.
	Passed float64 `json:"passed"`
	// Resolution is the root mean square of the linear fit's error in q/pT, in 1/GeV.
	Resolution float64 `json:"q_over_pt_resolution"`
}

// Coverage is the share of tracks that have a road among the commonest patterns.
type Coverage struct {
	Patterns int `json:"patterns"`
	Roads    int `json:"roads"`
	// Whole needs every layer to match, and Majority all but one.
	Whole    float64 `json:"whole"`
	Majority float64 `json:"majority"`
}

func (c TrainConfig) withDefaults() (TrainConfig, error) {
	c.Tracks, c.PtMin = cmp.Or(c.Tracks, 200_000), cmp.Or(c.PtMin, 0.9)
	c.Patterns, c.Chi2Max = cmp.Or(c.Patterns, 1<<16), cmp.Or(c.Chi2Max, 50)
	if c.Events != nil && c.Seed != 0 {
		return c, fmt.Errorf("%w: the seed is for simulated muons, but events are given", backends.ErrConfig)
	}
	if c.PhiStrips&(c.PhiStrips-1) != 0 {
		return c, fmt.Errorf("%w: the number of superstrips in phi is %d, and must be a power of two", backends.ErrConfig, c.PhiStrips)
	}
	return c, cmp.Or(
		backends.CheckRange("the number of tracks", c.Tracks, minTracks, maxTracks),
		backends.CheckRange("the least pT", c.PtMin, 0.1, 1000),
		backends.CheckRange("the greatest abs eta", c.EtaMax, 0, maxEta),
		backends.CheckRange("the number of superstrips in phi", cmp.Or(c.PhiStrips, minPhiStrips), minPhiStrips, maxPhiStrips),
		backends.CheckRange("the number of superstrips in z", cmp.Or(c.ZStrips, 1), 1, maxZStrips),
		backends.CheckRange("the number of patterns", c.Patterns, 1, maxPatterns),
		backends.CheckRange("the cut on chi2", c.Chi2Max, 0, 1e9),
	)
}
