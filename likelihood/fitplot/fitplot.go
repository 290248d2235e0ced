// Package fitplot draws a fit: for each observable the data, the model and its components, over the pulls.
package fitplot

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sagitta-hep/sagitta/internal/picture"
	"github.com/sagitta-hep/sagitta/likelihood"
)

// Curves are drawn from bins that are fine times narrower than those of the data.
const bins, fine = 60, 8

// Write draws the likelihood's model at the given values.
func Write(path string, l *likelihood.Likelihood, values []float64) error {
	projections, err := l.Project(values, bins*fine)
	if err != nil {
		return err
	}
	const width, height, perRow = 15 * vg.Centimeter, 13 * vg.Centimeter, 3
	tiles := draw.Tiles{Cols: min(len(projections), perRow), Rows: (len(projections) + perRow - 1) / perRow}
	plots := make([][2]*plot.Plot, len(projections))
	for i, p := range projections {
		if plots[i][0], plots[i][1], err = panels(p); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return picture.Write(path, width*vg.Length(tiles.Cols), height*vg.Length(tiles.Rows), func(c draw.Canvas) {
		for i, pair := range plots {
			top, bottom := pair[0], pair[1]
			tile := draw.Crop(tiles.At(c, i%perRow, i/perRow), 4, -12, 4, -8)
			upper, lower := draw.Crop(tile, 0, 0, height/4, 0), draw.Crop(tile, 0, 0, 0, height/4-tile.Size().Y)
			// The two share their axis of x, so their frames must line up.
			a, b := top.DataCanvas(upper), bottom.DataCanvas(lower)
			top.Draw(upper)
			bottom.Draw(draw.Crop(lower, a.Min.X-b.Min.X, a.Max.X-b.Max.X, 0, 0))
		}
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

func panels(p likelihood.Projection) (top, bottom *plot.Plot, err error) {
	o, data, variance, model := p.Observable, merged(p.Data), merged(p.Variance), merged(p.Model)
	top, bottom = plot.New(), plot.New()
	top.Y.Label.Text = fmt.Sprintf("events / %.3g", (o.Max-o.Min)/bins)
	bottom.X.Label.Text, bottom.Y.Label.Text = o.Name, "pull"
	for _, axis := range []*plot.Axis{&top.X, &top.Y, &bottom.X} {
		axis.Tick.Marker = plot.TickerFunc(picture.Ticks)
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
