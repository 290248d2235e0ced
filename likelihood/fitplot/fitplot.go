// Package fitplot draws a fit: for each observable the data, the model and its components, over the pulls.
package fitplot

import (
	"bufio"
	"fmt"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/likelihood"
)

// Curves are drawn from bins that are fine times narrower than those of the data.
const bins, fine = 60, 8

// Format is the kind of image that a path's ending asks for.
func Format(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"svg", "png", "pdf"}, format) {
		return "", fmt.Errorf("%w: %s: a plot's name ends in .svg, .png or .pdf", backends.ErrConfig, path)
	}
	return format, nil
}

// Save writes what paint draws, whole or not at all, in the format that the path's ending asks for.
func Save(path string, width, height vg.Length, paint func(draw.Canvas) error) error {
	format, err := Format(path)
	if err != nil {
		return err
	}
	image, err := draw.NewFormattedCanvas(width, height, format)
	if err == nil {
		err = paint(draw.New(image))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		_, err := image.WriteTo(w)
		return err
	})
}

// Write draws the likelihood's model at the given values.
func Write(path string, l *likelihood.Likelihood, values []float64) error {
	projections, err := l.Project(values, bins*fine)
	if err != nil {
		return err
	}
	const width, height, perRow = 15 * vg.Centimeter, 13 * vg.Centimeter, 3
	tiles := draw.Tiles{Cols: min(len(projections), perRow), Rows: (len(projections) + perRow - 1) / perRow}
	return Save(path, width*vg.Length(tiles.Cols), height*vg.Length(tiles.Rows), func(image draw.Canvas) error {
		for i, p := range projections {
			top, bottom, err := panels(p)
			if err != nil {
				return err
			}
			tile := draw.Crop(tiles.At(image, i%perRow, i/perRow), 4, -12, 4, -8)
			upper, lower := draw.Crop(tile, 0, 0, height/4, 0), draw.Crop(tile, 0, 0, 0, height/4-tile.Size().Y)
			// The two share their axis of x, so their frames must line up.
			a, b := top.DataCanvas(upper), bottom.DataCanvas(lower)
			top.Draw(upper)
			bottom.Draw(draw.Crop(lower, a.Min.X-b.Min.X, a.Max.X-b.Max.X, 0, 0))
		}
		return nil
	})
}

func merged(narrow []float64) []float64 {
	wide := make([]float64, bins)
	for i, v := range narrow {
		wide[i/fine] += v
	}
	return wide
}

func points(o likelihood.Observable, values []float64, scale float64) plotter.XYs {
	xys := make(plotter.XYs, len(values))
	for i, v := range values {
		xys[i] = plotter.XY{X: o.Min + (o.Max-o.Min)*(float64(i)+0.5)/float64(len(values)), Y: v * scale}
	}
	return xys
}

// ticks are the default ones, whose labels are too short to differ on a narrow range.
func ticks(low, high float64) []plot.Tick {
	all := plot.DefaultTicks{}.Ticks(low, high)
	for i, t := range all {
		if math.Abs(t.Value) < 1e-9*(high-low) {
			t.Value = 0
		}
		if t.Label != "" {
			all[i].Label = fmt.Sprintf("%.8g", t.Value)
		}
	}
	return all
}

func panels(p likelihood.Projection) (top, bottom *plot.Plot, err error) {
	o, data, variance, model := p.Observable, merged(p.Data), merged(p.Variance), merged(p.Model)
	top, bottom = plot.New(), plot.New()
	top.Y.Label.Text = fmt.Sprintf("events / %.3g", (o.Max-o.Min)/bins)
	bottom.X.Label.Text, bottom.Y.Label.Text = o.Name, "pull"
	for _, axis := range []*plot.Axis{&top.X, &top.Y, &bottom.X} {
		axis.Tick.Marker = plot.TickerFunc(ticks)
	}
	top.Legend.Top, top.Legend.TextStyle.Font.Size = true, 9

	curves := []likelihood.Component{{Name: "model", Model: p.Model}}
	if len(p.Components) > 1 {
		curves = append(curves, p.Components...)
	}
	for i, c := range curves {
		line, err := plotter.NewLine(points(o, c.Model, fine))
		if err != nil {
			return nil, nil, err
		}
		if line.Color, line.Width = plotutil.DarkColors[i%len(plotutil.DarkColors)], 1.5; i > 0 {
			line.Dashes, line.Width = plotutil.Dashes(1+(i-1)%4), 1
		}
		if name := []rune(c.Name); len(name) > 48 {
			c.Name = string(name[:45]) + "..."
		}
		top.Add(line)
		top.Legend.Add(c.Name, line)
	}

	// A pull is over the error that the model expects, so an empty bin has one too.
	errs, pulls, reach := make(plotter.YErrors, bins), make([]float64, bins), 3.5
	typical := floats.Sum(variance) / floats.Sum(data)
	for i := range data {
		errs[i].Low, errs[i].High = math.Sqrt(variance[i]), math.Sqrt(variance[i])
		weight := typical
		if data[i] > 0 {
			weight = variance[i] / data[i]
		}
		if model[i] > 0 {
			pulls[i] = (data[i] - model[i]) / math.Sqrt(model[i]*weight)
		}
		reach = max(reach, math.Abs(pulls[i]))
	}
	bars, err := plotter.NewYErrorBars(plotutil.ErrorPoints{XYs: points(o, data, 1), YErrors: errs})
	if err != nil {
		return nil, nil, err
	}
	bars.CapWidth = 0
	dot := draw.GlyphStyle{Color: color.Black, Radius: 1.6, Shape: draw.CircleGlyph{}}
	dots := &plotter.Scatter{XYs: points(o, data, 1), GlyphStyle: dot}
	top.Add(bars, dots)
	top.Legend.Add("data", dots)
	bottom.Add(plotter.NewGrid(), &plotter.Scatter{XYs: points(o, pulls, 1), GlyphStyle: dot})
	top.X.Min, top.X.Max, bottom.X.Min, bottom.X.Max = o.Min, o.Max, o.Min, o.Max
	top.Y.Min, top.Y.Max = min(top.Y.Min, 0), top.Y.Max*(1.05+0.05*float64(min(len(curves)+1, 8)))
	bottom.Y.Min, bottom.Y.Max = -reach, reach
	return top, bottom, nil
}
