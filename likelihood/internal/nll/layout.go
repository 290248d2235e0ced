package nll

import (
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// Events 8j to 8j+7 make lane j, and are summed in that order. The lanes' sums are then combined as
// one Reduce combines them. So the order of all sums is the same however the lanes are divided.
//
// A device takes all lanes as one block. A CPU takes blocks whose columns stay in its cache, and
// reduces stripes of one tile each, which its threads share.
const cacheLanes = 128

// A block is lanes whose events go through the model together.
type block struct {
	first, lanes int // among all lanes
	offset       int // in its stripe
	x            [][]float64
	weight       []float64
	// stored has the values of each cached shape, and then their derivatives by its arguments.
	stored map[*leaf][][]float64
}

// A stripe is blocks that are reduced together.
type stripe struct {
	blocks []*block
	lanes  int
	totals []float64 // by slot
}

// A worker is a queue, with its share of the events and its scratch memory.
type worker struct {
	*Engine
	q       device.Queue
	stripes []*stripe
	columns [][]float64 // for one block
	partial [][]float64 // by slot: the lanes' sums, for one stripe
	reduced [][]float64 // by slot: one number
	table   []float64   // the engine's numbers

	// Arguments escape to the heap, so one of each kind is kept.
	shapeArgs  shapeArgs
	bellArgs   bellArgs
	columnArgs columnArgs
	logArgs    logArgs
}

func buffers(q device.Queue, count, length int) [][]float64 {
	all := make([][]float64, count)
	for i := range all {
		all[i] = device.Make[float64](q, length)
	}
	return all
}

func (e *Engine) divide(queues []device.Queue, onCPU bool, columns [][]float64) {
	lanes := device.CeilDiv(e.events, rows)
	stripeLanes, blockLanes := lanes, lanes
	if onCPU {
		stripeLanes, blockLanes = min(lanes, device.ReduceTile), min(lanes, cacheLanes)
	}
	for first := 0; first < lanes; first += stripeLanes {
		if len(e.stripes) < len(queues) {
			q := queues[len(e.stripes)]
			e.workers = append(e.workers, &worker{
				Engine: e, q: q, columns: buffers(q, e.columns, blockLanes*rows), table: device.Make[float64](q, len(e.numbers)),
				partial: buffers(q, e.slots, stripeLanes), reduced: buffers(q, e.slots, 1),
			})
		}
		w := e.workers[len(e.stripes)%len(queues)]
		s := &stripe{lanes: min(stripeLanes, lanes-first), totals: make([]float64, e.slots)}
		for offset := 0; offset < s.lanes; offset += blockLanes {
			s.blocks = append(s.blocks, w.newBlock(first+offset, offset, min(blockLanes, s.lanes-offset), columns))
		}
		e.stripes, w.stripes = append(e.stripes, s), append(w.stripes, s)
	}
}

func (w *worker) newBlock(first, offset, lanes int, columns [][]float64) *block {
	b := &block{
		first: first, offset: offset, lanes: lanes, stored: map[*leaf][][]float64{},
		x: buffers(w.q, len(columns), lanes*rows), weight: device.Make[float64](w.q, lanes*rows),
	}
	for k, x := range b.x {
		// The last lane is filled up with copies of the last event, which have no weight.
		b.each(func(place, event int) { x[place] = columns[k][min(event, w.events-1)] })
		device.Upload(w.q, x)
	}
	for _, l := range w.leaves {
		if l.cached {
			n := 1 + len(l.Args)
			if l.constant && l.Kind != pdf.Voigtian {
				n = 1
			}
			b.stored[l] = buffers(w.q, n, lanes*rows)
		}
	}
	return b
}

// each visits the places of a block's columns, with the event at each.
func (b *block) each(visit func(place, event int)) {
	for lane := range b.lanes {
		for row := range rows {
			visit(row*b.lanes+lane, (b.first+lane)*rows+row)
		}
	}
}

func (w *worker) eachBlock(visit func(*block)) {
	for _, s := range w.stripes {
		for _, b := range s.blocks {
			visit(b)
		}
	}
}

// total combines the stripes' totals as Reduce combines those of its tiles.
func (e *Engine) total(slot int) float64 {
	var lanes [device.ReduceLanes]float64
	for i, s := range e.stripes {
		lanes[i%len(lanes)] += s.totals[slot]
	}
	for half := len(lanes) / 2; half > 0; half /= 2 {
		for l := range half {
			lanes[l] += lanes[l+half]
		}
	}
	return lanes[0]
}
