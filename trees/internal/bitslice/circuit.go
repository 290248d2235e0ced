package bitslice

import (
	"cmp"
	"slices"
)

// The first two masks never change. A program's others are its distinct splits, and then a work area
// that each feature and each batch of trees uses in turn, and that so stays in the nearest cache.
const (
	noRows = iota
	allRows
	firstSplit
)

const (
	maskBytes = len(mask{})
	maskLimit = 1 << 16
)

// A gate is a choice between masks that are known by number.
type gate struct {
	dst, cond, yes, no int
	depth              int // the longest chain of gates that ends here
}

// schedule puts gates in an order in which few wait for their neighbours, and pads them to pairs.
func schedule(gates []gate) []choice {
	slices.SortStableFunc(gates, func(a, b gate) int { return cmp.Compare(a.depth, b.depth) })
	choices := make([]choice, (len(gates)+1)&^1) // the zero choice leaves noRows as it is
	for i, g := range gates {
		choices[i] = choice{uint16(g.dst), uint16(g.cond), uint16(g.yes), uint16(g.no)}
	}
	return choices
}

// A circuit derives one feature's splits from the planes of its keys.
type circuit struct {
	work   int // the first plane
	inputs int // the first gate's mask
	gates  []gate
	known  map[[3]int]int
	fields map[[3]int]int
}

func newCircuit(work, planes int) *circuit {
	return &circuit{work: work, inputs: work + planes, known: map[[3]int]int{}, fields: map[[3]int]int{}}
}

func (c *circuit) choose(cond, yes, no int) int {
	switch {
	case cond == allRows:
		return yes
	case cond == noRows:
		return no
	case yes == allRows && no == noRows:
		return cond
	}
	dst, ok := c.known[[3]int{cond, yes, no}]
	if !ok {
		dst = c.add(cond, yes, no)
		c.known[[3]int{cond, yes, no}] = dst
	}
	return dst
}

func (c *circuit) add(cond, yes, no int) int {
	g := gate{dst: c.inputs + len(c.gates), cond: cond, yes: yes, no: no}
	for _, m := range []int{cond, yes, no} {
		if m >= c.inputs {
			g.depth = max(g.depth, c.gates[m-c.inputs].depth+1)
		}
	}
	c.gates = append(c.gates, g)
	return g.dst
}

// atLeast gives the rows in which some bits, from a plane upwards, spell least or more.
func (c *circuit) atLeast(plane, bits, least int) int {
	switch {
	case least == 0:
		return allRows
	case least>>bits != 0:
		return noRows
	case least%2 == 0:
		return c.atLeast(plane+1, bits-1, least/2)
	}
	dst, ok := c.fields[[3]int{plane, bits, least}]
	if !ok {
		dst = c.choose(c.work+plane, c.atLeast(plane+1, bits-1, least/2), c.atLeast(plane+1, bits-1, least/2+1))
		c.fields[[3]int{plane, bits, least}] = dst
	}
	return dst
}

// passing gives the rows that pass each of an order's edges. It compares the key as two digits, so
// that edges share the work on each.
func (c *circuit) passing(o order) []int {
	lowBits := cheapestDigit(o)
	masks := make([]int, len(o.least))
	for i, least := range o.least {
		high := func(least int) int { return c.atLeast(o.plane+lowBits, o.bits-lowBits, least) }
		if low := c.atLeast(o.plane, lowBits, least%(1<<lowBits)); low == allRows {
			masks[i] = high(least >> lowBits)
		} else {
			masks[i] = c.choose(low, high(least>>lowBits), high(least>>lowBits+1))
		}
	}
	return masks
}

// cheapestDigit is the number of low bits that leaves the fewest gates.
func cheapestDigit(o order) int {
	// gates is what atLeast takes for some values, which rise.
	gates := func(values []int, bits int) (n int) {
		for ; bits > 1; bits-- {
			var halves []int
			for _, v := range slices.Compact(values) {
				n += v % 2
				halves = append(halves, v/2, (v+1)/2)
			}
			values = halves
		}
		return n
	}
	best, fewest := 0, gates(slices.Clone(o.least), o.bits)
	for bits := 2; bits < min(o.bits, 8); bits++ {
		var lows, highs []int
		n := 0
		for _, least := range o.least {
			highs = append(highs, least>>bits)
			if low := least % (1 << bits); low != 0 {
				lows, highs = append(lows, low), append(highs, least>>bits+1)
				n++
			}
		}
		slices.Sort(lows)
		slices.Sort(highs)
		if n += gates(lows, bits) + gates(highs, o.bits-bits); n < fewest {
			best, fewest = bits, n
		}
	}
	return best
}

// odd gives the rows that are in an odd number of masks, each of which lies within the one before.
func (c *circuit) odd(nested []int) int {
	rows := noRows
	for i, m := range nested {
		rows = c.choose(m, [2]int{allRows, noRows}[i%2], rows)
	}
	return rows
}

// finish moves the outputs to the masks from first on, and returns the number of masks that the
// circuit then needs.
func (c *circuit) finish(outputs []int, first int) int {
	place := map[int]int{}
	for i, m := range outputs {
		if _, taken := place[m]; taken || m < c.inputs {
			m = c.add(m, allRows, noRows)
		}
		place[m] = first + i
	}
	next := c.inputs
	for i := range c.gates {
		g := &c.gates[i]
		if _, ok := place[g.dst]; !ok {
			place[g.dst] = next
			next++
		}
		for _, m := range []*int{&g.dst, &g.cond, &g.yes, &g.no} {
			if *m >= c.inputs {
				*m = place[*m]
			}
		}
	}
	return next
}
