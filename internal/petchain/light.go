package petchain

import (
	"math"
	"math/bits"

	"github.com/sagitta-hep/sagitta/internal/petfile"
)

// A Scale turns photons into energy. It has each crystal's light on each die at 511 keV, in whole
// photons, with four dies to a word.
type Scale [petfile.Crystals][4]uint64

// NewScale returns the scale of a stack's patterns.
func NewScale(p *petfile.Patterns) *Scale {
	s := new(Scale)
	for k := range p {
		for die := range petfile.Dies {
			c := p[k][4*die:][:4]
			s[k][die/4] |= uint64(math.Round(float64(c[0]+c[1]+c[2]+c[3]))) << (die % 4 * 16)
		}
	}
	return s
}

// Energy compares a single's photons with the crystal's light on the same dies, so a missing die does
// not lower it.
func (s *Scale) Energy(c *Cluster, crystal int) float32 {
	const lanes = 1 | 1<<16 | 1<<32 | 1<<48
	// The product moves bit i of four to bit 16i.
	mask := func(four uint16) uint64 {
		return uint64(four&15) * (1 | 1<<15 | 1<<30 | 1<<45) & lanes * math.MaxUint16
	}
	light := &s[crystal]
	read := light[0]&mask(c.Dies) + light[1]&mask(c.Dies>>4) + light[2]&mask(c.Dies>>8) + light[3]&mask(c.Dies>>12)
	return petfile.PeakEnergy * float32(c.Photons) / float32(max(int32(read*lanes>>48), 1))
}

// Reach is how far from the middle of the hottest channel, in lines, the likeliest crystal is sought.
const Reach = 6

// leastLight, in photons, stands for a channel in which a calibration saw nothing.
const leastLight = 0.1

// A Likelihood finds the crystal whose pattern best explains a single's counts. With the energy left
// free, Poisson counts n give the channels read out the log-likelihood
//
//	sum(n log m) - sum(n) log sum(m),
//
// where m is the crystal's pattern.
type Likelihood struct {
	logs [petfile.Channels][petfile.Crystals]float32
	dies [petfile.Dies][petfile.Crystals]float32
}

// NewLikelihood returns the likelihood of a stack's patterns.
func NewLikelihood(p *petfile.Patterns) *Likelihood {
	l := new(Likelihood)
	for k := range p {
		for c, m := range p[k] {
			m = max(m, leastLight)
			l.logs[c][k] = float32(math.Log(float64(m)))
			l.dies[c/4][k] += m
		}
	}
	return l
}

// A Span is the lines from its first number up to, and without, its second.
type Span [2]int

// Near returns the lines in x and y that are within Reach of a single's hottest channel.
func Near(c *Cluster) [2]Span {
	around := func(column int) Span {
		above := petfile.Pitch*column + 1 // the first line beyond the channel's middle
		return Span{max(above-Reach, 0), min(above+Reach, petfile.Lines)}
	}
	column, row := petfile.Place(int(c.Hottest))
	return [2]Span{around(column), around(row)}
}

// Best returns the likeliest crystal in spans of x and y that are not empty. A tie goes to the lowest.
func (l *Likelihood) Best(c *Cluster, counts *[petfile.Channels]float32, within [2]Span) (x, y int) {
	best, width := math.Inf(-1), within[0][1]-within[0][0]
	for row := within[1][0]; row < within[1][1]; row++ {
		var scoreRoom, lightRoom [petfile.Lines]float32
		score, light, k := scoreRoom[:width], lightRoom[:width], row*petfile.Lines+within[0][0]
		for dies := c.Dies; dies != 0; dies &= dies - 1 {
			die := bits.TrailingZeros16(dies)
			n, logs, sum := (*[4]float32)(counts[4*die:]), l.logs[4*die:][:4], l.dies[die][k:][:width]
			a, b, c, d := logs[0][k:][:width], logs[1][k:][:width], logs[2][k:][:width], logs[3][k:][:width]
			for i := range score {
				// The conversions keep products from fusing with sums, on processors that could.
				score[i] += float32(n[0]*a[i]) + float32(n[1]*b[i]) + (float32(n[2]*c[i]) + float32(n[3]*d[i]))
				light[i] += sum[i]
			}
		}
		for i := range score {
			if v := float64(score[i]) - float64(float64(c.Photons)*math.Log(float64(light[i]))); v > best {
				best, x, y = v, within[0][0]+i, row
			}
		}
	}
	return x, y
}
