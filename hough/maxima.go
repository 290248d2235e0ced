package hough

import (
	"github.com/sagitta-hep/sagitta/kernel"
)

// A peak is the highest cell of a tile. Its height is 0 if that is too low for a maximum.
type peak struct{ Height, Sector, Row, Column int32 }

// findMaxima keeps the peaks that no other nearby overtops, across the edges of tiles and sectors and
// across the seam. Of equals the first stays.
//
//sagitta:kernel
func findMaxima(i int32, a *args) (int32, bool) {
	s, shadow, p := &a.Space, &a.Search.Shadow, a.Peaks[i]
	if p.Height == 0 || a.Crowded[0] != 0 {
		return 0, false
	}
	var beaten int32
	for place := range kernel.Uniform(int32(a.TileKeys[i])) {
		ring := place / s.Tiles * s.Tiles
		for step := int32(-1); step <= 1; step++ {
			across := place - ring + step
			lap := kernel.Select(across < 0, int32(1), 0) - kernel.Select(across >= s.Tiles, int32(1), 0)
			across, column := ring+across+lap*s.Tiles, p.Column+lap*s.Columns
			for j := a.Rings[across]; j < a.Rings[across+1]; j++ {
				other := a.Peaks[j]
				near := within(other.Sector-p.Sector, shadow.Sector) && within(other.Row-p.Row, shadow.Row) &&
					within(other.Column-column, shadow.Column)
				beaten |= kernel.Select(near && other.Height+kernel.Select(j < i, int32(1), 0) > p.Height, int32(1), 0)
			}
		}
	}
	return i, beaten == 0
}

func within(n, most int32) bool { return n >= -most && n <= most }
