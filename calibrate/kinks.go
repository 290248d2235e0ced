package calibrate

import (
	"math"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
)

// The three sources of error on each layer. Source k of layer i is number sources*i+k, and its size
// is a variance: of position in mm^2, or of the scattering angle at normal incidence and 1 GeV.
const (
	rphiSource = iota
	alongSource
	scatterSource
	sources
)

// A term is what one source, for each unit of its size, adds to a variance.
type term struct {
	source int32
	factor float32
}

// A residual would be zero for a perfect helix that is perfectly measured.
type residual struct {
	value float64
	terms []term
}

func (r *residual) add(layer, source int, factor float64) {
	r.terms = append(r.terms, term{int32(sources*layer + source), float32(factor)})
}

func (r *residual) variance(sizes []float64) (sum float64) {
	for _, t := range r.terms {
		sum += float64(t.factor) * sizes[t.source]
	}
	return sum
}

// A kink is a residual along a trail. With one bend it is the change of cot(theta) at the middle
// stop. With two it is the change of curvature from the first to the second.
type kink struct {
	residual
	first, second *bend
	qOverP        float64
}

// measure is the kink less what the field and the loss of energy explain.
func (k *kink) measure(f *field) float64 {
	a, b := k.first, k.second
	slant := 1 + a.cot*a.cot
	qOverPt := k.qOverP * math.Sqrt(slant)
	turn, lift := f.force(a)
	if b == nil {
		return a.kink - qOverPt*lift*slant*(a.arcs[0]+a.arcs[1])/2
	}
	nextTurn, nextLift := f.force(b)
	// pT falls as the track is lifted, and as it loses energy.
	between := (a.arcs[0] + a.arcs[1] + b.arcs[1]) / 3
	growth := a.cot*qOverPt*(lift+nextLift)/2*between + f.shape[lossTerm]*lossUnit*math.Abs(k.qOverP)
	return b.curvature - a.curvature - qOverPt*(nextTurn*(1+growth)-turn)
}

// An errorModel says how the sources of error reach a track.
type errorModel struct {
	layers []detgeom.Layer
	// fixed is [detgeom.Layer.FixedMaterial], for all layers.
	fixed bool
}

// incidence is the sine and cosine of the angle from the radius to the track, at a bend's stop i.
func incidence(s stop, b *bend, i int) (sin, cos float64) {
	return math.Sincos(b.headings[i] - math.Atan2(s.y, s.x))
}

// addHit adds the errors of a bend's stop i to a residual that moves by left for each mm that the hit
// lies to the left of the track, or by up for each mm that it lies above.
func (m errorModel) addHit(r *residual, s stop, b *bend, i int, left, up float64) {
	sin, cos := incidence(s, b, i)
	r.add(s.layer, rphiSource, square(left*cos)+square(up*b.cot*sin))
	if m.layers[s.layer].Shape == detgeom.Disc {
		r.add(s.layer, alongSource, square(left*sin)+square(up*b.cot*cos))
	} else if up != 0 {
		r.add(s.layer, alongSource, up*up)
	}
}

// addScatter adds the scattering at a bend's stop i to a residual that moves by lever for each radian.
func (m errorModel) addScatter(r *residual, s stop, b *bend, i int, qOverP, lever float64) {
	path := 1.0
	if !m.fixed {
		_, cos := incidence(s, b, i)
		if m.layers[s.layer].Shape == detgeom.Disc {
			cos = b.cot
		}
		path = math.Hypot(1, b.cot) / max(math.Abs(cos), 0.1)
	}
	r.add(s.layer, scatterSource, lever*lever*path*float64(geometry.InvBetaP2(float32(qOverP*qOverP))))
}

// slopes are the changes of direction at a bend's middle stop, for each mm that a stop is moved.
func (b *bend) slopes() [3]float64 {
	return [3]float64{1 / b.arcs[0], -1/b.arcs[0] - 1/b.arcs[1], 1 / b.arcs[1]}
}

// perTurn is the curvature that a bend gains for each radian of scattering at its middle stop.
func (b *bend) perTurn() float64 { return 2 / (b.arcs[0] + b.arcs[1]) }

// kinks lists those of all trails. Neighbours share hits, and are treated as independent even so.
func (m errorModel) kinks(trails []trail, f *field) (kinks []kink) {
	for _, t := range trails {
		for i := range t.bends {
			a, stops := &t.bends[i], t.stops[i:]
			k := kink{first: a, qOverP: t.qOverP}
			k.terms = make([]term, 0, 7)
			for j, slope := range a.slopes() {
				m.addHit(&k.residual, stops[j], a, j, 0, slope)
			}
			m.addScatter(&k.residual, stops[1], a, 1, t.qOverP, 1+a.cot*a.cot)
			k.value = k.measure(f)
			kinks = append(kinks, k)
			if i+1 < len(t.bends) {
				k = m.curvatureKink(stops, a, &t.bends[i+1], t.qOverP)
				k.value = k.measure(f)
				kinks = append(kinks, k)
			}
		}
	}
	return kinks
}

func (m errorModel) curvatureKink(stops []stop, a, b *bend, qOverP float64) kink {
	k := kink{first: a, second: b, qOverP: qOverP}
	k.terms = make([]term, 0, 10)
	var left [4]float64
	for j := range 3 {
		left[j] -= a.perTurn() * a.slopes()[j]
		left[j+1] += b.perTurn() * b.slopes()[j]
	}
	for j := range 3 {
		m.addHit(&k.residual, stops[j], a, j, left[j], 0)
	}
	m.addHit(&k.residual, stops[3], b, 2, left[3], 0)
	m.addScatter(&k.residual, stops[1], a, 1, qOverP, a.perTurn()*math.Hypot(1, a.cot))
	m.addScatter(&k.residual, stops[2], b, 1, qOverP, b.perTurn()*math.Hypot(1, b.cot))
	return k
}
