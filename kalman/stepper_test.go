package kalman

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/sagitta-hep/sagitta/detgeom"
)

// A particle is the tests' truth: a pion in float64, moved by the Lorentz force alone.
type particle struct {
	at, direction r3.Vec
	invP          float64 // q/p
}

type vector = [params]float64

func launch(at r3.Vec, phi, cot, invPt float64) particle {
	secant := math.Hypot(1, cot)
	return particle{at, r3.Scale(1/secant, r3.Vec{X: math.Cos(phi), Y: math.Sin(phi), Z: cot}), invPt / secant}
}

func radius(v r3.Vec) float64 { return math.Hypot(v.X, v.Y) }

func (p particle) course() (phi, cot, invPt float64) {
	sin := radius(p.direction)
	return math.Atan2(p.direction.Y, p.direction.X), p.direction.Z / sin, p.invP / sin
}

// axes are the horizontal directions ahead of the particle and to its left.
func (p particle) axes() (ahead, left r3.Vec) {
	ahead = r3.Unit(r3.Vec{X: p.direction.X, Y: p.direction.Y})
	return ahead, r3.Vec{X: -ahead.Y, Y: ahead.X}
}

// shifted returns the particle that has the filter's parameters v, if p is the reference.
func (p particle) shifted(v vector) particle {
	_, left := p.axes()
	phi, cot, invPt := p.course()
	return launch(r3.Add(r3.Add(p.at, r3.Scale(v[pLeft], left)), r3.Vec{Z: v[pUp]}), phi+v[pPhi], cot+v[pCot], invPt+v[pInvPt])
}

// from is the inverse of shifted.
func (p particle) from(reference particle) []float64 {
	_, left := reference.axes()
	phi, cot, invPt := p.course()
	phi0, cot0, invPt0 := reference.course()
	d := r3.Sub(p.at, reference.at)
	return []float64{r3.Dot(d, left), d.Z, math.Remainder(phi-phi0, 2*math.Pi), cot - cot0, invPt - invPt0}
}

// step is one of Runge and Kutta's, h mm long.
func (p particle) step(f *detgeom.Field, h float64) particle {
	next, stage := p, p
	for k, weight := range [...]float64{1, 2, 2, 1} {
		r := max(radius(stage.at), 1e-9)
		bz, br := f.At(r, stage.at.Z)
		field := r3.Vec{X: br * stage.at.X / r, Y: br * stage.at.Y / r, Z: bz}
		turn := r3.Scale(0.299792458e-3*p.invP, r3.Cross(stage.direction, field))
		advance := func(q particle, h float64) particle {
			return particle{r3.Add(q.at, r3.Scale(h, stage.direction)), r3.Add(q.direction, r3.Scale(h, turn)), q.invP}
		}
		next, stage = advance(next, h*weight/6), advance(p, h*[...]float64{0.5, 0.5, 1, 0}[k])
	}
	return next
}

// until steps, by Newton's method, to where beyond is 0. That is a distance in mm, which grows along the way.
func (p particle) until(f *detgeom.Field, beyond func(r3.Vec) float64) particle {
	for range 200 {
		miss := beyond(p.at)
		if math.Abs(miss) < 1e-10 {
			break
		}
		slope := (beyond(r3.Add(p.at, r3.Scale(1e-4, p.direction))) - miss) / 1e-4
		p = p.step(f, min(max(-miss/max(slope, 0.1), -20), 20))
	}
	return p
}

// abreast steps to the upright plane that lies across another particle's way.
func (p particle) abreast(f *detgeom.Field, other particle) particle {
	ahead, _ := other.axes()
	return p.until(f, func(at r3.Vec) float64 { return r3.Dot(r3.Sub(at, other.at), ahead) })
}

func (p particle) onto(f *detgeom.Field, l *detgeom.Layer) particle {
	return p.until(f, func(at r3.Vec) float64 {
		if l.Shape == detgeom.Cylinder {
			return radius(at) - l.Position
		}
		return at.Z - l.Position
	})
}

// kicked turns the particle by small angles, about two axes at right angles to it and to each other.
func (p particle) kicked(a, b float64) particle {
	_, left := p.axes()
	p.direction = r3.Unit(r3.Add(p.direction, r3.Add(r3.Scale(a, left), r3.Scale(b, r3.Cross(p.direction, left)))))
	return p
}

// through takes the particle across a layer: Highland's scattering, and 3.88 MeV/cm over beta^2 in
// silicon, whose radiation length is 9.37 cm.
func (p particle) through(l *detgeom.Layer, random *rand.Rand) particle {
	normal := r3.Vec{Z: 1}
	if l.Shape == detgeom.Cylinder {
		normal = r3.Unit(r3.Vec{X: p.at.X, Y: p.at.Y})
	}
	const mass = 0.13957
	x, momentum := l.Material/math.Abs(r3.Dot(normal, p.direction)), 1/math.Abs(p.invP)
	energy := math.Hypot(momentum, mass)
	beta := momentum / energy
	theta := 0.0136 / (beta * momentum) * math.Sqrt(x) * (1 + 0.038*math.Log(x))
	energy -= 3.88e-3 * 9.37 * x / (beta * beta)
	p.invP *= momentum / math.Sqrt(energy*energy-mass*mass)
	return p.kicked(theta*random.NormFloat64(), theta*random.NormFloat64())
}

// moved is a point shifted over a layer's surface.
func moved(at r3.Vec, l *detgeom.Layer, rphi, along float64) r3.Vec {
	r := radius(at)
	sin, cos := math.Sincos(math.Atan2(at.Y, at.X) + rphi/r)
	if l.Shape == detgeom.Cylinder {
		return r3.Vec{X: r * cos, Y: r * sin, Z: at.Z + along}
	}
	return r3.Vec{X: (r + along) * cos, Y: (r + along) * sin, Z: at.Z}
}

// testDetector has six cylinders, and discs that take over from them at positive z. A mapped field
// falls by a tenth towards its ends.
func testDetector(mapped bool) *detgeom.Detector {
	det := &detgeom.Detector{Field: detgeom.Field{Bz: 2}, BeamSpot: detgeom.BeamSpot{SigmaXY: 0.02, SigmaZ: 20}}
	l := detgeom.Layer{SigmaRPhi: 0.015, SigmaAlong: 0.05, Material: 0.02, Efficiency: 1, Min: -400, Max: 400}
	for _, l.Position = range []float64{30, 70, 120, 180, 260, 350} {
		det.Layers = append(det.Layers, l)
	}
	l.Shape, l.Min, l.Max = detgeom.Disc, 20, 450
	for _, l.Position = range []float64{450, 600, 800} {
		det.Layers = append(det.Layers, l)
	}
	if mapped {
		det.Field.Map = &detgeom.FieldMap{R: []float64{0, 500}}
		for z := -900.0; z <= 900; z += 50 {
			bz := 2 - 0.2*z*z/(800*800)
			det.Field.Map.Z, det.Field.Map.Bz = append(det.Field.Map.Z, z), append(det.Field.Map.Bz, []float64{bz, bz})
		}
	}
	return det
}
