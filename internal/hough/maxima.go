package hough

import (
	"github.com/sagitta-hep/sagitta/internal/kernel"
)

// A peak is the highest cell of a tile. Its height is 0 if that is too low for a maximum.
type peak struct{ Height, Sector, Row, Column int32 }

// findMaxima keeps the peaks that no other overtops within a tile's height and width, in their own
// sector or those beside it. Of equals the first stays.
//
//sagitta:kernel
func findMaxima(i int32, a *args) (int32, bool) {
	s, p, place := &a.Space, a.Peaks[i], int32(a.TileKeys[i])
	highest := p.Height > 0 && a.Crowded[0] == 0
	ring := place / s.Tiles * s.Tiles
	for step := int32(-1); step <= 1 && highest; step++ {
		across := place - ring + step
		across += kernel.Select(across < 0, s.Tiles, 0) - kernel.Select(across >= s.Tiles, s.Tiles, 0)
		begin, end := a.Rings[ring+across], a.Rings[ring+across+1]
		for j := begin; j < end && highest; j++ {
			other := a.Peaks[j]
			near := within(other.Sector-p.Sector, 1) && within(other.Row-p.Row, s.TileRows) &&
				kernel.Abs(s.apart(float32(other.Column), float32(p.Column))) <= tileColumns
			highest = !near || other.Height < p.Height || other.Height == p.Height && j >= i
		}
	}
	return i, highest
}

func within(n, most int32) bool { return n >= -most && n <= most }
