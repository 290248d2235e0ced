package segments

import (
	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/hough/layercount"
	"github.com/sagitta-hep/sagitta/kernel"
)

// voteSigmas widens a vote by the hit's resolution.
const voteSigmas = 3

// A bearing is one row of the accumulator.
type bearing struct{ Slope, Secant float32 }

func (a *args) bearing(row int32) bearing {
	slope := (float32(row)+0.5)*a.SlopeBin - a.MaxSlope
	return bearing{slope, kernel.Sqrt(1 + slope*slope)}
}

// votes returns the offset bins whose lines touch a tube's drift circle, on its left and its right.
func (a *args) votes(t *tube, b bearing) (left, right uint32) {
	middle, across := (t.X-b.Slope*t.Z)*a.PerOffset, t.Radius*b.Secant*a.PerOffset
	half := 0.5 + (0.5*a.SlopeBin*(kernel.Abs(t.Z)+t.Radius)+voteSigmas*t.Sigma*b.Secant)*a.PerOffset
	return layercount.Between(middle-across-half, middle-across+half), layercount.Between(middle+across-half, middle+across+half)
}

// castVotes has an item for each subset and slope.
//
//sagitta:kernel
func castVotes(i int32, a *args) {
	var counts layercount.Counts
	for n := range kernel.Uniform(i / a.Slopes) {
		s, b := &a.Subsets[n], a.bearing(i-n*a.Slopes)
		var layer uint32
		for k := s.Begin; k < s.End; k++ {
			left, right := a.votes(&a.Tubes[k], b)
			layer |= left | right
			if k+1 == s.End || a.Tubes[kernel.Min(k+1, s.End-1)].Layer != a.Tubes[k].Layer {
				counts.Add(layer)
				layer = 0
			}
		}
	}
	a.Accumulator[i] = counts
}

// A ridge is the maxima of one subset and slope. Its candidates are offset bins.
type ridge struct {
	device.Range
	Item   int32
	Maxima uint32
}

// beside returns the counts of the cells one bin lower, and one higher.
func beside(c layercount.Counts) (lower, higher layercount.Counts) {
	for p := range layercount.Planes {
		lower[p], higher[p] = c[p]<<1, c[p]>>1
	}
	return lower, higher
}

// findMaxima keeps the cells that none of their eight neighbours overtops. Of equals the first stays.
//
//sagitta:kernel
func findMaxima(i int32, a *args) (ridge, bool) {
	own := a.Accumulator[i]
	cells := own.Above(layercount.All(a.MinLayers-1)) & layercount.Span(1, 1+stripBins)
	if cells == 0 {
		return ridge{}, false
	}
	row := i % a.Slopes
	lower, higher := beside(own)
	cells &= own.Above(lower) &^ higher.Above(own)
	if row > 0 {
		before := a.Accumulator[i-1]
		lower, higher = beside(before)
		cells &= own.Above(lower) & own.Above(before) & own.Above(higher)
	}
	if row+1 < a.Slopes {
		after := a.Accumulator[i+1]
		lower, higher = beside(after)
		cells &^= lower.Above(own) | after.Above(own) | higher.Above(own)
	}
	return ridge{Range: device.Range{Begin: layercount.First(cells), End: layercount.Last(cells) + 1}, Item: i, Maxima: cells}, cells != 0
}

// A maximum is a cell of the accumulator. Its candidates are the ordered pairs of its subset's tubes.
type maximum struct {
	device.Range
	Subset, Row, Bin, Height int32
}

//sagitta:kernel
func listMaxima(i, bin int32, a *args) (maximum, bool) {
	r := a.Ridges[i]
	counts, n := a.Accumulator[r.Item], r.Item/a.Slopes
	tubes := a.Subsets[n].End - a.Subsets[n].Begin
	return maximum{
		Range: device.Range{End: tubes * tubes}, Subset: n, Row: r.Item - n*a.Slopes, Bin: bin, Height: counts.At(bin),
	}, r.Maxima>>uint32(bin)&1 != 0
}

// heightBits hold any height.
const heightBits = layercount.Planes

//sagitta:kernel
func keyMaxima(i int32, a *args) {
	a.Keys[i], a.Order[i] = uint32(1<<heightBits-1-a.Unsorted[i].Height), i
}

//sagitta:kernel
func sortMaxima(i int32, a *args) { a.Maxima[i], a.Best[i] = a.Unsorted[a.Order[i]], 0 }
