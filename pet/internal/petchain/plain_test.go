package petchain

import (
	"cmp"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// This file restates the chain's rules as docs/companions/pet.md gives them, with everything in memory.

type plainSingle struct {
	time  int64
	stack int
	row   []float64
}

func plainClusters(hits []petfile.Hit, corrections []petfile.Corrections) []plainSingle {
	hits = slices.Clone(hits)
	for i, h := range hits {
		hits[i].Time -= int64(corrections[h.Stack()].Skew[h.Die()])
	}
	slices.SortFunc(hits, func(a, b petfile.Hit) int {
		return cmp.Or(cmp.Compare(a.Stack(), b.Stack()), cmp.Compare(a.Time, b.Time))
	})
	var singles []plainSingle
	for len(hits) > 0 {
		n, stack := 0, hits[0].Stack()
		for n < len(hits) && hits[n].Stack() == stack && hits[n].Time-hits[0].Time <= 40_000 {
			n++
		}
		singles = append(singles, plainSingle{hits[0].Time, stack, plainFeatures(hits[:n], &corrections[stack])})
		hits = hits[n:]
	}
	return singles
}

func plainFeatures(hits []petfile.Hit, c *petfile.Corrections) []float64 {
	counts, dies := slices.Repeat([]float64{-1}, 64), slices.Repeat([]float64{-1}, 16)
	columns, rows := make([]float64, 8), make([]float64, 8)
	for _, h := range hits {
		die := h.Die()
		dies[die] = 0
		for i := range 4 {
			var perCell float32
			if cells := c.Cells[4*die+i]; cells != 0 {
				perCell = 1 / float32(cells)
			}
			// TestCorrect holds this against the logarithm.
			n := float64(correct(float32(h.Count(i)), c.Gain[4*die+i], perCell))
			counts[4*die+i] = n
			dies[die] += n
			columns[2*(die%4)+i%2] += n
			rows[2*(die/4)+i/2] += n
		}
	}
	centre := func(sums []float64) float64 {
		var all, moment float64
		for i, n := range sums {
			all, moment = all+n, moment+n*(50+400*float64(i))
		}
		if all == 0 {
			return 1450
		}
		return math.Floor(moment / all)
	}
	hottest := func(values []float64) float64 { return float64(slices.Index(values, slices.Max(values))) }
	return slices.Concat(counts, []float64{hottest(dies), hottest(counts), centre(columns), centre(rows)}, columns, rows)
}

func plainLine(v float64) uint8 { return uint8(min(max(math.Floor(v+0.5), 0), 29)) }

func plainCentre(s plainSingle) (x, y uint8) {
	return plainLine(s.row[66] / 100), plainLine(s.row[67] / 100)
}

const stumpBase = 14.5

func plainTrees(s plainSingle, models [2][]stump) (x, y uint8) {
	raw := [2]float64{stumpBase, stumpBase}
	for axis := range models {
		for feature, stump := range models[axis] {
			if s.row[feature] < stump.threshold {
				raw[axis] += stump.below
			} else {
				raw[axis] += stump.above
			}
		}
	}
	return plainLine(raw[0]), plainLine(raw[1])
}

// plainLikelihood is -Inf for a crystal that is out of reach.
func plainLikelihood(s plainSingle, p *petfile.Patterns, x, y int) float64 {
	die, i := int(s.row[65])/4, int(s.row[65])%4
	if math.Abs(float64(x-4*(2*(die%4)+i%2))-0.5) > 6 || math.Abs(float64(y-4*(2*(die/4)+i/2))-0.5) > 6 {
		return math.Inf(-1)
	}
	var score, photons, light float64
	for c, n := range s.row[:64] {
		if m := max(float64(p[30*y+x][c]), 0.1); n >= 0 {
			score, photons, light = score+n*math.Log(m), photons+n, light+m
		}
	}
	return score - photons*math.Log(light)
}

func plainEnergy(s plainSingle, pattern [64]float32) float32 {
	var photons, expected float64
	for c := 0; c < 64; c += 4 {
		if s.row[c] >= 0 {
			photons += s.row[c] + s.row[c+1] + s.row[c+2] + s.row[c+3]
			expected += math.Round(float64(pattern[c] + pattern[c+1] + pattern[c+2] + pattern[c+3]))
		}
	}
	return 511 * float32(photons) / float32(max(expected, 1))
}

type result struct {
	Counts
	singles, pairs []petfile.Single
}

func plainChain(hits []petfile.Hit, c *Chain, patterns []petfile.Patterns, position func(plainSingle) (x, y uint8)) result {
	r := result{Counts: Counts{Hits: int64(len(hits))}}
	for _, s := range plainClusters(hits, c.Corrections) {
		r.Singles++
		x, y := position(s)
		if e := plainEnergy(s, patterns[s.stack][30*int(y)+int(x)]); e >= c.EnergyMin && e <= c.EnergyMax {
			r.Kept++
			r.singles = append(r.singles, petfile.Single{Time: s.time, Energy: e, Stack: uint16(s.stack), X: x, Y: y})
		}
	}
	slices.SortFunc(r.singles, func(a, b petfile.Single) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Stack, b.Stack))
	})
	for rest := r.singles; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Time-rest[n-1].Time <= c.Window {
			n++
		}
		switch n {
		case 1:
			r.Unpaired++
		case 2:
			r.Coincidences++
			r.pairs = append(r.pairs, rest[:2]...)
		default:
			r.Multiples++
			r.InMultiples += int64(n)
		}
		rest = rest[n:]
	}
	return r
}
