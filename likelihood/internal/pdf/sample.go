package pdf

import (
	"errors"
	"math"
	"math/rand/v2"
	"sort"
)

// A Sampler draws events from a model at fixed parameters.
type Sampler struct {
	terms  []termSampler
	size   float64 // the integral, with every coefficient taken as positive
	signed bool    // whether any coefficient is negative
}

type termSampler struct {
	coefficient, size float64
	leaves            []*polygon
	sums              []*Sampler
}

// A polygon follows a shape to 1e-5, in straight pieces.
type polygon struct {
	observable       int
	at               func(float64) Number
	x, y, cumulative []float64
}

func newPolygon(l *Leaf, parameters []Number) (*polygon, error) {
	at, err := l.normalised(parameters)
	if err != nil {
		return nil, err
	}
	const cells, halvings, mostPoints = 2048, 14, 1 << 18
	low, width := l.Range.Low, l.Range.High-l.Range.Low
	p := &polygon{l.Observable, at, []float64{low}, []float64{real(at(low))}, []float64{0}}
	var reach func(x, y float64, depth int)
	reach = func(x, y float64, depth int) {
		n := len(p.x) - 1
		middle, mean := (p.x[n]+x)/2, (p.y[n]+y)/2
		if v := real(at(middle)); depth < halvings && n < mostPoints && math.Abs(v-mean) > 1e-5*(v+1e-3/width) {
			reach(middle, v, depth+1)
			reach(x, y, depth+1)
			return
		}
		p.x, p.y, p.cumulative = append(p.x, x), append(p.y, y), append(p.cumulative, p.cumulative[n]+mean*(x-p.x[n]))
	}
	for k := 1; k <= cells; k++ {
		x := min(low+width*float64(k)/cells, l.Range.High)
		reach(x, real(at(x)), 0)
	}
	for i, y := range p.y {
		if !(y > -1e-9/width) {
			return nil, errorAt(l.offset, "%s is negative at %s = %g", l.Name, l.Range.Name, p.x[i])
		}
	}
	if !(math.Abs(p.cumulative[len(p.x)-1]-1) < 1e-3) {
		return nil, errorAt(l.offset, "%s is too narrow for the range of %s to draw events from", l.Name, l.Range.Name)
	}
	return p, nil
}

func (p *polygon) draw(r *rand.Rand) float64 {
	last := len(p.x) - 1
	i := min(max(sort.SearchFloat64s(p.cumulative, r.Float64()*p.cumulative[last]), 1), last)
	// A trapezium is two triangles, and the greater of two uniform numbers follows a triangle.
	f := max(r.Float64(), r.Float64())
	if r.Float64()*(p.y[i-1]+p.y[i]) < p.y[i-1] {
		f = 1 - f
	}
	return min(p.x[i-1]+f*(p.x[i]-p.x[i-1]), p.x[i])
}

// NewSampler fails if a shape is negative anywhere.
func NewSampler(sum *Sum, parameters []Number) (*Sampler, error) {
	s := new(Sampler)
	for _, t := range sum.Terms {
		c := real(t.Coefficient.At(parameters))
		term := termSampler{coefficient: c, size: math.Abs(c)}
		for _, l := range t.Leaves {
			p, err := newPolygon(l, parameters)
			if err != nil {
				return nil, err
			}
			term.leaves = append(term.leaves, p)
		}
		for _, sum := range t.Sums {
			inner, err := NewSampler(sum, parameters)
			if err != nil {
				return nil, err
			}
			term.sums, term.size, s.signed = append(term.sums, inner), term.size*inner.size, s.signed || inner.signed
		}
		s.terms, s.size, s.signed = append(s.terms, term), s.size+term.size, s.signed || c < 0
	}
	return s, nil
}

// Draw sets the observables of one event. Negative terms are drawn as positive, and then thinned.
func (s *Sampler) Draw(r *rand.Rand, event []float64) error {
	for range 10_000 {
		if s.propose(r, event); !s.signed {
			return nil
		}
		density, envelope := s.density(event)
		if density < 0 {
			return errors.New("the model is negative in a part of its range")
		}
		if r.Float64()*envelope < density {
			return nil
		}
	}
	return errors.New("the model's terms cancel too closely to draw events from")
}

func (s *Sampler) propose(r *rand.Rand, event []float64) {
	i := 0
	for u := r.Float64() * s.size; i < len(s.terms)-1 && u >= s.terms[i].size; i++ {
		u -= s.terms[i].size
	}
	for _, p := range s.terms[i].leaves {
		event[p.observable] = p.draw(r)
	}
	for _, inner := range s.terms[i].sums {
		inner.propose(r, event)
	}
}

func (s *Sampler) density(event []float64) (density, envelope float64) {
	for _, t := range s.terms {
		v := t.coefficient
		for _, p := range t.leaves {
			v *= real(p.at(event[p.observable]))
		}
		size := math.Abs(v)
		for _, inner := range t.sums {
			d, e := inner.density(event)
			v, size = v*d, size*e
		}
		density, envelope = density+v, envelope+size
	}
	return density, envelope
}
