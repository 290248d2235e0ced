package main

import (
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"

	"github.com/sagitta-hep/sagitta/internal/picture"
)

// draw puts the throughput and the waiting requests side by side.
func draw(path string, points []point) error {
	var rate, waiting plotter.XYs
	var ticks plot.ConstantTicks
	for _, p := range points {
		x := float64(p.clients)
		rate, waiting = append(rate, plotter.XY{X: x, Y: p.rate}), append(waiting, plotter.XY{X: x, Y: p.waiting})
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.Itoa(p.clients)})
	}
	var plots []*plot.Plot
	for _, panel := range []struct {
		label string
		curve plotter.XYs
	}{{"events a second", rate}, {"requests waiting, mean", waiting}} {
		p := plot.New()
		p.X.Label.Text, p.Y.Label.Text = "clients", panel.label
		p.Add(plotter.NewGrid())
		if err := plotutil.AddLinePoints(p, panel.curve); err != nil {
			return err
		}
		p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, ticks
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.2, p.X.Max*1.2, 0, p.Y.Max*1.1
		plots = append(plots, p)
	}
	return picture.Write(path, 22*vg.Centimeter, 8*vg.Centimeter, func(c vgdraw.Canvas) {
		for i, p := range plots {
			p.Draw(vgdraw.Tiles{Rows: 1, Cols: len(plots)}.At(c, i, 0))
		}
	})
}
