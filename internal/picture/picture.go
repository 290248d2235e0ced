// Package picture saves what gonum/plot draws, and labels its axes.
package picture

import (
	"bufio"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// Write saves a painting in the path's format, whole or not at all.
func Write(path string, width, height vg.Length, paint func(draw.Canvas)) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"svg", "png", "pdf"}, format) {
		return backends.BadSetting("%s: a plot's name ends in .svg, .png or .pdf", path)
	}
	image, err := draw.NewFormattedCanvas(width, height, format)
	if err != nil {
		return err
	}
	paint(draw.New(image))
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		_, err := image.WriteTo(w)
		return err
	})
}

// Ticks are the default ones, with digits enough to differ on a narrow range.
func Ticks(low, high float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(low, high)
	for i, t := range ticks {
		if math.Abs(t.Value) < 1e-9*(high-low) {
			t.Value = 0
		}
		if !t.IsMinor() {
			ticks[i].Label = strconv.FormatFloat(t.Value, 'g', 8, 64)
		}
	}
	return ticks
}

// LogTicks name 2 and 5 too where there are few decades, and even steps where there is less than one.
func LogTicks(low, high float64) []plot.Tick {
	if high < 10*low {
		return Ticks(low, high)
	}
	// Below 1, the library starts a decade late.
	ticks := slices.DeleteFunc(plot.LogTicks{}.Ticks(low/10, high), func(t plot.Tick) bool { return t.Value < low || t.Value > high })
	for i, t := range ticks {
		if digit := strconv.FormatFloat(t.Value, 'e', 0, 64)[0]; !t.IsMinor() || high < 300*low && (digit == '2' || digit == '5') {
			ticks[i].Label = strconv.FormatFloat(t.Value, 'g', 8, 64)
		}
	}
	return ticks
}
