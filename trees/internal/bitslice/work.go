package bitslice

// Work counts what a program does for each block, which is the same for any rows.
type Work struct {
	// Keys are made of features. Each stage makes its own.
	Keys int
	// Choices derive the distinct splits from the keys.
	Choices int
	// Leaves are those of all trees, once twigs are filled out. The work on a tree grows with them.
	Leaves int
	// MaskBytes is the memory that the choices of the largest stage range over.
	MaskBytes int
}

// Work returns the program's counts.
func (p *Program) Work() Work {
	w := Work{MaskBytes: p.masks * maskBytes}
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
