package svt

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

type shape = [slots]int32 // a pattern's superstrips

// divideLayers spreads each slot's superstrips over the z that its examples reach.
func (l *layout) divideLayers(examples []example) {
	const outliers = 0.002 // at each end
	z := make([]float32, len(examples))
	for k := range l.Slots[:l.Used] {
		s := &l.Slots[k]
		for i := range examples {
			z[i] = examples[i].hits[s.Cylinder].Z
		}
		slices.Sort(z)
		skip := int(outliers * float64(len(z)))
		s.ZMin, s.ZScale = z[skip], float32(l.ZStrips)/max(z[len(z)-1-skip]-z[skip], 1)
	}
}

// shapeOf returns the pattern of an example that is turned by an angle, and the rotation of its road.
func (l *layout) shapeOf(e *example, turn float32) (s shape, rotation int32) {
	for k, slot := range l.Slots[:l.Used] {
		p := e.hits[slot.Cylinder]
		p.Phi += turn
		phi, z := l.strip(p, slot.ZMin, slot.ZScale)
		if k == 0 {
			rotation = phi
		}
		s[k] = z<<16 | (phi-rotation)&(l.PhiStrips-1)
	}
	return s, rotation
}

// turns is how many examples one particle makes, by being turned through parts of a superstrip.
const turns = 8

// A tally is what is known of a pattern's examples.
type tally struct {
	pattern
	count      int
	invPt, cot float64 // sums
}

// tallyPatterns returns the examples' patterns, the commonest first.
func (l *layout) tallyPatterns(examples []example) []*tally {
	seen := map[shape]*tally{}
	for i := range examples {
		e := &examples[i]
		for turn := range turns {
			s, _ := l.shapeOf(e, float32(turn)*l.stripWidth()/turns)
			t := seen[s]
			if t == nil {
				t = &tally{pattern: pattern{Strips: s}}
				seen[s] = t
			}
			t.count, t.invPt, t.cot = t.count+1, t.invPt+float64(e.invPt), t.cot+float64(e.cot)
		}
	}
	return slices.SortedFunc(maps.Values(seen), func(a, b *tally) int {
		return cmp.Or(b.count-a.count, slices.Compare(a.Strips[:], b.Strips[:]))
	})
}

// assignSectors splits patterns by curvature and then by polar angle, into at most the given number
// of sectors, with about as many examples in each. It returns how many it made.
func assignSectors(patterns []*tally, most int) (sectors int32) {
	bends := int(math.Sqrt(float64(most)))
	for _, class := range split(slices.Clone(patterns), bends, func(t *tally) float64 { return t.invPt }) {
		for _, members := range split(class, most/bends, func(t *tally) float64 { return t.cot }) {
			for _, t := range members {
				t.Sector = sectors
			}
			sectors++
		}
	}
	return sectors
}

// split sorts patterns by the mean of a sum, and cuts them into at most n parts. None has less than
// half of an even share of the examples.
func split(patterns []*tally, n int, sum func(*tally) float64) (parts [][]*tally) {
	slices.SortStableFunc(patterns, func(a, b *tally) int { return cmp.Compare(sum(a)/float64(a.count), sum(b)/float64(b.count)) })
	left := 0
	for _, t := range patterns {
		left += t.count
	}
	share, taken, first := left/n, 0, 0
	for i, t := range patterns {
		if taken, left = taken+t.count, left-t.count; taken >= share && 2*left > share && len(parts) < n-1 {
			parts, taken, first = append(parts, patterns[first:i+1]), 0, i+1
		}
	}
	return append(parts, patterns[first:])
}

// blind returns a shape without one slot. Its phi counts from the first slot that is left.
func (l *layout) blind(s shape, missing int32) shape {
	origin := int32(0)
	if missing == 0 {
		origin = phiOf(s[1])
	}
	for k := range l.Used {
		s[k] = zOf(s[k])<<16 | (phiOf(s[k])-origin)&(l.PhiStrips-1)
	}
	s[missing] = -1
	return s
}

// coverage tries examples on ever more of the patterns, and last on all.
func (l *layout) coverage(patterns []*tally, examples []example) (curve []Coverage) {
	for size := 64; size < len(patterns); size *= 2 {
		curve = append(curve, Coverage{Patterns: size, Roads: size * int(l.PhiStrips)})
	}
	curve = append(curve, Coverage{Patterns: len(patterns), Roads: len(patterns) * int(l.PhiStrips)})
	ranks := map[shape]int{}
	for rank, t := range slices.Backward(patterns) {
		ranks[t.Strips] = rank
		for k := range l.Used {
			ranks[l.blind(t.Strips, k)] = rank
		}
	}
	rankOf := func(s shape) int {
		if rank, ok := ranks[s]; ok {
			return rank
		}
		return len(patterns)
	}
	for i := range examples {
		s, _ := l.shapeOf(&examples[i], 0)
		whole, majority := rankOf(s), len(patterns)
		for k := range l.Used {
			majority = min(majority, rankOf(l.blind(s, k)))
		}
		for k := range curve {
			if whole < curve[k].Patterns {
				curve[k].Whole++
			}
			if majority < curve[k].Patterns {
				curve[k].Majority++
			}
		}
	}
	for k := range curve {
		curve[k].Whole /= float64(len(examples))
		curve[k].Majority /= float64(len(examples))
	}
	return curve
}
