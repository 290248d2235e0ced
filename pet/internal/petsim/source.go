package petsim

import (
	"math"
	"math/rand/v2"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// The sources. Lengths are in mm.
const (
	beamSigma = 0.15 // across the fan beam, whose middle is on that of a line of crystals

	ringStacks   = 20
	ringRadius   = 105 // to the stacks' faces
	ringPitch    = 33.3
	sourceRadius = 15 // of a cylinder of activity, as long as the scanner
	psPerMM      = 3.336
)

// An arrival is a photon on the face of a stack.
type arrival struct {
	stack int
	photon
	flight float64 // ps since the decay
}

// headOn is a photon that comes at right angles to the face.
func headOn(stack int, x, y float64) arrival {
	return arrival{stack: stack, photon: photon{[3]float64{x, y, 0}, [3]float64{0, 0, 1}}}
}

func flood(rng *rand.Rand, stacks int) arrival {
	return headOn(rng.IntN(stacks), petfile.Lines*rng.Float64(), petfile.Lines*rng.Float64())
}

func fanBeam(rng *rand.Rand, stacks int, step petfile.Step) arrival {
	a := flood(rng, stacks)
	a.at[step.Axis] = float64(step.Line) + 0.5 + beamSigma*rng.NormFloat64()
	return a
}

// A gantry holds stacks in rings about the z axis. A stack's x runs around the ring, and its y along z.
type gantry struct {
	stacks, around int
	length         float64
	normals        [][2]float64
}

func newGantry(stacks int) *gantry {
	g := &gantry{stacks: stacks, around: min(stacks, ringStacks)}
	g.length = ringPitch * float64((stacks+g.around-1)/g.around)
	for i := range g.around {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(g.around))
		g.normals = append(g.normals, [2]float64{cos, sin})
	}
	return g
}

// inDisc draws a point in the unit disc, and gives its squared radius too.
func inDisc(rng *rand.Rand) (x, y, r2 float64) {
	for {
		x, y = 2*rng.Float64()-1, 2*rng.Float64()-1
		if r2 = x*x + y*y; r2 < 1 {
			return x, y, r2
		}
	}
}

// annihilate appends those of two opposite photons that meet a stack's face.
func (g *gantry) annihilate(rng *rand.Rand, arrivals []arrival) []arrival {
	x, y, _ := inDisc(rng)
	from := [3]float64{sourceRadius * x, sourceRadius * y, g.length * rng.Float64()}
	// Marsaglia's way to a point on the sphere.
	u, v, r2 := inDisc(rng)
	scale := 2 * math.Sqrt(1-r2)
	d := [3]float64{u * scale, v * scale, 1 - 2*r2}
	return g.aim(g.aim(arrivals, from, d), from, [3]float64{-d[0], -d[1], -d[2]})
}

func (g *gantry) aim(arrivals []arrival, from, d [3]float64) []arrival {
	if z := from[2] + d[2]*(ringRadius-sourceRadius); z < 0 || z >= g.length {
		return arrivals
	}
	for i, n := range g.normals {
		inward := d[0]*n[0] + d[1]*n[1]
		if inward < 0.5 {
			continue // too oblique for any path from the source to this face
		}
		path := (ringRadius - from[0]*n[0] - from[1]*n[1]) / inward
		sideways := d[1]*n[0] - d[0]*n[1]
		x, z := from[1]*n[0]-from[0]*n[1]+path*sideways+petfile.Lines/2, from[2]+path*d[2]
		if x < 0 || x >= petfile.Lines || z < 0 {
			continue
		}
		ring := int(z / ringPitch)
		y := z - float64(ring)*ringPitch - (ringPitch-petfile.Lines)/2
		if stack := ring*g.around + i; stack < g.stacks && y >= 0 && y < petfile.Lines {
			return append(arrivals, arrival{stack, photon{[3]float64{x, y, 0}, [3]float64{sideways, d[2], inward}}, path * psPerMM})
		}
	}
	return arrivals
}
