//go:build !purego

package boost

// descendPlain equals descend where no split is listed, in half the instructions.
func (p *paths) descendPlain(at []uint32, row []float32, depth int) {
	if depth > 0 {
		descendSSE(&at[0], len(at), &p.steps[0], &row[0], depth)
	}
}

//go:noescape
func descendSSE(at *uint32, trees int, steps *step, row *float32, depth int)
