package bench

import (
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/sagitta-hep/sagitta/internal/picture"
)

const plotWidth, plotHeight = 16 * vg.Centimeter, 11 * vg.Centimeter

// WritePlots draws WORKLOAD-kernels.svg and scan-NAME.svg in a folder, as far as there are figures.
func (r *Report) WritePlots(dir string) error {
	figures := map[string]*figure{}
	add := func(file, xLabel, yLabel, series string, x, y float64) *figure {
		f := figures[file]
		if f == nil {
			f = &figure{xLabel: xLabel, yLabel: yLabel, points: map[string]plotter.XYs{}}
			figures[file] = f
		}
		f.add(series, x, y)
		return f
	}
	for _, p := range r.Scans {
		file, axis, x := "scan-"+p.Scan, Axis(p.Scan), float64(p.Value)
		add(file, axis, "ms an event", p.Target+", wall", x, p.WallMS)
		add(file, axis, "ms an event", p.Target+", batched", x, p.BatchedMS)
		if p.Traffic != nil {
			add(file, axis, "ms an event", p.Target+", kernels", x, p.KernelMS)
		}
		if p.Scan == "pileup" {
			add(file+"-memory", axis, "MB", p.Target+", buffers", x, float64(p.BufferBytes)/1e6)
			add(file+"-memory", axis, "MB", p.Target+", resident", x, float64(p.ResidentBytes)/1e6)
		}
	}
	rows := map[string][]string{}
	for _, k := range r.Results {
		names := rows[k.Workload]
		if !slices.Contains(names, k.Kernel) {
			names = append(names, k.Kernel)
		}
		rows[k.Workload] = names
		add(k.Workload+"-kernels", "ms an event", "", k.Target, k.KernelMS, float64(1+slices.Index(names, k.Kernel))).rows = names
	}
	for file, f := range figures {
		if err := f.write(filepath.Join(dir, file+".svg")); err != nil {
			return err
		}
	}
	return nil
}

// A figure has curves on logarithmic axes or, if it has rows, a row of dots for each.
type figure struct {
	xLabel, yLabel string
	rows           []string
	series         []string
	points         map[string]plotter.XYs
}

// add drops what a logarithmic axis cannot show, which is what was not measured.
func (f *figure) add(series string, x, y float64) {
	if !(x > 0 && y > 0) {
		return
	}
	if f.points[series] == nil {
		f.series = append(f.series, series)
	}
	f.points[series] = append(f.points[series], plotter.XY{X: x, Y: y})
}

func (f *figure) write(path string) error {
	if len(f.series) == 0 {
		return nil
	}
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = f.xLabel, f.yLabel
	p.Legend.Top, p.Legend.Left = true, true
	p.Add(plotter.NewGrid())
	var named []any
	for _, name := range f.series {
		named = append(named, name, f.points[name])
	}
	draw, height := f.drawCurves, plotHeight
	if f.rows != nil {
		draw, height = f.drawRows, max(height, vg.Length(len(f.rows))*vg.Centimeter/2)
	}
	if err := draw(p, named); err != nil {
		return err
	}
	return picture.Write(path, plotWidth, height, p.Draw)
}

func (f *figure) drawCurves(p *plot.Plot, named []any) error {
	err := plotutil.AddLinePoints(p, named...)
	logarithmic(&p.X, 1.2)
	logarithmic(&p.Y, 3) // room for the legend
	var ticks plot.ConstantTicks
	for _, point := range f.points[f.series[0]] {
		ticks = append(ticks, plot.Tick{Value: point.X, Label: strconv.Itoa(int(point.X))})
	}
	p.X.Tick.Marker = ticks
	return err
}

func (f *figure) drawRows(p *plot.Plot, named []any) error {
	err := plotutil.AddScatters(p, named...)
	logarithmic(&p.X, 1.2)
	var ticks plot.ConstantTicks
	for i, name := range f.rows {
		ticks = append(ticks, plot.Tick{Value: float64(i + 1), Label: name})
	}
	p.Y.Tick.Marker, p.Y.Scale = ticks, plot.InvertedScale{Normalizer: plot.LinearScale{}}
	p.Y.Min, p.Y.Max = 0.5, float64(len(f.rows))+0.5
	return err
}

// logarithmic also widens the axis, which must not be a single value, by a factor at its top.
func logarithmic(axis *plot.Axis, factor float64) {
	axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(picture.LogTicks)
	axis.Min, axis.Max = axis.Min/1.2, axis.Max*factor
}
