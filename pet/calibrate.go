package pet

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"math/bits"
	"os"
	"slices"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A beam gives one of a single's lines. The other is taken to be the likeliest under the patterns so far,
// and the patterns are then made again from the singles that each crystal got. The first patterns are
// products of the lines' profiles.
const (
	// minSingles is the fewest singles near the peak that each line of each stack needs.
	minSingles = 30
	// priorSingles is the weight of the first pattern beside a crystal's own singles. It matters where
	// those are few.
	priorSingles = 1
)

// windows has, for each round, the energies that count as absorbed, as shares of 511 keV. They narrow as
// each crystal's own yield becomes known.
var windows = [][2]float32{{0.75, 1.35}, {0.8, 1.25}, {0.85, 1.18}, {0.85, 1.18}}

// Calibrate writes the table of each crystal's light pattern, which gives a [Chain] its energy scale and
// its likelihood. It uses the singles that a crystal on the beam's line absorbed.
//
// It reads the run six times, and reports on the last.
func (f FanBeam) Calibrate(ctx context.Context, path string) (report *BeamReport, err error) {
	defer prefix(&err)
	r, err := f.load(path)
	if err == nil {
		err = petfile.Prepare([]string{path}, f.Hits, f.Corrections, f.Steps)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(r.Hits); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: is not a plain file, and a calibration reads it several times", r.Hits)
	}
	first, err := r.firstPatterns(ctx)
	if err != nil {
		return nil, err
	}
	patterns := slices.Clone(first)
	for _, window := range windows {
		if report, err = r.refine(ctx, patterns, first, window); err != nil {
			return nil, err
		}
	}
	for s := range patterns {
		for k := range patterns[s] {
			var sum float32
			for c, m := range patterns[s][k] {
				patterns[s][k][c] = float32(math.Round(float64(m)*10) / 10)
				sum += patterns[s][k][c]
			}
			if !(sum >= 1 && sum <= petfile.MaxLight) {
				return nil, fmt.Errorf("%s: crystal (%d, %d) of stack %d gives %.6g photons, which is not from 1 to %d",
					r.Hits, k%petfile.Lines, k/petfile.Lines, s, sum, petfile.MaxLight)
			}
		}
	}
	return report, atomicfile.Write(path, func(w *bufio.Writer) error { return petfile.WritePatterns(w, patterns) })
}

// A mean gathers one crystal's singles.
type mean struct {
	counts [petfile.Channels]float64
	// reads has how often each die was read out.
	reads [petfile.Dies]float64
}

func (r *beamRun) refine(ctx context.Context, patterns, first []petfile.Patterns, window [2]float32) (*BeamReport, error) {
	likelihoods, scales := make([]*petchain.Likelihood, len(patterns)), make([]*petchain.Scale, len(patterns))
	for s := range patterns {
		likelihoods[s], scales[s] = petchain.NewLikelihood(&patterns[s]), petchain.NewScale(&patterns[s])
	}
	means := make([][petfile.Crystals]mean, len(patterns))
	counts, err := r.each(ctx, petchain.Set1, func(b *petchain.Block, i int, step petfile.Step) bool {
		c, seen := &b.Clusters[i], b.Counts(i)
		within := petchain.Near(c)
		if near := within[step.Axis]; step.Line < near[0] || step.Line >= near[1] {
			return false
		}
		within[step.Axis] = petchain.Span{max(step.Line-1, 0), min(step.Line+2, petfile.Lines)}
		x, y := likelihoods[b.Stack].Best(c, seen, within)
		k := y*petfile.Lines + x
		// A single that is likelier on the next line has scattered, and would blur the pattern.
		if e := scales[b.Stack].Energy(c, k) / petfile.PeakEnergy; [2]int{x, y}[step.Axis] != step.Line || e < window[0] || e > window[1] {
			return false
		}
		m := &means[b.Stack][k]
		for dies := c.Dies; dies != 0; dies &= dies - 1 {
			die := bits.TrailingZeros16(dies)
			m.reads[die]++
			for ch := 4 * die; ch < 4*die+4; ch++ {
				m.counts[ch] += float64(seen[ch])
			}
		}
		return true
	}, nil)
	for s := range patterns {
		for k := range patterns[s] {
			m := &means[s][k]
			for c, prior := range first[s][k] {
				patterns[s][k][c] = float32((m.counts[c] + priorSingles*float64(prior)) / (m.reads[c/4] + priorSingles))
			}
		}
	}
	return counts, err
}
