//go:build !purego

package boost

// descendPlain equals descend where no split is listed, in half the instructions for a step.
// No tree drops out.
func (p *paths) descendPlain(at *[abreast]uint32, trees int, row []float32, depth int) {
	if depth > 0 {
		descendSSE(&at[0], trees, &p.steps[0], &row[0], depth)
	}
}

//go:noescape
func descendSSE(at *uint32, trees int, steps *step, row *float32, depth int)
