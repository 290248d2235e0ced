package bitslice

import (
	"slices"
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

const (
	// passQuads is the most groups of four features that are turned into columns at once.
	passQuads = 8
	// fetchLines bounds a step of fetching, lest a model that reads little of its rows fetch them all.
	fetchLines = 64
)

// A Scratch is the memory in which one goroutine runs any number of programs. The zero value is ready.
type Scratch struct {
	masks   []mask
	columns []column
	sums    [][Block]float64 // of which a program in float32 uses the first halves
	leaf    *leafNumbers

	// The next block's rows are fetched from memory, a step after each piece of work on this block's.
	ahead []float32
	step  int
}

type leafNumbers struct {
	planes [16]mask // of which those from leafBits on stay empty
	bytes  [2]octet
	wide   [Block]uint16
}

// grow gives a slice at least n elements, zeroed if they are new, that start at a cache line.
func grow[T any](s *[]T, n int) bool {
	if len(*s) >= n {
		return false
	}
	const line = 64
	room := make([]byte, uintptr(n)*unsafe.Sizeof((*s)[0])+line)
	*s = unsafe.Slice((*T)(unsafe.Pointer(&room[-uintptr(unsafe.Pointer(&room[0]))%line])), n)
	return true
}

// Sums takes whole rows of features, and sets raw to as many rows of outputs.
func (p *Program) Sums(s *Scratch, rows []float32, raw []float64) {
	if grow(&s.masks, p.masks) {
		copy(s.masks[allRows][:], slices.Repeat([]byte{0xff}, len(mask{})))
	}
	grow(&s.columns, p.columns)
	grow(&s.sums, len(p.base))
	if s.leaf == nil {
		var one []leafNumbers
		grow(&one, 1)
		s.leaf = &one[0]
	}
	for len(rows) > 0 {
		n := min(len(rows)/p.features, Block)
		rest := rows[n*p.features:]
		if p.fetch != nil && p.pieces > 0 {
			s.ahead = rest[:min(len(rest), Block*p.features)]
			s.step = 16 * min(device.CeilDiv(len(s.ahead), 16*p.pieces), fetchLines)
		}
		if p.double {
			runBlock[float64](p, s, rows, n, raw)
		} else {
			runBlock[float32](p, s, rows, n, raw)
		}
		rows, raw = rest, raw[n*len(p.base):]
	}
}

// runBlock evaluates the first n rows. The rest of the block is whatever the scratch last held.
func runBlock[T float32 | float64](p *Program, s *Scratch, rows []float32, n int, raw []float64) {
	for output, base := range p.base {
		sums := (*[Block]T)(unsafe.Pointer(&s.sums[output]))
		sums[0] = T(base)
		for done := 1; done < Block; done *= 2 {
			copy(sums[done:], sums[:done])
		}
	}
	for i := range p.stages {
		p.fillSplits(s, &p.stages[i], rows, n)
		p.addLeaves(s, &p.stages[i])
	}
	outputs := len(p.base)
	for output := range outputs {
		for r, sum := range (*[Block]T)(unsafe.Pointer(&s.sums[output]))[:n] {
			raw[r*outputs+output] = float64(sum)
		}
	}
}

func (p *Program) fillSplits(s *Scratch, st *stage, rows []float32, n int) {
	inputs := st.inputs
	for first := 0; first < len(st.quads); first += passQuads {
		end := min(first+passQuads, len(st.quads))
		p.fillColumns(s, st.quads[first:end], rows, n)
		for ; len(inputs) > 0 && inputs[0].column < 4*end; inputs = inputs[1:] {
			in := &inputs[0]
			for i := range in.keys {
				k := &in.keys[i]
				p.fillPlanes(k, s.masks[st.work+k.plane:], &s.columns[in.column-4*first])
			}
			p.fetchAhead(s)
			p.chooseNested.run(s, in.nested)
			p.choose.run(s, in.others)
			p.fetchAhead(s)
		}
	}
}

func (p *Program) fillColumns(s *Scratch, quads []int, rows []float32, n int) {
	// Where a row is shorter than a quad, the last rows' quads would end beyond the data.
	quick := min(n, (len(rows)-max(4-p.features, 0))/p.features) &^ 7
	if quick = max(quick, 0); quick > 0 {
		p.transpose(&s.columns[0], &rows[0], 4*p.features, quick, &quads[0], len(quads))
	}
	for r := quick; r < n; r++ {
		row := rows[r*p.features:][:p.features]
		for i, first := range quads {
			for k, x := range row[first:min(first+4, len(row))] {
				s.columns[4*i+k][r] = x
			}
		}
	}
}

func (p *Program) fillPlanes(k *key, planes []mask, x *column) {
	low := (*octet)(planes)
	switch {
	case k.heap == nil:
		both := (*[2]octet)(unsafe.Pointer((*[16]mask)(planes)))
		if p.floor(both, x, &k.span); k.bits > 8 {
			p.flip(&both[1], &both[1])
		}
	case k.groups == nil:
		p.search[k.bits](low, x, k.heap)
	default:
		p.search[4](low, x, k.heap)
		p.refine(low, x, k.groups)
	}
	p.flip(low, low)
}

func (c chooser) run(s *Scratch, choices []choice) {
	if len(choices) > 0 {
		c(&s.masks[0], &choices[0], len(choices))
	}
}

func (p *Program) fetchAhead(s *Scratch) {
	if n := min(s.step, len(s.ahead)); n > 0 {
		p.fetch(&s.ahead[0], n)
		s.ahead = s.ahead[n:]
	}
}

func (p *Program) addLeaves(s *Scratch, st *stage) {
	leaf := s.leaf
	for _, b := range st.batches {
		p.chooseNested.run(s, b.choices)
		for i := range b.trees {
			t := &b.trees[i]
			above := 0
			if t.twigs != nil {
				above = twigLevels
				p.descend((*[twigLevels]mask)(leaf.planes[:]), &s.masks[0], &s.masks[t.reached], &t.twigs[0], t.ends)
			}
			p.count((*[leafBits]mask)(leaf.planes[above:]), &s.masks[t.reached], t.ends)
			p.flip(&leaf.bytes[0], (*octet)(leaf.planes[:]))
			p.fetchAhead(s)
			reached := unsafe.Pointer(&leaf.bytes)
			if t.leaves > 256 {
				p.flip(&leaf.bytes[1], (*octet)(leaf.planes[8:]))
				p.widen(&leaf.wide, &leaf.bytes)
				reached = unsafe.Pointer(&leaf.wide)
			}
			t.add(unsafe.Pointer(&s.sums[t.output]), reached, t.table)
			p.fetchAhead(s)
		}
	}
}
