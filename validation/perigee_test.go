package validation_test

import (
	"math"
	"testing"

	"github.com/sagitta-hep/sagitta/detgeom"
	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/validation"
)

// A particle is flown in small steps from a known perigee to its vertex. A track with that perigee
// must then have no residual.
func TestTruthIsMovedToThePerigee(t *testing.T) {
	for _, c := range []struct{ bz, q, d0, phi, flight float64 }{
		{2, 1, 0.5, 1, 40}, {2, -1, -2, -2.5, -30}, {-3.8, 1, 1, math.Pi - 1e-4, 25}, {0, 1, -0.25, 0.3, 10},
	} {
		const pt, eta, z0, steps = 0.2, 1.5, -7.0, 1000
		det := &detgeom.Detector{Field: detgeom.Field{Bz: c.bz}, BeamSpot: detgeom.BeamSpot{X: 4, Y: -3}}
		x, y, phi := 4-c.d0*math.Sin(c.phi), -3+c.d0*math.Cos(c.phi), c.phi
		step := c.flight / steps
		turn := -c.q * 0.299792458e-3 * c.bz / pt * step // positive charges turn clockwise about +Bz
		for range steps {
			x, y, phi = x+step*math.Cos(phi+turn/2), y+step*math.Sin(phi+turn/2), phi+turn
		}
		ev, tracks := eventOf("aaa"), tracksOf("111")
		p := ev.Particles
		p.VX[0], p.VY[0], p.VZ[0], p.Q[0] = x, y, z0+c.flight*math.Sinh(eta), int8(c.q)
		p.PX[0], p.PY[0], p.PZ[0] = pt*math.Cos(phi), pt*math.Sin(phi), pt*math.Sinh(eta)
		tracks.Q[0], tracks.Pt[0], tracks.Eta[0] = int8(c.q), pt, eta
		tracks.Phi[0], tracks.D0[0], tracks.Z0[0] = float32(c.phi), float32(c.d0), z0

		r := judge(t, ev, tracks, validation.Config{PtMin: 0.1, VertexRadius: 100, Detector: det})
		for parameter, residual := range r.Residuals {
			if !(math.Abs(residual.Mean()) < 1e-6) {
				t.Errorf("%+v: parameter %d is off by %g", c, parameter, residual.Mean())
			}
		}
	}
}

func TestPullsArePooledOverEvents(t *testing.T) {
	var sum validation.TrackReport
	for _, z0 := range [][]float32{{1, 3}, {8, 12}} {
		tracks := tracksOf("111222")
		tracks.Z0 = z0
		tracks.Cov[0][2], tracks.Cov[1][2] = 4, 4
		sum.Add(judge(t, eventOf("aaabbb"), tracks, validation.Config{Detector: &detgeom.Detector{}}))
	}
	residual, pull := sum.Residuals[event.Z0], sum.Pulls[event.Z0]
	width := math.Sqrt((25 + 9 + 4 + 36) / 3.)
	if pull.N != 4 || !(math.Abs(residual.Mean()-6)+math.Abs(pull.Mean()-3) < 1e-12) ||
		!(math.Abs(residual.Width()-width)+math.Abs(pull.Width()-width/2) < 1e-12) {
		t.Errorf("residual %g +- %g, pull %g +- %g of %d", residual.Mean(), residual.Width(), pull.Mean(), pull.Width(), pull.N)
	}
	if residual, pull = sum.CoreResiduals[event.Z0], sum.CorePulls[event.Z0]; pull.N != 3 ||
		!(math.Abs(residual.Mean()-4)+math.Abs(pull.Mean()-2) < 1e-12) {
		t.Errorf("without the pull of 6: residual %g, pull %g of %d", residual.Mean(), pull.Mean(), pull.N)
	}
}

func TestOnlyMeasuredParametersAreCompared(t *testing.T) {
	tracks := tracksOf("111222333")
	tracks.Status = []event.FitStatus{event.FitOK, event.FitStraight, event.FitFailed}
	tracks.Cov[0][0] = 0
	r := judge(t, eventOf("aaabbbccc"), tracks, validation.Config{Detector: &detgeom.Detector{}})
	if r.Residuals[event.D0].N != 2 || r.Pulls[event.D0].N != 1 || r.Residuals[event.QOverPt].N != 1 {
		t.Errorf("got residuals %+v and pulls %+v", r.Residuals, r.Pulls)
	}
	if r := judge(t, eventOf("aaabbbccc"), tracks, validation.Config{}); r.Residuals[event.D0].N != 0 {
		t.Error("there are residuals without a beam line")
	}
}
