//go:build !amd64 || purego

package boost

func (p *paths) descendPlain(at []uint32, row []float32, depth int) { p.descend(at, row, depth) }
