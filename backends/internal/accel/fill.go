package accel

import (
	"unsafe"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// Fills that follow each other share a launch: an event starts by clearing many short buffers.
const (
	fillsPerLaunch = 8 // as many as sg_fill takes
	maxFillGroups  = 1024
)

type fill struct {
	memory Memory
	words  int
	value  uint32
}

func (q *queue) Fill(buffer unsafe.Pointer, words int, value uint32) {
	if q.OK("fill", device.N(words).Check()) {
		q.fill(q.memory("fill", buffer, 4*words), words, value)
	}
}

// fill holds the work back until something else is queued. A thread fills the same indices of
// every buffer, in order, so two fills of one buffer may share a launch too.
func (q *queue) fill(m Memory, words int, value uint32) {
	if words == 0 || q.Failed() {
		return
	}
	if len(q.fills) == fillsPerLaunch {
		q.flushFills()
	}
	q.fills = append(q.fills, fill{m, words, value})
}

// flushFills launches the fills that were held back. They precede any failure that the queue has
// met since, so it does not stop them.
func (q *queue) flushFills() {
	if len(q.fills) == 0 {
		return
	}
	longest := 0
	for i := range fillsPerLaunch {
		var f fill
		if i < len(q.fills) {
			f = q.fills[i]
		}
		copy(q.fillArgs[3*i:], []Arg{pointer(f.memory), word(f.words), {uint64(f.value), 4}})
		longest = max(longest, f.words)
	}
	q.fills = q.fills[:0]
	e, err := q.primitiveEntry("sg_fill")
	if err == nil {
		err = q.stream.Launch(e, spans(longest, maxFillGroups), groupLanes, q.fillArgs[:])
	}
	q.submitted(device.Step{Operation: "fill", Entry: e.Name}, err)
}
