package svt

import (
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/grid"
	"github.com/sagitta-hep/sagitta/kernel"
)

// strips hold the hits of the roads' layers by superstrip. A ring is the superstrips of one event,
// slot and z, all the way round.
type strips struct {
	Layout layout
	Start  []int32 // superstrip s has Points[Start[s]:Start[s+1]]
	Points []point
}

func (s *strips) ring(event, slot, z int32) int32 { return (event*slots+slot)*s.Layout.ZStrips + z }

type binArgs struct {
	Strips  strips
	Grid    grid.View
	LayerOf []int32
	Layers  [slots]int32 // the detector's, or -1
	BeamZ   float32
	Events  int32
	Keys    []uint32
	Order   []int32
	// Fired has a bit for each superstrip with a hit. A ring's first word is repeated after its last.
	Fired []uint32
}

func (a *binArgs) point(hit int32) point {
	p := a.Grid.Polar[hit]
	return point{Phi: p.Phi, R: p.R, Z: p.Z - a.BeamZ}
}

//sagitta:kernel
func binHits(i int32, a *binArgs) {
	s, layer := &a.Strips, a.LayerOf[i]
	var event int32
	for e := int32(1); e < a.Events; e++ {
		event += kernel.Select(i >= a.Grid.Start[a.Grid.Of(e, 0).First], int32(1), 0)
	}
	slot, zMin, zScale := int32(noSlot), float32(0), float32(0)
	for k := range slots {
		if layer == a.Layers[k] {
			slot, zMin, zScale = int32(k), s.Layout.Slots[k].ZMin, s.Layout.Slots[k].ZScale
		}
	}
	phi, z := s.Layout.strip(a.point(i), zMin, zScale)
	key := s.ring(a.Events, 0, 0) * s.Layout.PhiStrips
	if slot != noSlot {
		key = s.ring(event, slot, z)*s.Layout.PhiStrips + phi
		kernel.AtomicAdd(s.Start, key, 1)
	}
	a.Keys[i], a.Order[i] = uint32(key), i
}

//sagitta:kernel
func gatherPoints(i int32, a *binArgs) { a.Strips.Points[i] = a.point(a.Order[i]) }

const wordBits = minPhiStrips

func (l *layout) ringWords() int32 { return l.PhiStrips/wordBits + 1 }

//sagitta:kernel
func fireStrips(i int32, a *binArgs) {
	l := &a.Strips.Layout
	ring := i / l.ringWords()
	first := ring*l.PhiStrips + (i-ring*l.ringWords())*wordBits&(l.PhiStrips-1)
	var fired uint32
	start := a.Strips.Start[first]
	for k := range wordBits {
		end := a.Strips.Start[first+int32(k)+1]
		fired, start = fired|kernel.Select(end > start, uint32(1)<<k, 0), end
	}
	a.Fired[i] = fired
}

// A match is those of 32 rotations of a pattern that fired. Its range counts them.
type match struct {
	device.Range
	Pattern, Event int32
	FirstRotation  int32
	Rotations      uint32
}

// A road is a pattern at a rotation. Its range is its combinations.
type road struct {
	device.Range
	Sector  int32
	Event   int32
	Azimuth float32
	First   [slots]int32 // of each superstrip's points
	Hits    [slots]int32
}

type matchArgs struct {
	Strips   strips
	Fired    []uint32
	Patterns []pattern
	Matches  []match
}

// matchPatterns is the associative memory. It has an item for each event, pattern and 32 rotations.
//
//sagitta:kernel
func matchPatterns(i int32, a *matchArgs) (match, bool) {
	l := &a.Strips.Layout
	words := l.PhiStrips / wordBits
	turn := i / words
	m := match{Event: turn / int32(len(a.Patterns)), FirstRotation: (i & (words - 1)) * wordBits}
	m.Pattern = turn - m.Event*int32(len(a.Patterns))
	p := a.Patterns[m.Pattern]
	all, allButOne := ^uint32(0), ^uint32(0)
	for k := range slots {
		if int32(k) < l.Used {
			phi := (m.FirstRotation + phiOf(p.Strips[k])) & (l.PhiStrips - 1)
			word, shift := a.Strips.ring(m.Event, int32(k), zOf(p.Strips[k]))*l.ringWords()+phi>>5, uint32(phi&31)
			fired := a.Fired[word]>>shift | a.Fired[word+1]<<1<<(31-shift)
			all, allButOne = all&fired, allButOne&fired|all
		}
	}
	m.Rotations, m.End = allButOne, countBits(allButOne)
	return m, m.Rotations != 0
}

func countBits(x uint32) int32 {
	x -= x >> 1 & 0x55555555
	x = x&0x33333333 + x>>2&0x33333333
	return int32((x + x>>4) & 0x0f0f0f0f * 0x01010101 >> 24)
}

// maxRoadCombinations bounds the work of one road. An event with a fuller one is refused.
const maxRoadCombinations = 1 << 16

// without is the number of combinations that have a hit in every slot but one, or all for [noSlot].
// A full road has both kinds, since a bystander may have fired the superstrip of a lost hit.
func (r *road) without(l *layout, missing int32) float32 {
	n := kernel.Select(missing < l.Used || missing == noSlot, float32(1), 0)
	for k := range slots {
		n *= kernel.Select(l.has(int32(k), missing), float32(r.Hits[k]), 1)
	}
	return n
}

//sagitta:kernel
func countCombinations(i, j int32, a *matchArgs) (road, bool) {
	m, l := a.Matches[i], &a.Strips.Layout
	for range j {
		m.Rotations &= m.Rotations - 1
	}
	rotation := m.FirstRotation + countBits(^m.Rotations&(m.Rotations-1))
	p := a.Patterns[m.Pattern]
	r := road{Sector: p.Sector, Event: m.Event, Azimuth: float32(rotation) * l.stripWidth()}
	for k := range slots {
		strip := a.Strips.ring(m.Event, int32(k), zOf(p.Strips[k]))*l.PhiStrips + (rotation+phiOf(p.Strips[k]))&(l.PhiStrips-1)
		r.First[k] = a.Strips.Start[strip]
		r.Hits[k] = a.Strips.Start[strip+1] - r.First[k]
	}
	var total float32
	for missing := range slots + 1 {
		total += r.without(l, int32(missing))
	}
	r.End = kernel.Int(kernel.Min(total, maxRoadCombinations+1))
	return r, true
}

type crowdArgs struct {
	Roads   []road
	Crowded []int32
}

//sagitta:kernel
func refuseCrowds(i int32, a *crowdArgs) {
	if a.Roads[i].End > maxRoadCombinations {
		a.Roads[i].End = 0
		kernel.AtomicMax(a.Crowded, 0, 1)
	}
}
