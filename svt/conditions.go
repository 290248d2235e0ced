package svt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/detgeom/geometry"
)

const (
	// maxSurfaces is the most layers that a detector may have.
	maxSurfaces = 256

	radiusTolerance, fieldTolerance = 0.01, 0.01 // mm, and a share
)

// A surface is what a bank's constants take from one layer.
type surface struct {
	Shape                         int32
	Position, Min, Max, Thickness float32
	SigmaRPhi, SigmaZ             float32 // 0 unless it is a cylinder that measures
	Material, Slant               float32
	Bz                            [3]float32 // at Min, midway and at Max
}

// surfacesOf lists the cylinders that measure, and the material that a track can meet before the last.
func surfacesOf(g *geometry.Geometry) (all []surface) {
	cylinders, _ := cylindersOf(g)
	for i, l := range g.Layers {
		s := surface{Shape: l.Shape, Position: l.Position, Min: l.Min, Max: l.Max, Material: l.Material, Slant: l.Slant}
		encloses := func(k int32) bool {
			c := &g.Layers[k]
			return l.Shape == geometry.Cylinder && l.Position < c.Position || l.Shape == geometry.Disc && l.Min < c.Position && c.Inside(l.Position) > 0
		}
		if slices.Contains(cylinders, int32(i)) {
			s.Thickness, s.SigmaRPhi, s.SigmaZ = 2*l.HalfDepth, float32(math.Sqrt(float64(l.VarRPhi))), float32(math.Sqrt(float64(l.VarAlong)))
		} else if l.Material == 0 || !slices.ContainsFunc(cylinders, encloses) {
			continue
		}
		for k, along := range [3]float32{l.Min, (l.Min + l.Max) / 2, l.Max} {
			at := geometry.Helix{X: l.Position, Z: along}
			if l.Shape == geometry.Disc {
				at.X, at.Z = along, l.Position
			}
			s.Bz[k] = 0 - g.Field.On(&at).Bend/geometry.BendPerTesla
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b surface) int {
		return cmp.Or(cmp.Compare(a.Shape, b.Shape), cmp.Compare(a.Position, b.Position), cmp.Compare(a.Min, b.Min))
	})
	return all
}

func (s *surface) String() string {
	if s.Shape == geometry.Disc {
		return fmt.Sprintf("the disc at z = %g mm", s.Position)
	}
	return fmt.Sprintf("the cylinder of radius %g mm", s.Position)
}

// differences names what has changed since the bank was trained. A bank of version 1 cannot tell.
func (b *Bank) differences(g *geometry.Geometry) (all []string) {
	if len(b.surfaces) == 0 {
		return nil
	}
	compare := func(what, unit string, trained, now, allowed float32) {
		if math.Abs(float64(now-trained)) > float64(allowed) {
			all = append(all, fmt.Sprintf("%s is %.4g%s, not %.4[4]g", what, now, unit, trained))
		}
	}
	// An error that is off by this share moves chi2 by twice that, which the cut does not feel.
	const share = 0.02
	was, is := b.beam, g.Beam
	compare("the beam spot's x", " mm", was.X, is.X, 0.1)
	compare("the beam spot's y", " mm", was.Y, is.Y, 0.1)
	compare("the beam spot's z", " mm", was.Z, is.Z, 1)
	compare("the beam spot's sigma in x and y", " mm", was.SigmaXY, is.SigmaXY, share*was.SigmaXY)
	compare("the beam spot's sigma in z", " mm", was.SigmaZ, is.SigmaZ, share*was.SigmaZ)
	now := surfacesOf(g)
	if len(now) != len(b.surfaces) {
		return append(all, fmt.Sprintf("%d layers measure or have material, not %d", len(now), len(b.surfaces)))
	}
	for i := range now {
		was, is := &b.surfaces[i], &now[i]
		of := " of " + is.String()
		if was.Shape != is.Shape || math.Abs(float64(was.Position-is.Position)) > 1 {
			all = append(all, fmt.Sprintf("%v stands for %v", is, was))
			continue
		}
		compare("the material"+of, " X0", was.Material, is.Material, share*was.Material)
		compare("the resolution in r-phi"+of, " mm", was.SigmaRPhi, is.SigmaRPhi, share*was.SigmaRPhi)
		compare("the resolution in z"+of, " mm", was.SigmaZ, is.SigmaZ, share*was.SigmaZ)
		compare("the thickness"+of, " mm", was.Thickness, is.Thickness, share*was.Thickness)
		compare("the start"+of, " mm", was.Min, is.Min, share*(was.Max-was.Min))
		compare("the end"+of, " mm", was.Max, is.Max, share*(was.Max-was.Min))
		if was.Slant != is.Slant {
			all = append(all, "fixed_material"+of+" has changed")
		}
		for k, place := range [3]string{"start", "middle", "end"} {
			allowed := (fieldTolerance*math.Abs(float64(b.layout.Bend)) + geometry.LeastBend) / geometry.BendPerTesla
			compare("the field at the "+place+of, " T", was.Bz[k], is.Bz[k], float32(allowed))
		}
	}
	return all
}

// suits says why the bank cannot serve a detector.
func (b *Bank) suits(g *geometry.Geometry) error {
	if len(b.patterns) == 0 {
		return errEmpty
	}
	_, radii := cylindersOf(g)
	if !slices.EqualFunc(radii, b.radii, func(x, y float32) bool { return math.Abs(float64(x-y)) <= radiusTolerance }) {
		return fmt.Errorf("the bank is for cylinders of radii %v mm, but the detector has %v; train one for it", b.radii, radii)
	}
	bend, trained := float64(bendOf(g)), float64(b.layout.Bend)
	if math.Abs(bend-trained) > fieldTolerance*math.Abs(bend)+geometry.LeastBend {
		return fmt.Errorf("the bank is for a field of %.3g T, but the detector has %.3g T; train one for it",
			0-trained/geometry.BendPerTesla, 0-bend/geometry.BendPerTesla)
	}
	const named = 3
	all := b.differences(g)
	if len(all) > named {
		all = append(all[:named], fmt.Sprintf("and %d more", len(all)-named))
	}
	if all != nil {
		return fmt.Errorf("the detector is not that of the bank's training: %s; train one for it", strings.Join(all, "; "))
	}
	return nil
}
