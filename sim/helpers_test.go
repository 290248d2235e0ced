package sim_test

import (
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/sim"
)

const pionMass = 0.13957

func simulator(t testing.TB, det *detgeom.Detector, config sim.Config) *sim.Simulator {
	t.Helper()
	s, err := sim.New(det, config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// ideal takes away a detector's material, holes and overlaps.
func ideal(det *detgeom.Detector) *detgeom.Detector {
	for i := range det.Layers {
		l := &det.Layers[i]
		l.Material, l.Efficiency, l.Overlap = 0, 1, 0
	}
	return det
}

type shot struct {
	vertex, momentum [3]float64
	q                int8
}

func (s shot) times(n int) *event.Particles {
	p := &event.Particles{}
	for range n {
		p.VX, p.VY, p.VZ = append(p.VX, s.vertex[0]), append(p.VY, s.vertex[1]), append(p.VZ, s.vertex[2])
		p.PX, p.PY, p.PZ = append(p.PX, s.momentum[0]), append(p.PY, s.momentum[1]), append(p.PZ, s.momentum[2])
		p.Q = append(p.Q, s.q)
	}
	return p
}

// trace follows particles without noise.
func trace(t *testing.T, det *detgeom.Detector, particles *event.Particles) *event.Event {
	t.Helper()
	e, err := simulator(t, det, sim.Config{Noise: sim.NoNoise}).Trace(0, particles)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// A point is a hit and its truth, in float64.
type point struct {
	x, y, z, px, py, pz float64 // true
	mx, my, mz          float64 // measured
	volume, layer       int32
	particle            uint64
	weight              float64
}

func points(e *event.Event) []point {
	h, t := e.Hits, e.Truth
	list := make([]point, h.Len())
	for i := range list {
		list[i] = point{
			float64(t.X[i]), float64(t.Y[i]), float64(t.Z[i]), float64(t.PX[i]), float64(t.PY[i]), float64(t.PZ[i]),
			float64(h.X[i]), float64(h.Y[i]), float64(h.Z[i]), h.Volume[i], h.Layer[i], t.ParticleID[i], t.Weight[i],
		}
	}
	return list
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v +- %v", what, got, want, tolerance)
	}
}

// spreadLike holds a sample's mean and width to four standard errors of a Gaussian's.
func spreadLike(t *testing.T, what string, sample []float64, mean, sigma float64) {
	t.Helper()
	var sum, squares float64
	for _, x := range sample {
		sum += x - mean
		squares += (x - mean) * (x - mean)
	}
	n := float64(len(sample))
	near(t, "the mean of "+what, mean+sum/n, mean, 4*sigma/math.Sqrt(n))
	near(t, "the width of "+what, math.Sqrt(squares/n), sigma, 4*sigma/math.Sqrt(2*n))
}
