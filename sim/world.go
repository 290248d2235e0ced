package sim

import (
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// A world is the space through which particles move.
type world struct {
	layers           []detgeom.Layer
	field            detgeom.Field
	strongest        float64 // abs Bz
	longestStep      float64
	rMax, zMin, zMax float64 // around all layers
}

// Bounds on a step. With them, the integration's error stays below a micrometre in a uniform field.
const (
	maxStep    = 50  // mm
	minMapStep = 5   // mm, however fine the field map is
	maxTurn    = 0.1 // rad
)

// turnPerTesla is the angle by which 1 T turns a unit charge of 1 GeV in 1 mm.
const turnPerTesla = 299_792_458e-12

func newWorld(det *detgeom.Detector) world {
	w := world{
		layers: slices.Clone(det.Layers), field: cloneField(det.Field),
		strongest: math.Abs(det.Field.Bz), longestStep: maxStep, zMin: math.Inf(1), zMax: math.Inf(-1),
	}
	for _, l := range w.layers {
		r, z0, z1 := l.Position, l.Min, l.Max
		if l.Shape == detgeom.Disc {
			r, z0, z1 = l.Max, l.Position, l.Position
		}
		w.rMax, w.zMin, w.zMax = max(w.rMax, r), min(w.zMin, z0), max(w.zMax, z1)
	}
	if m := w.field.Map; m != nil {
		w.longestStep = max(min(maxStep, finestGap(m.R), finestGap(m.Z)), minMapStep)
		w.strongest = 0
		for _, row := range m.Bz {
			w.strongest = max(w.strongest, slices.Max(row), -slices.Min(row))
		}
	}
	return w
}

// cloneField returns a field that shares no memory with f.
func cloneField(f detgeom.Field) detgeom.Field {
	if m := f.Map; m != nil {
		f.Map = &detgeom.FieldMap{R: slices.Clone(m.R), Z: slices.Clone(m.Z)}
		for _, row := range m.Bz {
			f.Map.Bz = append(f.Map.Bz, slices.Clone(row))
		}
	}
	return f
}

func finestGap(nodes []float64) float64 {
	gap := math.Inf(1)
	for i, node := range nodes[1:] {
		gap = min(gap, node-nodes[i])
	}
	return gap
}

// A state is a point on a particle's path.
type state struct {
	at, direction vector
	momentum      float64
	charge        float64
}

// outwards has the sign of the rate at which the particle moves away from the z axis.
func (s *state) outwards() float64 { return s.at.x*s.direction.x + s.at.y*s.direction.y }

// hasLeft reports whether the particle is outside all layers and moving away.
func (w *world) hasLeft(s *state) bool {
	const margin = 1 // mm, so that a particle on the outermost surface is still inside
	return s.at.transverse() > w.rMax+margin && s.outwards() >= 0 ||
		s.at.z > w.zMax+margin && s.direction.z >= 0 || s.at.z < w.zMin-margin && s.direction.z <= 0
}

func (w *world) stepLength(s *state) float64 {
	return min(w.longestStep, maxTurn*s.momentum/(turnPerTesla*math.Abs(s.charge)*w.strongest))
}

func (w *world) fieldAt(at vector) vector {
	at.x, at.y = at.x-w.field.AxisX, at.y-w.field.AxisY
	bz, br := w.field.At(at.transverse(), at.z)
	return vector{z: bz}.plus(br, at.radial())
}

// advance moves a state by the path length h, which may be negative. It takes one fourth-order
// Runge-Kutta-Nystrom step of d(direction)/ds = q/p direction x B.
func (w *world) advance(s state, h float64) state {
	k := turnPerTesla * s.charge / s.momentum
	at, d := s.at, s.direction
	a1 := d.cross(w.fieldAt(at)).times(k)
	midway := w.fieldAt(at.plus(h/2, d).plus(h*h/8, a1)).times(k)
	a2 := d.plus(h/2, a1).cross(midway)
	a3 := d.plus(h/2, a2).cross(midway)
	a4 := d.plus(h, a3).cross(w.fieldAt(at.plus(h, d).plus(h*h/2, a3))).times(k)
	s.at = at.plus(h, d).plus(h*h/6, a1.plus(1, a2).plus(1, a3))
	s.direction = d.plus(h/6, a1.plus(2, a2).plus(2, a3).plus(1, a4)).unit()
	return s
}

// onSurface is how near to a surface, in mm, counts as on it.
const onSurface = 1e-7

// height is how far a point lies outside a cylinder, or beyond a disc in z.
func height(l *detgeom.Layer, at vector) float64 {
	if l.Shape == detgeom.Disc {
		return at.z - l.Position
	}
	return at.transverse() - l.Position
}

// climb is the height gained for each mm of path: the cosine of the angle of incidence.
func climb(l *detgeom.Layer, s *state) float64 {
	if l.Shape == detgeom.Disc {
		return s.direction.z
	}
	out := s.at.radial()
	return out.x*s.direction.x + out.y*s.direction.y
}

// covers reports whether a point lies within a layer's extent.
func covers(l *detgeom.Layer, at vector) bool {
	along := at.z
	if l.Shape == detgeom.Disc {
		along = at.transverse()
	}
	return along >= l.Min && along <= l.Max
}

// A search looks for the path length, between two bounds, at which a particle is at a given height
// over a layer.
type search struct {
	layer           *detgeom.Layer
	height          float64
	path, low, high float64 // path is the first guess, and then the answer
}

// find solves a search by Newton's method. Failing that, it returns its last try and false.
func (w *world) find(from state, q *search) (state, bool) {
	for try := 0; ; try++ {
		s := from
		if q.path != 0 {
			s = w.advance(from, q.path)
		}
		miss := height(q.layer, s.at) - q.height
		if found := math.Abs(miss) < onSurface/100; found || try == 40 {
			return s, found
		}
		q.path = min(max(q.path-miss/climb(q.layer, &s), q.low), q.high)
	}
}
