package segments

import (
	"github.com/sagitta-hep/sagitta/hough/layercount"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/kernel/fmath"
)

// maxChi2 bounds a hit's distance from its segment. A hit is worth that much, less its chi2.
const maxChi2 = 14

// maxLayers is the most that a station has.
const maxLayers = 32

// A line has X = Offset + Slope Z, about its subset's origin.
type line struct{ Offset, Slope float32 }

// A trial is a pair of tubes that voted for a maximum. Sides has a bit for each tangent on which they
// did: in that bit's number, 1 is for the right of the first, and 2 for that of the second.
type trial struct{ Maximum, First, Second, Sides int32 }

// sides has bit 0 if a tube votes for a maximum with its left, and bit 1 if with its right.
func (a *args) sides(t *tube, m *maximum) int32 {
	left, right := a.votes(t, a.bearing(m.Row))
	return int32(left>>uint32(m.Bin)&1) | kernel.Select(t.Radius > 0, int32(right>>uint32(m.Bin)&1)<<1, 0)
}

// pairTubes lists the pairs from which a maximum's segment may be started. A bystander among the
// voters spoils only its own pairs.
//
//sagitta:kernel
func pairTubes(i, j int32, a *args) (trial, bool) {
	m := a.Maxima[i]
	s := a.Subsets[m.Subset]
	first := j / (s.End - s.Begin)
	t := trial{Maximum: i, First: s.Begin + first, Second: s.Begin + j - first*(s.End-s.Begin)}
	p, q := a.Tubes[t.First], a.Tubes[t.Second]
	one, other := a.sides(&p, &m), a.sides(&q, &m)
	t.Sides = one*(other&1) | one*(other>>1)<<2
	return t, t.Sides != 0 && q.Layer-p.Layer >= a.MinLayers/2 && p.Z != q.Z
}

// tangent returns the line that passes two tubes at the given distances, positive to their right.
func tangent(p, q *tube, atP, atQ, slope float32) (l line) {
	l.Slope = slope
	for range 2 {
		secant := kernel.Sqrt(1 + l.Slope*l.Slope)
		l.Slope = (q.X - p.X + (atQ-atP)*secant) / (q.Z - p.Z)
		l.Offset = p.X + atP*secant - l.Slope*p.Z
	}
	return l
}

// sums are those of a weighted fit of residuals in X against Z.
type sums struct {
	W, Z, ZZ, R, RZ float32
	Chi2            float32
	Hits            int32
	Layers, Right   uint32
}

// A touch is how a line meets a tube. Lever is the depth at which it does.
type touch struct {
	Tube                    int32
	Residual, Weight, Lever float32
	Right                   uint32
}

// collect sums each layer's nearest tube, if it is within the gate. It tells keep of each.
func (a *args) collect(s subset, l line, gate float32, keep func(layer, tube int32)) (sum sums) {
	secant := kernel.Sqrt(1 + l.Slope*l.Slope)
	sine := l.Slope / secant
	best, least := touch{Tube: -1}, gate
	for k := s.Begin; k < s.End; k++ {
		t := a.Tubes[k]
		miss := l.Offset + l.Slope*t.Z - t.X
		radius := kernel.Select(miss > 0, t.Radius, -t.Radius)
		residual, weight := radius*secant-miss, 1/fmath.Square(kernel.Select(t.Radius > 0, t.Sigma*secant, t.Sigma))
		if chi2 := residual * residual * weight; chi2 < least {
			best, least = touch{k, residual, weight, t.Z - radius*sine, kernel.Select(radius > 0, uint32(1), 0)}, chi2
		}
		if best.Tube >= 0 && (k+1 == s.End || a.Tubes[kernel.Min(k+1, s.End-1)].Layer != t.Layer) {
			sum.add(&best, t.Layer)
			keep(t.Layer, best.Tube)
			best.Tube, least = -1, gate
		}
	}
	return sum
}

func (s *sums) add(t *touch, layer int32) {
	wz, wr := t.Weight*t.Lever, t.Weight*t.Residual
	s.W, s.Z, s.ZZ, s.R, s.RZ = s.W+t.Weight, s.Z+wz, s.ZZ+wz*t.Lever, s.R+wr, s.RZ+wr*t.Lever
	s.Chi2, s.Hits = s.Chi2+wr*t.Residual, s.Hits+1
	s.Layers, s.Right = s.Layers|1<<uint32(layer), s.Right|t.Right<<uint32(layer)
}

// A fit is a segment about its subset's origin.
type fit struct {
	Line                 line
	Z, VarX, VarSlope    float32 // Z is the hits' centre of gravity
	Chi2                 float32
	Subset, Height, Hits int32
	Layers, Right        uint32
}

// improve returns the line of least squares, given the sums about another.
func (s *sums) improve(l line) fit {
	f := fit{Z: s.Z / s.W, VarX: 1 / s.W, Hits: s.Hits, Layers: s.Layers, Right: s.Right}
	f.VarSlope = 1 / (s.ZZ - s.Z*f.Z)
	moment := s.RZ - s.R*f.Z
	shift, turn := s.R*f.VarX, moment*f.VarSlope
	f.Line = line{Offset: l.Offset + shift - turn*f.Z, Slope: l.Slope + turn}
	f.Chi2 = kernel.Max(s.Chi2-s.R*shift-moment*turn, 0)
	return f
}

// scoreUnit is the steps of a score for a chi2 of 1.
const scoreUnit = 1024

// score is 0 for what is no segment.
func (a *args) score(f *fit) int32 {
	// The hits must also agree as a whole: chi2 is cut at a probability of about 1e-4.
	sound := f.Hits >= a.MinLayers && f.VarSlope > 0 && f.VarSlope < 1e6 && f.Chi2 < maxChi2+2.2*float32(f.Hits-2)
	return kernel.Select(sound, 1+kernel.Int((maxChi2*float32(f.Hits)-f.Chi2)*scoreUnit), 0)
}

func ignore(_, _ int32) {}

// fitTrials fits from each tangent to a pair, and keeps the best. That settles left and right.
//
//sagitta:kernel
func fitTrials(i int32, a *args) {
	t := a.Trials[i]
	m, p, q := a.Maxima[t.Maximum], a.Tubes[t.First], a.Tubes[t.Second]
	s := a.Subsets[m.Subset]
	var best outcome
	for choices := uint32(t.Sides); choices != 0; choices &= choices - 1 {
		choice := layercount.First(choices)
		l := tangent(&p, &q, float32(2*(choice&1)-1)*p.Radius, float32(choice&2-1)*q.Radius, a.bearing(m.Row).Slope)
		// The first gate allows for the errors of the pair.
		rough := a.collect(s, l, 2*maxChi2, ignore)
		l = rough.improve(l).Line
		fine := a.collect(s, l, maxChi2, ignore)
		f := fine.improve(l)
		if score := a.score(&f); score > best.Score {
			best = outcome{Line: l, Score: score}
		}
	}
	a.Outcomes[i] = best
	kernel.AtomicMax(a.Best, t.Maximum, best.Score)
}

// An outcome is the line about which a trial's best fit was made.
type outcome struct {
	Line  line
	Score int32
}

// pickTrials gives each maximum the last of its best trials.
//
//sagitta:kernel
func pickTrials(i int32, a *args) {
	if m, score := a.Trials[i].Maximum, a.Outcomes[i].Score; score > 0 && score == a.Best[m] {
		kernel.AtomicMax(a.Picked, m, i)
	}
}

// finishSegments stores each maximum's parameters and hit pattern.
//
//sagitta:kernel
func finishSegments(i int32, a *args) {
	var f fit
	if a.Best[i] > 0 {
		m, l := a.Maxima[i], a.Outcomes[a.Picked[i]].Line
		sum := a.collect(a.Subsets[m.Subset], l, maxChi2, func(layer, tube int32) { a.Patterns[i*maxLayers+layer] = tube })
		f = sum.improve(l)
		f.Subset, f.Height = m.Subset, m.Height
	}
	a.Fits[i] = f
}
