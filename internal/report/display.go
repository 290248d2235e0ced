package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/batch"
)

// A display is one event, seen along the beam and from the side.
type display struct {
	Event uint64
	Kinds []kind
	Views [2]*chart
}

// A kind is the hits, or the tracks of one fate.
type kind struct {
	Class, Name  string
	Shown, Total int
}

// More than this would hide each other, and make the page heavy.
const maxShownHits, maxShownTracks = 8000, 400

func newDisplay(j batch.Judged) *display {
	hits := j.Event.Hits
	rMax, zMax := 1.0, 1.0
	dots := make([][]int32, min(hits.Len(), maxShownHits))
	for row := range hits.Len() {
		rMax, zMax = max(rMax, 1.03*radius(hits, int32(row))), max(zMax, 1.03*math.Abs(float64(hits.Z[row])))
	}
	// A step of the golden ratio does not fall in time with any order that the hits have.
	for i := range dots {
		if dots[i] = []int32{int32(i)}; len(dots) < hits.Len() {
			dots[i][0] = int32(math.Mod(float64(i)*math.Phi, 1) * float64(hits.Len()))
		}
	}
	var found, clones, fakes [][]int32
	for i, v := range j.Details.Tracks {
		switch rows := j.Tracks.HitsOf(i); {
		case v.Fake:
			fakes = append(fakes, rows)
		case v.Clone:
			clones = append(clones, rows)
		default:
			found = append(found, rows)
		}
	}
	const side = 520
	d := &display{Event: j.Event.ID, Views: [2]*chart{
		newChart("y (mm)", "x (mm)", side, side, scale{low: -rMax, high: rMax}, scale{low: -rMax, high: rMax}),
		newChart("r (mm)", "z (mm)", 1.75*side, side, scale{low: -zMax, high: zMax}, scale{high: rMax}),
	}}
	d.draw(hits, kind{Class: "hits", Name: "hits", Shown: len(dots), Total: hits.Len()}, dots)
	for _, fate := range []struct {
		class, name string
		tracks      [][]int32
	}{
		{"found", "found tracks", found}, {"clone", "clones", clones}, {"fake", "fake tracks", fakes}, {"missed", "missed particles", j.Details.Missed},
	} {
		d.draw(hits, kind{fate.class, fate.name, min(len(fate.tracks), maxShownTracks), len(fate.tracks)}, fate.tracks)
	}
	return d
}

func radius(hits *event.Hits, row int32) float64 {
	return math.Hypot(float64(hits.X[row]), float64(hits.Y[row]))
}

// draw joins the hits of each of an even sample of the lines, from the inside out.
func (d *display) draw(hits *event.Hits, k kind, lines [][]int32) {
	const maxPoints = 64
	var front, side strings.Builder
	xy, rz := d.Views[0], d.Views[1]
	for i := range k.Shown {
		rows := slices.Clone(lines[i*len(lines)/k.Shown])
		far := func(row int32) float64 { return math.Hypot(radius(hits, row), float64(hits.Z[row])) }
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(far(a), far(b)) })
		for n, row := range rows[:min(len(rows), maxPoints)] {
			verb, dot := "L", ""
			if n == 0 {
				verb, dot = "M", "h0"
			}
			fmt.Fprintf(&front, "%s%g %g%s", verb, xy.x.at(float64(hits.X[row])), xy.y.at(float64(hits.Y[row])), dot)
			fmt.Fprintf(&side, "%s%g %g%s", verb, rz.x.at(float64(hits.Z[row])), rz.y.at(radius(hits, row)), dot)
		}
	}
	d.Kinds = append(d.Kinds, k)
	xy.Marks = append(xy.Marks, mark{"trace " + k.Class, front.String(), k.Name})
	rz.Marks = append(rz.Marks, mark{"trace " + k.Class, side.String(), k.Name})
}
