package boost

import (
	"slices"
	"unsafe"

	"github.com/sagitta-hep/sagitta/trees/internal/bitslice"
	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// Work counts what a worker does for a row of float32 in a long batch.
type Work = bitslice.Work

// Work returns the counts for a plan. rows are a sample of one or more, which matters only to a walk.
func (w *Worker) Work(p *Plan, rows []float32) Work {
	nodeBytes := unsafe.Sizeof(node{})
	if w.OnCPU() {
		if program := p.single().sliced[w.level](); program != nil {
			return program.Work()
		}
		nodeBytes = unsafe.Sizeof(step{})
	}
	f := p.forest
	var nodes, steps int
	for _, t := range f.Trees {
		nodes += len(t.Nodes)
		for row := range slices.Chunk(rows, f.Features) {
			_, splits := forest.Descend(f.Library, t.Nodes, row)
			steps += splits
		}
	}
	return Work{Steps: float64(steps) / float64(len(rows)/f.Features), Bytes: nodes * int(nodeBytes)}
}
