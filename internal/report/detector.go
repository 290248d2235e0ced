package report

import (
	"image/color"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/internal/picture"
)

// DrawDetector draws the layers and the beam spot in r and z.
func DrawDetector(path string, d *detgeom.Detector) error {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = strconv.Quote(d.Name), "z (mm)", "r (mm)"
	p.Legend.Top = true
	listed := map[string]bool{}
	box := func(name string, ink color.Color, z0, z1, r0, r1 float64) error {
		shape, err := plotter.NewPolygon(plotter.XYs{{X: z0, Y: r0}, {X: z1, Y: r0}, {X: z1, Y: r1}, {X: z0, Y: r1}})
		if err != nil {
			return err
		}
		shape.Color, shape.LineStyle.Color = ink, ink
		if p.Add(shape); !listed[name] {
			listed[name] = true
			p.Legend.Add(name, shape)
		}
		return nil
	}
	for _, l := range d.Layers {
		name, ink := "cylinder", color.RGBA{0x14, 0x79, 0xc9, 0xff}
		z0, z1, r0, r1 := l.Min, l.Max, l.Position-l.Thickness/2, l.Position+l.Thickness/2
		if l.Shape == detgeom.Disc {
			name, ink = "disc", color.RGBA{0x12, 0x97, 0x6f, 0xff}
			z0, z1, r0, r1 = r0, r1, z0, z1
		}
		if l.Passive {
			name, ink = "passive", color.RGBA{0xb0, 0xb5, 0xbb, 0xff}
		}
		if err := box(name, ink, z0, z1, r0, r1); err != nil {
			return err
		}
	}
	b := d.BeamSpot
	if err := box("beam spot, 3 sigma", color.RGBA{0xe2, 0x70, 0x0b, 0xff}, b.Z-3*b.SigmaZ, b.Z+3*b.SigmaZ, 0, 3*b.SigmaXY); err != nil {
		return err
	}
	p.Y.Max *= 1.25 // room for the legend
	return picture.Write(path, 24*vg.Centimeter, 12*vg.Centimeter, p.Draw)
}
