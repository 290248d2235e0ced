package grid

import (
	"github.com/sagitta-hep/sagitta/internal/fmath"
	"github.com/sagitta-hep/sagitta/internal/geometry"
	"github.com/sagitta-hep/sagitta/internal/kernel"
)

// MaxWindowHits bounds the work of one search. An event with a fuller window is refused.
const MaxWindowHits = 2048

// None stands for no hit.
const None = -1

// Matches are the hits nearest to a prediction, best first.
type Matches struct {
	Hit     [3]int32 // or None
	Chi2    [3]float32
	Crowded bool // the window held more than MaxWindowHits
}

// Search finds the hits within maxChi2 of a helix that stands on a layer.
func (v *View) Search(b *Binning, l *geometry.Layer, h *geometry.Helix, c *geometry.Crossing, s geometry.Spread, maxChi2 float32) Matches {
	halfRPhi := kernel.Sqrt(maxChi2*s.RPhi) + l.HalfDepth*kernel.Abs(c.DriftRPhi)
	halfAlong := kernel.Sqrt(maxChi2*s.Along) + l.HalfDepth*kernel.Abs(c.DriftAlong)
	row, endRow := b.RowsAround(fmath.Atan2(h.Y, h.X), halfRPhi*c.InvR)
	bin, endBin := b.Bin(c.Along-halfAlong), b.Bin(c.Along+halfAlong)+1

	invDet := 1 / s.Det()
	wRPhi, wBoth, wAlong := s.Along*invDet, -2*s.Both*invDet, s.RPhi*invDet
	m := Matches{Hit: [3]int32{None, None, None}, Chi2: [3]float32{maxChi2, maxChi2, maxChi2}}
	var seen int32
	// Most windows span one or two rows. Taking two as one run keeps the lanes in step.
	for ; row < endRow; row += 2 {
		first := v.Start[b.Cell(row, bin)]
		split := v.Start[b.Cell(row, endBin)] - first
		var second, n int32 = 0, split
		if row+1 < endRow {
			second = v.Start[b.Cell(row+1, bin)] - split
			n = v.Start[b.Cell(row+1, endBin)] - second
		}
		seen += n
		if seen > MaxWindowHits {
			break
		}
		for k := int32(0); k < n; k++ {
			j := k + kernel.Select(k < split, first, second)
			left, up, _ := h.Offset(v.Hits[j].At)
			rphi, along := c.Project(left, up)
			m.insert(j, rphi*(wRPhi*rphi+wBoth*along)+wAlong*along*along)
		}
	}
	m.Crowded = seen > MaxWindowHits
	return m
}

// insert keeps the best three. Of equal hits the earlier in the grid stays ahead.
func (m *Matches) insert(hit int32, chi2 float32) {
	for k := range 3 {
		better := chi2 < m.Chi2[k]
		m.Hit[k], hit = kernel.Select(better, hit, m.Hit[k]), kernel.Select(better, m.Hit[k], hit)
		m.Chi2[k], chi2 = kernel.Select(better, chi2, m.Chi2[k]), kernel.Select(better, m.Chi2[k], chi2)
	}
}
