package bitslice

// Work counts what is done for a row. Trees are either sliced into bits, which is the same work for any
// rows, or else walked, in Steps.
type Work struct {
	// Keys are made of features. Each stage makes its own.
	Keys int `json:"keys"`
	// Choices derive the distinct splits from the keys.
	Choices int `json:"choices"`
	// Leaves are those of all trees, once twigs are filled out. The work on a tree grows with them.
	Leaves int `json:"leaves"`
	// Steps is the mean number of splits on a row's paths through all trees.
	Steps float64 `json:"steps"`
	// Bytes is the memory that is read at random: the masks of the largest stage, or the nodes of a walk.
	Bytes int `json:"bytes"`
}

// Work returns the program's counts.
func (p *Program) Work() Work {
	w := Work{Bytes: p.masks * maskBytes}
	for _, s := range p.stages {
		for _, in := range s.inputs {
			w.Keys += len(in.keys)
			w.Choices += len(in.nested) + len(in.others)
		}
		for _, b := range s.batches {
			for _, t := range b.trees {
				w.Leaves += t.leaves
			}
		}
	}
	return w
}
