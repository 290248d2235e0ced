package topo

import (
	"encoding/binary"
	"slices"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/kernel"
)

// Cells are taken in blocks, so that a word has a bit for each.
const (
	blockShift = 5
	blockCells = 1 << blockShift

	// maxRun lets a word have a bit for each cell of four runs.
	maxRun     = 8
	lengthBits = 4
)

// A run is cells of consecutive indices, each of which touches the next.
type run struct{ First, Length int32 }

// A quad is four words, which a vector unit loads for little more than the price of one.
type quad [4]int32

// A block says where its cells' spans and its own bases start.
type block struct{ Spans, Bases int32 }

// A runTable has a set of cells for each cell, as runs. A cell's nth run starts
// at an offset from its block's nth base. In a regular calorimeter most blocks have the same offsets
// as some other and share them, so that the table fits a core's cache where plain lists do not.
type runTable struct {
	Blocks  []block
	Bases   []quad
	Spans   []device.Range // of quads of offsets
	Offsets []quad         // each is offset<<lengthBits | length, or 0 as padding
}

// each visits a cell's runs four at a time. Those that fill up the last four are empty.
func (t *runTable) each(cell int32, visit func(runs [4]run)) {
	b := t.Blocks[cell>>blockShift]
	s := t.Spans[b.Spans+cell&(blockCells-1)]
	for k := s.Begin; k < s.End; k++ {
		var runs [4]run
		bases, offsets := t.Bases[b.Bases+k-s.Begin], t.Offsets[k]
		for n := range runs {
			runs[n] = run{First: bases[n] + offsets[n]>>lengthBits, Length: offsets[n] & (1<<lengthBits - 1)}
		}
		visit(runs)
	}
}

// runsOf gives a cell's neighbours of a lower index, or else all of them and the cell itself.
func (g *Geometry) runsOf(cell int32, below bool) (runs []run) {
	cells := append(slices.Clone(g.Neighbours(int(cell))), cell)
	if slices.Sort(cells); below {
		cells = cells[:slices.Index(cells, cell)]
	}
	for k, c := range cells {
		if k > 0 && cells[k-1] == c-1 && runs[len(runs)-1].Length < maxRun && g.lists(c, c-1) {
			runs[len(runs)-1].Length++
		} else {
			runs = append(runs, run{c, 1})
		}
	}
	if !below {
		// Cells that lack some run then still agree on the others, which keeps a vector's lanes in step.
		slices.SortStableFunc(runs, func(a, b run) int { return int(a.Length - b.Length) })
	}
	return runs
}

// appendQuads fills the last quad up with zeros.
func appendQuads(quads []quad, words []int32) []quad {
	for part := range slices.Chunk(words, len(quad{})) {
		var q quad
		copy(q[:], part)
		quads = append(quads, q)
	}
	return quads
}

// describeBlock gives the bases, spans and offsets of the block that starts at a cell.
func (g *Geometry) describeBlock(first int, below bool) (bases []int32, spans []device.Range, offsets []quad) {
	for cell := int32(first); int(cell) < min(first+blockCells, len(g.IDs)); cell++ {
		var words []int32
		begin := int32(len(offsets))
		for n, r := range g.runsOf(cell, below) {
			if n == len(bases) {
				bases = append(bases, r.First)
			}
			words = append(words, (r.First-bases[n])<<lengthBits|r.Length)
		}
		offsets = appendQuads(offsets, words)
		spans = append(spans, device.Range{Begin: begin, End: int32(len(offsets))})
	}
	return bases, spans, offsets
}

func (g *Geometry) tabulateRuns(below bool) (t runTable) {
	known := make(map[string]int32)
	for first := 0; first < len(g.IDs); first += blockCells {
		bases, spans, offsets := g.describeBlock(first, below)
		var key []byte
		for _, s := range spans {
			key = binary.AppendVarint(key, int64(s.End))
			for _, q := range offsets[s.Begin:s.End] {
				for _, word := range q {
					key = binary.AppendVarint(key, int64(word))
				}
			}
		}
		start, shared := known[string(key)]
		if !shared {
			start = int32(len(t.Spans))
			known[string(key)] = start
			n := int32(len(t.Offsets))
			for _, s := range spans {
				t.Spans = append(t.Spans, device.Range{Begin: n + s.Begin, End: n + s.End})
			}
			t.Offsets = append(t.Offsets, offsets...)
		}
		t.Blocks = append(t.Blocks, block{Spans: start, Bases: int32(len(t.Bases))})
		t.Bases = appendQuads(t.Bases, bases)
	}
	return t
}

// runsOn copies the tables to a device. No cell may be added afterwards.
func (g *Geometry) runsOn(q device.Queue) (below, around runTable) {
	g.once.Do(func() { g.below, g.around = g.tabulateRuns(true), g.tabulateRuns(false) })
	return g.below.on(q), g.around.on(q)
}

func (t *runTable) on(q device.Queue) runTable {
	return runTable{device.Copy(q, t.Blocks), device.Copy(q, t.Bases), device.Copy(q, t.Spans), device.Copy(q, t.Offsets)}
}

func countBits(x uint32) int32 {
	x -= x >> 1 & 0x55555555
	x = x&0x33333333 + x>>2&0x33333333
	return int32((x + x>>4) & 0x0f0f0f0f * 0x01010101 >> 24)
}

// lowestBit is the index of the lowest set bit, which it reads from the exponent of that bit as a float.
func lowestBit(x uint32) int32 { return int32(kernel.Bits(float32(int32(x&-x)))>>23&0xff) - 127 }
