package hough

import (
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// leastRadius, in mm, keeps a hit on the beam line from dividing by zero.
const leastRadius = 0.1

// A voter is a hit as the accumulator sees it.
type voter struct {
	Phi     float32 // in columns, from 0
	R, InvR float32
	Sectors int32 // the first that it votes in, and from bit 16 the end
}

func (v *voter) sectors() (first, end int32) { return v.Sectors & 0xffff, v.Sectors >> 16 }

func (v *voter) votesIn(sector int32) bool {
	first, end := v.sectors()
	return sector >= first && sector < end
}

// slot is the place of an azimuth, in columns, among a layer's slots. It is not yet wrapped.
func (s *space) slot(phi float32) int32 {
	return kernel.Int(kernel.Floor(phi * (float32(s.Tiles) / float32(s.Columns))))
}

// apart is how far one azimuth lies beyond another, in columns and the short way round.
func (s *space) apart(phi, from float32) float32 {
	d, ring := phi-from, float32(s.Columns)
	return d - ring*kernel.Floor(d*(1/ring)+0.5)
}

// placeHits gives each unused hit the polar sectors of the tracks that could have made it, and its
// slot: voters are sorted by event, layer and azimuth.
//
//sagitta:kernel
func placeHits(i int32, a *args) {
	s, layers := &a.Space, int32(len(a.Detector.Layers))
	slot := int32(len(a.Slots)) - 2 // for those that cast no vote
	last := a.Grid.Of(a.Events-1, layers-1)
	if i < a.Grid.Start[last.First+last.Rows*last.Bins] {
		hit, polar := a.Grid.Hits[i], a.Grid.Polar[i]
		layer, r := a.LayerOf[hit.Index], kernel.Max(polar.R, leastRadius)
		var event int32
		for e := int32(1); e < a.Events; e++ {
			event += kernel.Select(i >= a.Grid.Start[a.Grid.Of(e, 0).First], int32(1), 0)
		}
		l := &a.Detector.Layers[layer]
		z, arc := polar.Z-a.Detector.Beam.Z, geometry.ArcOver(r, s.MaxCurvature)
		slack := a.Search.MaxZ0 + 3*kernel.Sqrt(l.VarAlong) + r*s.Scatter
		cotHigh, cotLow := kernel.Max((z+slack)/r, (z+slack)/arc), kernel.Min((z-slack)/r, (z-slack)/arc)
		sectors := float32(s.Sectors)
		first := kernel.Int(fmath.Clamp((fmath.Atan2(1, cotHigh)-s.ThetaMin)*s.PerTheta, 0, sectors))
		end := kernel.Int(fmath.Clamp((fmath.Atan2(1, cotLow)-s.ThetaMin)*s.PerTheta+1, 0, sectors))
		phi := kernel.Select(polar.Phi < 0, polar.Phi+2*fmath.Pi, polar.Phi) * s.PerRadian
		a.Unsorted[i] = voter{Phi: phi, R: r, InvR: 1 / r, Sectors: first | end<<16}
		if first < end && a.Regions.Reaches(&a.Detector.Beam, hit.At, s.MaxCurvature) {
			slot = (event*layers+layer)*s.Tiles + kernel.Min(kernel.Max(s.slot(phi), 0), s.Tiles-1)
		}
	}
	a.Keys[i], a.Order[i] = uint32(slot), i
	kernel.AtomicAdd(a.Slots, slot, 1)
}

//sagitta:kernel
func sortVoters(i int32, a *args) { a.Voters[i] = a.Unsorted[a.Order[i]] }

// A run is those of a layer's voters that lie in a range of azimuth, which may cross the seam.
type run struct{ Begin, Len, Seam, Lap int32 }

func (r *run) voter(k int32) int32 {
	return r.Begin + k - kernel.Select(r.Begin+k >= r.Seam, r.Lap, 0)
}

// near returns a run that has all of a layer's voters within reach of phi, which is less than a
// turn outside the ring.
func (a *args) near(event, layer int32, phi, reach float32) run {
	s := &a.Space
	base := (event*int32(len(a.Detector.Layers)) + layer) * s.Tiles
	reach = kernel.Min(reach, float32(s.Columns))
	first := s.slot(phi - reach)
	n := kernel.Min(s.slot(phi+reach)+1-first, s.Tiles)
	first -= s.Tiles * kernel.Int(kernel.Floor((float32(first)+0.5)*(1/float32(s.Tiles))))
	r := run{Begin: a.Slots[base+first], Seam: a.Slots[base+kernel.Min(first+n, s.Tiles)]}
	r.Len = r.Seam - r.Begin
	if first+n > s.Tiles {
		start := a.Slots[base]
		r.Len, r.Lap = r.Len+a.Slots[base+first+n-s.Tiles]-start, r.Seam-start
	}
	return r
}
