package hough

import (
	"github.com/sagitta-hep/sagitta/internal/kernel"
)

// A peak is the highest cell of a tile.
type peak struct{ Height, Sector, Row, Column int32 }

// maxRingPeaks bounds the peaks at one azimuth, all of which are compared with each other.
const maxRingPeaks = 1024

//sagitta:kernel
func sortPeaks(i int32, a *args) {
	a.Peaks[i] = a.Tops[a.PeakOrder[i]]
	if place := int32(a.PeakKeys[i]); place < int32(len(a.Rings))-2 && a.Rings[place+1]-a.Rings[place] > maxRingPeaks {
		kernel.AtomicMax(a.Crowded, 0, 1)
	}
}

// findMaxima keeps the peaks that no other overtops within a tile's height and width, in their own
// sector or those beside it. Of equals the first stays.
//
//sagitta:kernel
func findMaxima(i int32, a *args) (int32, bool) {
	s, place := &a.Space, int32(a.PeakKeys[i])
	if place == int32(len(a.Rings))-2 || a.Crowded[0] != 0 {
		return 0, false
	}
	p, highest := a.Peaks[i], true
	event := place / s.Tiles
	for step := int32(-1); step <= 1; step++ {
		across := place - event*s.Tiles + step
		across += kernel.Select(across < 0, s.Tiles, 0) - kernel.Select(across >= s.Tiles, s.Tiles, 0)
		begin, end := a.Rings[event*s.Tiles+across], a.Rings[event*s.Tiles+across+1]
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
