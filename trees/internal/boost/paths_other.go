//go:build !amd64 || purego

package boost

func (p *paths) descendPlain(at *[abreast]uint32, trees int, row []float32, _ int) {
	p.descend(at, trees, row)
}
