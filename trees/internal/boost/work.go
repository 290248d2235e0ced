package boost

import (
	"slices"
	"unsafe"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// Work counts what a worker does for a row of float32 in a long batch. Trees are either sliced into
// bits, with the Keys, Choices and Leaves of bitslice.Work, or else walked, in Steps.
type Work struct {
	Keys    int `json:"keys"`
	Choices int `json:"choices"`
	Leaves  int `json:"leaves"`
	// Steps is the mean number of splits on a row's paths through all trees.
	Steps float64 `json:"steps"`
	// Bytes is the memory that is read at random: masks if the trees are sliced, and otherwise nodes.
	Bytes int `json:"bytes"`
}

// Work returns the counts for a plan. rows are a sample of one or more, which matters only to a walk.
func (w *Worker) Work(p *Plan, rows []float32) Work {
	nodeBytes := unsafe.Sizeof(node{})
	if w.OnCPU() {
		if program := p.single().sliced[w.level](); program != nil {
			sliced := program.Work()
			return Work{Keys: sliced.Keys, Choices: sliced.Choices, Leaves: sliced.Leaves, Bytes: sliced.MaskBytes}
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
