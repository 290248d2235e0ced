package petchain

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

const (
	binsPerLine = 12
	floodBins   = binsPerLine * petfile.Lines
	floodGap    = 12 // pixels between the panels
)

// A FloodMap counts one stack's singles, by their centre of gravity and by the crystal that they were given.
type FloodMap struct {
	Stack    int
	centres  [floodBins * floodBins]uint64
	crystals [petfile.Crystals]uint64
}

func (f *FloodMap) add(centre [2]uint16, lines [2]uint8) {
	bin := func(hundredths uint16) int { return (int(hundredths) + 50) * binsPerLine / 100 }
	f.centres[bin(centre[1])*floodBins+bin(centre[0])]++
	f.crystals[int(lines[1])*petfile.Lines+int(lines[0])]++
}

// Draw writes a PNG with the two maps side by side. Each spans the crystals, with x to the right and y up.
func (f *FloodMap) Draw(w io.Writer) error {
	const shades = 32
	palette := color.Palette{color.White}
	for i := range shades {
		// From black through red and yellow to white, as hot metal glows.
		glow := func(from float64) uint8 { return uint8(255 * min(1, max(0, 3*float64(i)/(shades-1)-from))) }
		palette = append(palette, color.RGBA{glow(0), glow(1), glow(2), 255})
	}
	picture := image.NewPaletted(image.Rect(0, 0, 2*floodBins+floodGap, floodBins), palette)
	shade := func(share float64) uint8 { return 1 + uint8(math.Round(min(share, 1)*(shades-1))) }

	// A few bins, where singles of one die gather, must not darken the rest.
	sorted := slices.Sorted(slices.Values(f.centres[:]))
	brightest := float64(max(sorted[len(sorted)*998/1000], 1))
	var all uint64
	for _, n := range f.crystals {
		all += n
	}
	twiceMean := 2 * float64(max(all, 1)) / petfile.Crystals
	for y := range floodBins {
		for x := range floodBins {
			picture.SetColorIndex(x, floodBins-1-y, shade(math.Sqrt(float64(f.centres[y*floodBins+x])/brightest)))
			picture.SetColorIndex(floodBins+floodGap+x, floodBins-1-y, shade(float64(f.crystals[y/binsPerLine*petfile.Lines+x/binsPerLine])/twiceMean))
		}
	}
	return (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(w, picture)
}
