package petchain

import (
	"math"
	"math/bits"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A Scale turns photons into energy.
type Scale struct {
	// light has each crystal's whole photons on each die at 511 keV, with four dies to a word.
	light [petfile.Crystals][4]uint64
	// masks picks, from such a word, the dies whose bits its index has.
	masks [16]uint64
}

// NewScale returns the scale of a stack's patterns.
func NewScale(p *petfile.Patterns) *Scale {
	s := new(Scale)
	for k := range p {
		for die := range petfile.Dies {
			c := p[k][4*die:][:4]
			s.light[k][die/4] |= uint64(math.Round(float64(c[0]+c[1]+c[2]+c[3]))) << (die % 4 * 16)
		}
	}
	for dies := range s.masks {
		for i := range 4 {
			s.masks[dies] |= uint64(dies>>i&1) * math.MaxUint16 << (16 * i)
		}
	}
	return s
}

// Energy compares a single's photons with the crystal's light on the same dies, so a missing die does
// not lower it.
func (s *Scale) Energy(c *Cluster, crystal int) float32 {
	return energy(c.Photons, s.expected(c.Dies, crystal))
}

func (s *Scale) expected(dies uint16, crystal int) float32 {
	l, m := &s.light[crystal], &s.masks
	read := l[0]&m[dies&15] + l[1]&m[dies>>4&15] + l[2]&m[dies>>8&15] + l[3]&m[dies>>12]
	// The product adds up the four quarters in the top one.
	return float32(max(int32(read*0x0001_0001_0001_0001>>48), 1))
}

func energy(photons uint32, expected float32) float32 {
	return petfile.PeakEnergy * float32(photons) / expected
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
