package caloio

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sagitta-hep/sagitta/calo"
	"github.com/sagitta-hep/sagitta/internal/picture"
)

// ringedClusters is how many clusters, the most energetic, get a ring and a label if there is room.
const ringedClusters = 10

// Draw plots a clustered event in eta and phi, with a colour for each cluster.
func (e *Event) Draw(path string, g *calo.Geometry) error {
	p := plot.New()
	p.Title.Text = fmt.Sprintf("Event %d: %d clusters", e.ID, len(e.Result.Clusters))
	p.X.Label.Text, p.Y.Label.Text = "eta", "phi"
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -1.5, 1.5, -math.Pi, math.Pi
	p.Add(cellDots(e.Result.Shares, g))
	if err := addRings(p, e.Result.Clusters); err != nil {
		return err
	}
	return picture.Write(path, 24*vg.Centimeter, 26*vg.Centimeter, p.Draw)
}

func cellDots(shares []calo.Share, g *calo.Geometry) *plotter.Scatter {
	dots := &plotter.Scatter{GlyphStyleFunc: func(i int) draw.GlyphStyle {
		// Steps of the golden ratio keep the hues of near numbers far apart.
		_, hue := math.Modf(float64(shares[i].ClusterID) * math.Phi)
		return draw.GlyphStyle{Color: palette.HSVA{H: hue, S: 0.85, V: 0.85, A: 1}, Radius: 1.2, Shape: draw.BoxGlyph{}}
	}}
	for _, s := range shares {
		c := g.Cell(sort.Search(g.Len(), func(i int) bool { return g.Cell(i).ID >= s.CellID }))
		x, y := float64(c.X), float64(c.Y)
		dots.XYs = append(dots.XYs, plotter.XY{X: math.Asinh(float64(c.Z) / math.Hypot(x, y)), Y: math.Atan2(y, x)})
	}
	return dots
}

func addRings(p *plot.Plot, clusters []calo.Cluster) error {
	clusters = slices.SortedStableFunc(slices.Values(clusters), func(a, b calo.Cluster) int { return cmp.Compare(b.Energy, a.Energy) })
	var top plotter.XYLabels
	for _, c := range clusters[:min(len(clusters), ringedClusters)] {
		at := plotter.XY{X: float64(c.Eta), Y: float64(c.Phi)}
		overlaps := func(o plotter.XY) bool { return math.Abs(o.X-at.X) < 0.5 && math.Abs(o.Y-at.Y) < 0.1 }
		if slices.ContainsFunc(top.XYs, overlaps) {
			continue
		}
		top.XYs = append(top.XYs, at)
		top.Labels = append(top.Labels, fmt.Sprintf("%.1f GeV", c.Energy))
	}
	labels, err := plotter.NewLabels(top)
	if err != nil {
		return err
	}
	labels.Offset = vg.Point{X: 9, Y: -3}
	rings := &plotter.Scatter{XYs: top.XYs, GlyphStyle: plotter.DefaultGlyphStyle}
	rings.Radius = 7
	p.Add(rings, labels)
	return nil
}
