package calibrate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
)

// A spot is a hit with its azimuth left out.
type spot struct{ r, z float64 }

// on returns the coordinates across a layer of that shape, and along it.
func (s spot) on(shape detgeom.Shape) (depth, along float64) {
	if shape == detgeom.Disc {
		return s.z, s.r
	}
	return s.r, s.z
}

func spotOf(hits *event.Hits, row int) spot {
	x, y := float64(hits.X[row]), float64(hits.Y[row])
	return spot{math.Sqrt(x*x + y*y), float64(hits.Z[row])}
}

// A label is the experiment's name for a layer.
type label struct{ volume, layer int32 }

// A sheet is the hits of one layer.
type sheet struct {
	shape detgeom.Shape
	label label
	spots []spot
}

// sorted returns the hits' coordinates across the sheet and along it, each rising.
func (s *sheet) sorted() (depth, along []float64) {
	depth, along = make([]float64, len(s.spots)), make([]float64, len(s.spots))
	for i, p := range s.spots {
		depth[i], along[i] = p.on(s.shape)
	}
	slices.Sort(depth)
	slices.Sort(along)
	return depth, along
}

// maxLabels is the most layers that a detector may have. More ids than that name something smaller.
const maxLabels = 256

// findLayers returns the layers with their places and nothing else, and whether ids gave them.
func findLayers(events []*event.Event) (layers []detgeom.Layer, labelled bool) {
	groups := map[label][]spot{}
	var all []spot
	labelled = true
	for _, ev := range events {
		h := ev.Hits
		labelled = labelled && len(h.Layer) == h.Len()
		for row := range h.Len() {
			p := spotOf(h, row)
			all = append(all, p)
			if labelled {
				id := label{layer: h.Layer[row]}
				if len(h.Volume) > 0 {
					id.volume = h.Volume[row]
				}
				groups[id] = append(groups[id], p)
			}
		}
	}
	if labelled = labelled && len(groups) > 1 && len(groups) <= maxLabels; labelled {
		return bound(labelledSheets(groups)), true
	}
	return bound(ridges(all)), false
}

// labelledSheets takes each id as a layer, unless its hits lie on several, as they do where the
// barrel and the end caps count their layers alike.
func labelledSheets(groups map[label][]spot) (sheets []sheet) {
	for _, id := range slices.SortedFunc(maps.Keys(groups), func(a, b label) int {
		return cmp.Or(cmp.Compare(a.volume, b.volume), cmp.Compare(a.layer, b.layer))
	}) {
		spots := groups[id]
		found := []sheet{{spots: spots}}
		r, z := found[0].sorted()
		r, z = trimmed(r, 1), trimmed(z, 1)
		cylinder := width(r) <= 5+0.15*quantile(r, 0.5)
		disc := z[0]*z[len(z)-1] > 0 && width(z) <= 5+0.08*math.Abs(quantile(z, 0.5))
		switch {
		case len(spots) < 2:
			continue
		case disc && (!cylinder || width(z) < width(r)):
			found[0].shape = detgeom.Disc
		case !cylinder:
			found = ridges(spots)
		}
		for _, s := range found {
			s.label = label{max(id.volume, 0), max(id.layer, 0)}
			sheets = append(sheets, s)
		}
	}
	return sheets
}

// trimmed drops the few of some rising values that lie further from the rest than so many times
// their width.
func trimmed(values []float64, widths float64) []float64 {
	n := len(values)
	low, high := values[n/100], values[n-1-n/100]
	reach := 1 + widths*(high-low)
	first, _ := slices.BinarySearch(values, low-reach)
	last, _ := slices.BinarySearch(values, math.Nextafter(high+reach, math.Inf(1)))
	return values[first:last]
}

func width(rising []float64) float64 { return rising[len(rising)-1] - rising[0] }

// A box is a rectangle in r and z.
type box struct{ low, high spot }

func boxOf(l *detgeom.Layer) box {
	near, far := l.Position-l.Thickness/2, l.Position+l.Thickness/2
	if l.Shape == detgeom.Disc {
		return box{spot{l.Min, near}, spot{l.Max, far}}
	}
	return box{spot{near, l.Min}, spot{far, l.Max}}
}

func (b box) meets(other box) bool {
	return b.low.r <= other.high.r && other.low.r <= b.high.r && b.low.z <= other.high.z && other.low.z <= b.high.z
}

// shell returns the least layer that holds a sheet, and how far it may reach beyond each end unseen:
// as far as the last few hits are spread.
func (s *sheet) shell() (l detgeom.Layer, unseen [2]float64) {
	depth, along := s.sorted()
	depth, along = trimmed(depth, 0.5), trimmed(along, 10)
	last := len(along) - 1
	few := min(6, (last+1)/2)
	l = detgeom.Layer{
		Shape: s.shape, Position: (depth[0] + depth[len(depth)-1]) / 2, Thickness: width(depth),
		Min: along[0], Max: along[last], VolumeID: s.label.volume, LayerID: s.label.layer,
	}
	most := 0.2 * width(along)
	return l, [2]float64{0.5 + min(along[few]-l.Min, most), 0.5 + min(l.Max-along[last-few], most)}
}

// cylinderGap is the gap in z, in mm, across which two sheets of one radius are one layer.
const cylinderGap = 80

// bound puts a layer around each sheet. Sheets of one shape that run through each other are one.
func bound(sheets []sheet) []detgeom.Layer {
	var (
		kept   []sheet
		tight  []detgeom.Layer
		unseen [][2]float64
	)
	for _, s := range sheets {
		l, ends := s.shell()
		for i := 0; i < len(kept); i++ {
			reach := boxOf(&l)
			if s.shape == detgeom.Cylinder {
				reach.low.z, reach.high.z = reach.low.z-cylinderGap, reach.high.z+cylinderGap
			}
			if kept[i].shape == s.shape && boxOf(&tight[i]).meets(reach) {
				s = sheet{s.shape, kept[i].label, slices.Concat(kept[i].spots, s.spots)}
				l, ends = s.shell()
				kept, tight, unseen = slices.Delete(kept, i, i+1), slices.Delete(tight, i, i+1), slices.Delete(unseen, i, i+1)
				i = -1
			}
		}
		kept, tight, unseen = append(kept, s), append(tight, l), append(unseen, ends)
	}
	layers := make([]detgeom.Layer, len(tight))
	for i := range tight {
		layers[i] = widened(tight, i, unseen[i])
	}
	slices.SortStableFunc(layers, func(a, b detgeom.Layer) int {
		return cmp.Or(cmp.Compare(a.Shape, b.Shape), cmp.Compare(a.VolumeID, b.VolumeID), cmp.Compare(a.Position, b.Position))
	})
	return layers
}

// widened extends layer i by what may be unseen of it, but less than halfway to any other.
func widened(layers []detgeom.Layer, i int, unseen [2]float64) detgeom.Layer {
	l := layers[i]
	for j := range layers {
		b := boxOf(&layers[j])
		near, low := b.low.on(l.Shape)
		far, high := b.high.on(l.Shape)
		if j == i || math.Abs(l.Position-(near+far)/2) > (l.Thickness+far-near)/2+1 {
			continue
		}
		if high <= l.Min {
			unseen[0] = min(unseen[0], 0.4*(l.Min-high))
		} else if low >= l.Max {
			unseen[1] = min(unseen[1], 0.4*(low-l.Max))
		}
	}
	if l.Shape == detgeom.Disc {
		unseen[0] = min(unseen[0], l.Min/4)
	}
	l.Min, l.Max = math.Floor(10*(l.Min-unseen[0]))/10, math.Ceil(10*(l.Max+unseen[1]))/10
	l.Position, l.Thickness = math.Round(100*l.Position)/100, math.Round(100*l.Thickness)/100
	return l
}

// locate returns the layer that holds a spot, or -1.
func locate(layers []detgeom.Layer, p spot) int {
	const margin = 0.5 // mm
	best, nearest := -1, math.Inf(1)
	for i := range layers {
		l := &layers[i]
		depth, along := p.on(l.Shape)
		if d := math.Abs(depth - l.Position); d <= l.Thickness/2+margin && d < nearest && along >= l.Min-margin && along <= l.Max+margin {
			best, nearest = i, d
		}
	}
	return best
}

// families gives each layer the index of the first that is probably built alike: one of its shape
// and its volume, or without volumes of about its extent.
func families(layers []detgeom.Layer) []int {
	volumes := slices.ContainsFunc(layers, func(l detgeom.Layer) bool { return l.VolumeID != layers[0].VolumeID })
	first := make([]int, len(layers))
	for i, l := range layers {
		first[i] = slices.IndexFunc(layers[:i+1], func(other detgeom.Layer) bool {
			shared := min(l.Max, other.Max) - max(l.Min, other.Min)
			alike := shared >= 0.6*max(l.Max-l.Min, other.Max-other.Min)
			return l.Shape == other.Shape && l.VolumeID == other.VolumeID && (volumes || alike)
		})
	}
	return first
}
