package petchain

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A merger puts the singles of all stacks in order of time, and then of stack.
type merger struct{ sorted, spare []petfile.Single }

const (
	digitBits = 11
	digits    = 1 << digitBits
)

// merge sorts by radix, which keeps the order of ties and takes the same time whatever the rates are.
// Each stack's singles come by rising time. The result lasts until the next call.
func (m *merger) merge(stacks [][]petfile.Single) []petfile.Single {
	n, first, last := 0, int64(math.MaxInt64), int64(math.MinInt64)
	for _, singles := range stacks {
		if len(singles) > 0 {
			n, first, last = n+len(singles), min(first, singles[0].Time), max(last, singles[len(singles)-1].Time)
		}
	}
	if n == 0 {
		return nil
	}
	m.sorted, m.spare = slices.Grow(m.sorted[:0], n)[:n], slices.Grow(m.spare[:0], n)[:n]
	// The lowest bits, a slot of up to 33 ns, are left to insertion. A stack has at most one single in a
	// slot, which bounds that work.
	const slotBits = 15
	span := bits.Len64(uint64(last - first))
	passes := max(1, (span-slotBits+digitBits-1)/digitBits)
	from := stacks
	for pass := range passes {
		m.sorted, m.spare = m.spare, m.sorted
		scatter(m.sorted, from, first, uint(max(0, span-passes*digitBits)+pass*digitBits))
		from = [][]petfile.Single{m.sorted}
	}
	s := m.sorted
	for i := 1; i < len(s); i++ {
		for j := i; j > 0 && s[j].Time < s[j-1].Time; j-- {
			s[j], s[j-1] = s[j-1], s[j]
		}
	}
	return s
}

func scatter(to []petfile.Single, from [][]petfile.Single, first int64, shift uint) {
	var starts [digits]uint32
	shift &= 63
	for _, singles := range from {
		for i := range singles {
			starts[(singles[i].Time-first)>>shift&(digits-1)]++
		}
	}
	var sum uint32
	for d, n := range starts {
		starts[d], sum = sum, sum+n
	}
	for _, singles := range from {
		for i := range singles {
			at := &starts[(singles[i].Time-first)>>shift&(digits-1)]
			to[*at] = singles[i]
			*at++
		}
	}
}

// Tally says what became of the singles that passed the energy window.
type Tally struct {
	Coincidences, Unpaired int64
	// Multiples are groups of three or more, which hold InMultiples singles.
	Multiples, InMultiples int64
}

// A pairer groups singles, each of which is within the window of the one before.
type pairer struct {
	window int64
	Tally
	// The open group has size singles, of which tail holds the last two.
	size  int64
	tail  [2]petfile.Single
	pairs []petfile.Single
}

// pair takes the next singles in order, and returns the coincidences that they complete, two singles to
// each. The result lasts until the next call.
func (p *pairer) pair(singles []petfile.Single, last bool) []petfile.Single {
	pairs := slices.Grow(p.pairs[:0], len(singles)+4)[:len(singles)+4]
	n := 0
	for i := range singles {
		s := &singles[i]
		if p.size > 0 && s.Time-p.tail[1].Time > p.window {
			n = p.closeGroup(pairs, n)
		}
		p.size++
		p.tail[0], p.tail[1] = p.tail[1], *s
	}
	if last && p.size > 0 {
		n = p.closeGroup(pairs, n)
	}
	p.pairs = pairs
	p.Coincidences += int64(n / 2)
	return pairs[:n]
}

func (p *pairer) closeGroup(pairs []petfile.Single, n int) int {
	size := p.size
	p.size = 0
	switch size {
	case 1:
		p.Unpaired++
	case 2:
		pairs[n], pairs[n+1] = p.tail[0], p.tail[1]
		return n + 2
	default:
		p.Multiples++
		p.InMultiples += size
	}
	return n
}
