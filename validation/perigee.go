package validation

import (
	"math"

	"github.com/sagitta-hep/sagitta/event"
)

// truePerigee moves a particle from its vertex, along a helix in the field there, to where it is
// nearest to the beam line. The result is indexed by [event.Parameter].
func truePerigee(made *event.Particles, row int, config Config) [5]float64 {
	pt := math.Hypot(made.PX[row], made.PY[row])
	dx, dy, cot := made.PX[row]/pt, made.PY[row]/pt, made.PZ[row]/pt
	qOverPt := float64(made.Q[row]) / pt
	k := qOverPt * config.bending(made.VX[row], made.VY[row], made.VZ[row])

	// The vertex as seen from the beam line, along the direction of flight and to the left of it.
	x, y := config.fromBeam(made.VX[row], made.VY[row])
	ahead, left := x*dx+y*dy, y*dx-x*dy
	turn, arc := math.Atan2(-k*ahead, 1+k*left), -ahead
	if k != 0 {
		arc = turn / k
	}
	// (distance to the centre - radius), in a form that holds for a straight line too.
	d0 := (2*left + k*(x*x+y*y)) / (1 + math.Hypot(k*ahead, 1+k*left))
	return [5]float64{
		event.D0:      d0,
		event.Z0:      made.VZ[row] + arc*cot,
		event.Phi:     math.Atan2(dy, dx) + turn,
		event.Eta:     math.Asinh(cot),
		event.QOverPt: qOverPt,
	}
}

// corePull is wide enough to narrow a Gaussian by only one part in 100,000.
const corePull = 5

// compareFit counts the residuals and pulls of track i, and records them in its verdict.
func (r *TrackReport) compareFit(tracks *event.Tracks, i int, want [5]float64, v *Verdict) {
	got := [5]float64{
		event.D0:      float64(tracks.D0[i]),
		event.Z0:      float64(tracks.Z0[i]),
		event.Phi:     float64(tracks.Phi[i]),
		event.Eta:     float64(tracks.Eta[i]),
		event.QOverPt: float64(tracks.Q[i]) / float64(tracks.Pt[i]),
	}
	for p := event.D0; p <= event.QOverPt; p++ {
		if p == event.QOverPt && tracks.Status[i] == event.FitStraight {
			continue
		}
		residual := got[p] - want[p]
		if p == event.Phi {
			residual = math.Remainder(residual, 2*math.Pi)
		}
		r.Residuals[p].fill(residual)
		v.Residuals[p] = residual
		variance := float64(tracks.Cov[i].At(p, p))
		if !(variance > 0) {
			continue
		}
		pull := residual / math.Sqrt(variance)
		r.Pulls[p].fill(pull)
		v.Pulls[p] = pull
		if math.Abs(pull) <= corePull {
			r.CoreResiduals[p].fill(residual)
			r.CorePulls[p].fill(pull)
		}
	}
}
