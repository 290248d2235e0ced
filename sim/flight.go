package sim

import (
	"math"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// maxSteps ends a particle that circles the axis at a constant radius. It is enough to cross the
// largest detector in the shortest steps.
const maxSteps = 50_000

// A flight carries a particle from layer to layer, until it leaves the detector or curls back
// towards the axis.
type flight struct {
	*world
	state
	// side is +1 or -1 for each layer: the sign of the particle's height over its surface. Kept
	// apart from the position, it counts a crossing once even where surfaces coincide.
	side     []float64
	outbound bool
	steps    int
}

// start puts a particle at its vertex.
func (f *flight) start(p *particle) {
	f.state = state{at: p.vertex, direction: p.momentum.unit(), momentum: p.momentum.length(), charge: float64(p.charge)}
	f.outbound, f.steps, f.side = f.outwards() >= 0, 0, f.side[:0]
	for i := range f.layers {
		f.side = append(f.side, math.Copysign(1, height(&f.layers[i], f.at)))
	}
}

// next moves to the next layer that the particle crosses. It returns nil when there is none.
func (f *flight) next() *detgeom.Layer {
	for f.steps < maxSteps && !f.hasLeft(&f.state) {
		f.steps++
		end, length, turns := f.step()
		crossed := f.stopAtFirstSurface(end, length)
		switch {
		case crossed != nil:
			if covers(crossed, f.at) {
				return crossed
			}
		case turns && f.outbound:
			return nil
		case turns:
			f.outbound = true
		}
	}
	return nil
}

// step looks one step ahead. It stops short where the radius turns round, as a longer step could
// pass through a cylinder and back unseen.
func (f *flight) step() (end state, length float64, turns bool) {
	length = f.stepLength(&f.state)
	end = f.advance(f.state, length)
	before, after := f.outwards(), end.outwards()
	if f.outbound == (after >= 0) {
		return end, length, false
	}
	if before*after >= 0 {
		return f.state, 0, true
	}
	length *= before / (before - after)
	return f.advance(f.state, length), length, true
}

// stopAtFirstSurface moves to the end of a step, or to the first layer's surface on the way, whatever
// its extent.
func (f *flight) stopAtFirstSurface(end state, length float64) *detgeom.Layer {
	first := -1
	for i := range f.layers {
		l := &f.layers[i]
		after := f.side[i] * height(l, end.at)
		if after > -onSurface {
			continue
		}
		before := max(f.side[i]*height(l, f.at), 0)
		q := search{layer: l, path: length * before / (before - after), high: length}
		end, _ = f.find(f.state, &q) // the step brackets the surface, so the last try is on it too
		first, length = i, q.path
	}
	f.state = end
	if first < 0 {
		return nil
	}
	f.side[first] = -f.side[first]
	return &f.layers[first]
}
