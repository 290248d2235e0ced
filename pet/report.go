package pet

import (
	"math"
	"time"

	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
)

// A Report accounts for a run. Every hit is in one single, and
//
//	Singles = OutsideWindow + Unpaired + 2 x Coincidences + InMultiples.
type Report struct {
	// Settings has the defaults filled in.
	Settings Config `json:"settings"`
	Stacks   int    `json:"stacks"`
	Bytes    int64  `json:"bytes"`
	Hits     int64  `json:"hits"`
	Singles  int64  `json:"singles"`
	// OutsideWindow counts the singles that the energy window refused.
	OutsideWindow int64 `json:"outside_window"`
	Unpaired      int64 `json:"unpaired"`
	Coincidences  int64 `json:"coincidences"`
	// Multiples are groups of three or more singles, which give no coincidence. InMultiples counts those singles.
	Multiples   int64 `json:"multiples"`
	InMultiples int64 `json:"in_multiples"`
	// Seconds is the run's wall time, with reading and writing.
	Seconds float64 `json:"seconds"`
	// Accuracy is nil without truth, and if no single was in the energy window.
	Accuracy         *Accuracy `json:"accuracy,omitempty"`
	SinglesPerSecond float64   `json:"singles_per_second"`
	MBPerSecond      float64   `json:"mb_per_second"`
}

// Accuracy compares the singles in the energy window with the crystal where their photon first interacted.
type Accuracy struct {
	// Matched singles have a true photon in their stack, from 40 ns before them to 2 ns after. The means
	// and shares are over them.
	Matched   int64 `json:"matched"`
	Unmatched int64 `json:"unmatched"`
	// MeanError is the mean absolute error in lines, which are mm, for x and for y.
	MeanError [2]float64 `json:"mean_error"`
	// RightLine and WithinOne are the shares whose error is 0, and at most 1.
	RightLine    [2]float64 `json:"right_line"`
	WithinOne    [2]float64 `json:"within_one"`
	RightCrystal float64    `json:"right_crystal"`
	// EnergyMean and EnergyRMS, in keV, are of the singles whose photon was absorbed, or 0 if none was.
	EnergyMean float64 `json:"energy_mean_kev"`
	EnergyRMS  float64 `json:"energy_rms_kev"`
	// True counts the coincidences whose photons are of one decay, and Random the others.
	True   int64 `json:"true"`
	Random int64 `json:"random"`
}

func newReport(config Config, stacks int, c petchain.Counts, bytes int64, took time.Duration, j *petchain.Judge) *Report {
	r := &Report{
		Settings: config, Stacks: stacks, Bytes: bytes, Hits: c.Hits, Singles: c.Singles, OutsideWindow: c.Singles - c.Kept,
		Unpaired: c.Unpaired, Coincidences: c.Coincidences, Multiples: c.Multiples, InMultiples: c.InMultiples, Seconds: took.Seconds(),
	}
	seconds := max(r.Seconds, 1e-9) // some clocks tick slowly
	r.SinglesPerSecond, r.MBPerSecond = float64(r.Singles)/seconds, float64(r.Bytes)/1e6/seconds
	if j == nil || j.Matched == 0 {
		return r
	}
	mean := func(sum int64) float64 { return float64(sum) / float64(j.Matched) }
	a := &Accuracy{Matched: j.Matched, Unmatched: j.Unmatched, RightCrystal: mean(j.RightCrystal), True: j.True, Random: j.Random}
	for axis := range a.MeanError {
		a.MeanError[axis], a.RightLine[axis], a.WithinOne[axis] = mean(j.Distance[axis]), mean(j.RightLine[axis]), mean(j.NearBy[axis])
	}
	if n := float64(j.Absorbed); n > 0 {
		a.EnergyMean = j.Energy / n
		a.EnergyRMS = math.Sqrt(max(0, j.Squares/n-float64(a.EnergyMean*a.EnergyMean)))
	}
	r.Accuracy = a
	return r
}
