package pet

import (
	"context"
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/pet/internal/petchain"
	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A spectrum counts singles by the logarithm of their photons, up to 65,536.
type spectrum [16 * binsPerDoubling]int64

const binsPerDoubling = 16

func (s *spectrum) add(photons uint32) {
	s[min(int(math.Log2(float64(max(photons, 1)))*binsPerDoubling), len(s)-1)]++
}

// peak returns the photons of an absorbed photon. On this scale the peak stands well above Compton's
// continuum, and only a heap of noise could rival it, so the dimmest third is passed over.
func (s *spectrum) peak() float64 {
	var all, below, most int64
	for _, n := range s {
		all += n
	}
	at := 0
	for i := 1; i < len(s)-1; i++ {
		below += s[i]
		if n := s[i-1] + s[i] + s[i+1]; 3*below > all && n > most {
			at, most = i, n
		}
	}
	return math.Exp2((float64(at) + 0.5) / binsPerDoubling)
}

// A profile gathers the light across one line.
type profile struct {
	singles int
	photons float64
	// light has the counts of each column or row, in the strip of dies through the hottest channel.
	// whole has the photons of the same singles, which are those whose die was read out.
	light, whole [petfile.Columns]float64
}

func (p *profile) add(c *petchain.Cluster, counts *[petfile.Channels]float32, axis petfile.Axis) {
	p.singles++
	p.photons += float64(c.Photons)
	hotX, hotY := petfile.Place(int(c.Hottest))
	for ch, n := range counts {
		x, y := petfile.Place(ch)
		across, along, hot := x, y, hotY
		if axis == petfile.Y {
			across, along, hot = y, x, hotX
		}
		if along/2 == hot/2 && n != petchain.Missing {
			p.light[across] += float64(n)
			p.whole[across] += float64(c.Photons)
		}
	}
}

// shares add up to 1.
func (p *profile) shares() (shares [petfile.Columns]float64) {
	// A die far from the line is read out only when a photon has scattered to it. So that such rare light
	// does not pass for the rule, a tenth of all singles count as having left every column dark.
	var sum float64
	for i := range shares {
		shares[i] = p.light[i] / (p.whole[i] + p.photons/5)
		sum += shares[i]
	}
	for i := range shares {
		shares[i] /= sum
	}
	return shares
}

func (r *beamRun) firstPatterns(ctx context.Context) ([]petfile.Patterns, error) {
	spectra := make([]spectrum, len(r.corrections))
	_, err := r.each(ctx, petchain.Set1, func(b *petchain.Block, i int, _ petfile.Step) bool {
		spectra[b.Stack].add(b.Clusters[i].Photons)
		return true
	}, nil)
	if err != nil {
		return nil, err
	}
	peaks := make([]float64, len(spectra))
	for s := range peaks {
		peaks[s] = spectra[s].peak()
	}
	profiles := make([][2][petfile.Lines]profile, len(peaks))
	_, err = r.each(ctx, petchain.Set1, func(b *petchain.Block, i int, step petfile.Step) bool {
		c := &b.Clusters[i]
		share, centre := float64(c.Photons)/peaks[b.Stack], float64(c.Centre[step.Axis])/100
		absorbed := share > 0.72 && share < 1.35 && math.Abs(centre-float64(step.Line)) < petfile.Pitch
		if absorbed {
			profiles[b.Stack][step.Axis][step.Line].add(c, b.Counts(i), step.Axis)
		}
		return absorbed
	}, nil)
	if err != nil {
		return nil, err
	}
	patterns := make([]petfile.Patterns, len(peaks))
	for s := range patterns {
		for axis := range profiles[s] {
			for line, p := range profiles[s][axis] {
				if p.singles < minSingles {
					return nil, fmt.Errorf("%s: stack %d has %d singles of about 511 keV near line %d of %v while the beam is there, but needs %d",
						r.Hits, s, p.singles, line, petfile.Axis(axis), minSingles)
				}
			}
		}
		for k := range patterns[s] {
			px, py := &profiles[s][petfile.X][k%petfile.Lines], &profiles[s][petfile.Y][k/petfile.Lines]
			photons := (px.photons/float64(px.singles) + py.photons/float64(py.singles)) / 2
			columns, rows := px.shares(), py.shares()
			for c := range patterns[s][k] {
				x, y := petfile.Place(c)
				patterns[s][k][c] = float32(photons * columns[x] * rows[y])
			}
		}
	}
	return patterns, nil
}
