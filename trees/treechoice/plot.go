package treechoice

import (
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sagitta-hep/sagitta/internal/picture"
)

const (
	plotWidth, plotHeight = 20 * vg.Centimeter, 13 * vg.Centimeter
	// A legend of more files, or of longer names, would hide the points.
	legendFiles, legendRunes = 12, 40
)

// WritePlot draws accuracy against throughput on the most threads, with a line for each file. The path's
// ending gives the format.
func (s *Study) WritePlot(path, title string) error {
	p := plot.New()
	p.Title.Text = plain(title, 2*legendRunes)
	p.X.Label.Text, p.Y.Label.Text = "million rows a second", Titles[s.Metric]+" of "+plain(s.Label, legendRunes)
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(picture.LogTicks)
	p.Y.Tick.Marker = plot.TickerFunc(picture.Ticks)
	// Slow and inaccurate models are rare, so that corner is free.
	p.Legend.Left, p.Legend.Top, p.Legend.TextStyle.Font.Size = true, s.Metric != Exact, 9
	p.Legend.Padding = 3
	faint := draw.LineStyle{Color: color.Gray{230}, Width: 0.5}
	p.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})

	names := s.drawFront(p)
	files := distinct(s.Models, func(c *Candidate) string { return c.File })
	for i, file := range files {
		var xys plotter.XYs
		for _, c := range s.Models {
			if c.File == file {
				xys = append(xys, pointOf(c))
			}
		}
		ink := plotutil.DarkColors[i%len(plotutil.DarkColors)]
		dots := &plotter.Scatter{XYs: xys, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 2.5, Shape: glyphs[i%len(glyphs)]}}
		line := &plotter.Line{XYs: xys, LineStyle: draw.LineStyle{Color: ink, Width: 0.6}}
		if p.Add(line, dots); len(files) <= legendFiles {
			p.Legend.Add(plain(file, legendRunes), line, dots)
		}
	}
	p.Add(names)

	margin := 0.07 * max(p.Y.Max-p.Y.Min, 1e-3*p.Y.Max, 1e-9)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.3, p.X.Max*1.5, p.Y.Min-margin, p.Y.Max+margin
	// A rate far from every model's would squeeze them into a corner.
	if x := s.Required / 1e6; x > p.X.Min/10 && x < p.X.Max*10 {
		required := &plotter.Line{XYs: plotter.XYs{{X: x, Y: p.Y.Min}, {X: x, Y: p.Y.Max}}, LineStyle: draw.LineStyle{Color: color.Black, Width: 0.8, Dashes: plotutil.Dashes(1)}}
		p.Add(required)
		p.Legend.Add("required rate", required)
	}
	return picture.Write(path, plotWidth, plotHeight, func(c draw.Canvas) { p.Draw(draw.Crop(c, 4, -8, 4, -4)) })
}

var glyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}}

func pointOf(c *Candidate) plotter.XY {
	return plotter.XY{X: c.Rates[len(c.Rates)-1].RowsPerSecond / 1e6, Y: c.Accuracy}
}

// drawFront adds the steps of the best accuracy at each rate, and returns the names of their models.
func (s *Study) drawFront(p *plot.Plot) frontNames {
	steps := &plotter.Line{StepStyle: plotter.PreStep, LineStyle: draw.LineStyle{Color: color.Gray{190}, Width: 3}}
	names := frontNames{style: p.Legend.TextStyle, above: s.Metric == Exact}
	for _, i := range s.front(len(s.Models[0].Rates) - 1) {
		steps.XYs, names.models = append(steps.XYs, pointOf(s.Models[i])), append(names.models, s.Models[i])
	}
	p.Add(steps)
	p.Legend.Add("Pareto front (trees x depth)", steps)
	return names
}

// frontNames writes shapes on the front's empty side, except where one would cover the one before.
type frontNames struct {
	models Grid
	style  text.Style
	above  bool
}

func (f frontNames) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	var last vg.Point // the lower right corner of the name before
	for i, m := range f.models {
		name, xy := m.String(), pointOf(m)
		height := f.style.Height(name)
		at := vg.Point{X: toX(xy.X) + 2, Y: toY(xy.Y) - height - 1}
		if f.above {
			at.Y += height + 3
		}
		if i == 0 || at.X > last.X || max(at.Y-last.Y, last.Y-at.Y) > 0.8*height {
			c.FillText(f.style, at, name)
			last = vg.Point{X: at.X + f.style.Width(name), Y: at.Y}
		}
	}
}

// plain keeps the end of a long text, and replaces what a picture cannot hold.
func plain(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		s = "..." + string(runes[len(runes)-most+3:])
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s)
}
