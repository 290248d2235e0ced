package main

import (
	"bufio"
	"image"
	"image/color"
	"image/png"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/eventio"
	"github.com/sagitta-hep/sagitta/internal/output"
)

func addHoughFlags(cmd *cobra.Command, config *sagitta.HoughConfig, picture **output.Run) {
	addPositiveFlag(cmd, &config.CurvatureBins, "curvature-bins", "hough: `N` bins of curvature (default 1024)")
	addPositiveFlag(cmd, &config.AngleBins, "angle-bins", "hough: `N` bins of azimuth in each sector (default 1024)")
	addPositiveFlag(cmd, &config.PolarSectors, "polar-sectors", "hough: `N` sectors of polar angle (default 16)")
	addPositiveFlag(cmd, &config.AzimuthalSectors, "azimuthal-sectors", "hough: `N` sectors of azimuth (default 4)")
	addFileFlag(cmd, picture, "accumulator", "hough: draw the first event's accumulator in `FILE.png`")
}

// drawAccumulator does nothing if out is nil.
func drawAccumulator(out *output.Run, det *detgeom.Detector, config sagitta.Config, sources []eventio.Source) error {
	if out == nil || len(sources) == 0 {
		return nil
	}
	if config.Finder != "hough" {
		return usagef("--accumulator needs --finder hough")
	}
	hits, err := sources[0].ReadHits()
	if err != nil {
		return err
	}
	votes, err := sagitta.HoughAccumulator(det, config, hits)
	if err != nil {
		return err
	}
	picture := &image.Paletted{Pix: votes.Pix, Stride: votes.Stride, Rect: votes.Rect, Palette: heat(slices.Max(votes.Pix))}
	return out.Write(filling(func(w *bufio.Writer) error { return png.Encode(w, picture) }))
}

// heat has a colour for each height up to top: black, then through red and yellow to white.
func heat(top uint8) (palette color.Palette) {
	for height := range int(top) + 1 {
		level := 3 * 255 * height / max(int(top), 1)
		channel := func(n int) uint8 { return uint8(min(max(level-255*n, 0), 255)) }
		palette = append(palette, color.RGBA{R: channel(0), G: channel(1), B: channel(2), A: 255})
	}
	return palette
}
