package svt

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/detgeom/geometry"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
	"github.com/sagitta-hep/sagitta/sim"
)

// An example is a particle to learn from.
type example struct {
	phi0, invPt, z0, cot float32
	hits                 []point // on each cylinder; R is 0 where there is none
}

const (
	// promptRadius is how near to the beam line, in mm, an example is made.
	promptRadius = 1
	// depthMargin is how far outside a layer's shell, in mm, its hits may lie.
	depthMargin = 0.5
)

// learn adds the particles of an event that are wanted, and have a hit in every slot.
func (t *trainer) learn(ev *event.Event) error {
	if ev.Truth == nil || ev.Particles == nil {
		return errors.New("training needs its truth and its particles")
	}
	if err := ev.Validate(); err != nil {
		return err
	}
	beam, p, cylinders := t.geometry.Beam, ev.Particles, len(t.layers)
	found := make([]example, 0, len(p.ID))
	byID := make(map[uint64]int, len(p.ID))
	for i, id := range p.ID {
		pt := math.Hypot(p.PX[i], p.PY[i])
		if id != 0 && p.Q[i] != 0 && pt >= t.PtMin && math.Abs(math.Asinh(p.PZ[i]/pt)) <= t.EtaMax &&
			math.Hypot(p.VX[i]-float64(beam.X), p.VY[i]-float64(beam.Y)) < promptRadius {
			byID[id] = len(found)
			found = append(found, example{
				phi0: float32(math.Atan2(p.PY[i], p.PX[i])), invPt: float32(float64(p.Q[i]) / pt),
				z0: float32(p.VZ[i]) - beam.Z, cot: float32(p.PZ[i] / pt), hits: make([]point, cylinders),
			})
		}
	}
	index := hitindex.New(ev.Hits)
	for i, id := range ev.Truth.HitID {
		k, wanted := byID[ev.Truth.ParticleID[i]]
		if row, ok := index.Row(id); ok && wanted {
			t.place(&found[k], float64(ev.Hits.X[row]), float64(ev.Hits.Y[row]), ev.Hits.Z[row])
		}
	}
	for _, e := range found {
		if _, whole := t.bank.layout.slotHits(&e); whole && len(t.examples) < t.Tracks {
			t.examples = append(t.examples, e)
		}
	}
	return nil
}

// place gives an example a hit. Of several on a cylinder it keeps that nearest to the vertex in z,
// which is from the first crossing.
func (t *trainer) place(e *example, x, y float64, z float32) {
	beam, r := t.geometry.Beam, math.Hypot(x, y)
	for k, layer := range t.layers {
		l := &t.geometry.Layers[layer]
		if math.Abs(r-float64(l.Position)) > float64(l.HalfDepth)+depthMargin || l.Inside(z) < -depthMargin {
			continue
		}
		x, y, z := x-float64(beam.X), y-float64(beam.Y), z-beam.Z
		if old := e.hits[k]; old.R == 0 || math.Abs(float64(z-e.z0)) < math.Abs(float64(old.Z-e.z0)) {
			e.hits[k] = point{Phi: float32(math.Atan2(y, x)), R: float32(math.Hypot(x, y)), Z: z}
		}
		return
	}
}

func (l *layout) slotHits(e *example) (hits [slots]point, whole bool) {
	for k, s := range l.Slots[:l.Used] {
		if hits[k] = e.hits[s.Cylinder]; hits[k].R == 0 {
			return hits, false
		}
	}
	return hits, true
}

// gunEvents gives events of muons that are flat in curvature and in eta, as roads are.
func (t *trainer) gunEvents(det *detgeom.Detector) func(yield func(*event.Event, error) bool) {
	const (
		muons       = 1000
		stiffest    = 1e4 // GeV
		triesAtMost = 10  // for each track wanted
	)
	return func(yield func(*event.Event, error) bool) {
		simulator, err := sim.New(det, sim.Config{Seed: t.Seed, Noise: sim.NoNoise})
		if err != nil {
			yield(nil, err)
			return
		}
		random, beam := rand.New(rand.NewPCG(t.Seed, 0)), det.BeamSpot
		for id := range uint64(triesAtMost*t.Tracks/muons + 1) {
			var p event.Particles
			for range muons {
				pt, q := min(t.PtMin/random.Float64(), stiffest), int8(1-2*random.IntN(2))
				sin, cos := math.Sincos(2 * math.Pi * random.Float64())
				p.Q, p.Type = append(p.Q, q), append(p.Type, -13*int32(q))
				p.PX, p.PY = append(p.PX, pt*cos), append(p.PY, pt*sin)
				p.PZ = append(p.PZ, pt*math.Sinh(t.EtaMax*(2*random.Float64()-1)))
				p.VX = append(p.VX, beam.X+beam.SigmaXY*random.NormFloat64())
				p.VY = append(p.VY, beam.Y+beam.SigmaXY*random.NormFloat64())
				p.VZ = append(p.VZ, beam.Z+beam.SigmaZ*random.NormFloat64())
			}
			// The ids are far from those that a user's own simulation of this seed would have.
			if !yield(simulator.Trace(math.MaxUint32-id, &p)) {
				return
			}
		}
	}
}

// chooseSlots spreads the roads' layers evenly over the cylinders that the softest track crosses
// well, ending on the outermost.
func (t *trainer) chooseSlots() error {
	const steepestSine = 0.8
	b, l := t.bank, &t.bank.layout
	reached := 0
	for _, r := range b.radii {
		if 0.5*math.Abs(float64(l.Bend*r))/t.PtMin <= steepestSine {
			reached++
		}
	}
	if reached < leastSlots || len(b.radii) > maxLayers {
		return fmt.Errorf("the detector has %d measuring cylinders, of which a track of %g GeV crosses %d well; roads need from %d to %d",
			len(b.radii), t.PtMin, reached, leastSlots, maxLayers)
	}
	l.Used = int32(min(reached, slots))
	reach := math.Inf(1)
	for k := range l.Used {
		cylinder := (k+1)*int32(reached)/l.Used - 1
		l.Slots[k] = slot{Cylinder: cylinder, Radius: b.radii[cylinder]}
		if k > 0 && l.Slots[k].Radius-l.Slots[k-1].Radius < 1 {
			return fmt.Errorf("the detector has two cylinders of radius %v mm, and roads need one layer at each", b.radii[cylinder])
		}
		reach = min(reach, etaReach(&t.geometry.Layers[t.layers[cylinder]], t.geometry.Beam))
	}
	if t.EtaMax == 0 {
		t.EtaMax = min(reach, maxEta)
	}
	return nil
}

func etaReach(l *geometry.Layer, beam geometry.Beam) float64 {
	return math.Asinh(float64((max(l.Max-beam.Z, beam.Z-l.Min) + 3*beam.SigmaZ) / l.Position))
}
