package tracker

import (
	"cmp"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/kalman"
	"github.com/sagitta-hep/sagitta/internal/kernel"
)

// hitOrder puts hits in the order of their ids, which then breaks every tie.
type hitOrder struct {
	rows []int32 // the caller's row of each hit; empty if they were in order
}

func (o *hitOrder) arrange(hits *event.Hits, x, y, z []float32) {
	o.rows = o.rows[:0]
	if slices.IsSorted(hits.ID) {
		copy(x, hits.X)
		copy(y, hits.Y)
		copy(z, hits.Z)
		return
	}
	for i := range hits.ID {
		o.rows = append(o.rows, int32(i))
	}
	slices.SortFunc(o.rows, func(a, b int32) int { return cmp.Compare(hits.ID[a], hits.ID[b]) })
	for i, row := range o.rows {
		x[i], y[i], z[i] = hits.X[row], hits.Y[row], hits.Z[row]
	}
}

// restore turns places in that order back into the caller's rows.
func (o *hitOrder) restore(places []int32) {
	if len(o.rows) == 0 {
		return
	}
	for i, place := range places {
		places[i] = o.rows[place]
	}
}

// tracksOf copies fits out of the queue's buffers.
func (t *Tracker) tracksOf(fits []kalman.Fit, rows []int32, unplaced int) *event.Tracks {
	n := len(fits)
	out := &event.Tracks{
		Q: make([]int8, n), Pt: make([]float32, n), Eta: make([]float32, n), Phi: make([]float32, n),
		D0: make([]float32, n), Z0: make([]float32, n), Cov: make([]event.Covariance, n),
		Chi2: make([]float32, n), NDF: make([]int32, n), Status: make([]event.FitStatus, n),
		HitStart: make([]int32, n+1), Unplaced: unplaced,
	}
	if n == 0 {
		return out
	}
	out.Hits = slices.Clone(rows[fits[0].First:])
	t.order.restore(out.Hits)
	for i := range fits {
		out.HitStart[i] = fits[i].First - fits[0].First
	}
	out.HitStart[n] = int32(len(out.Hits))
	for i := range fits {
		setFit(out, i, &fits[i], t.detector.Field.NominalInvPt)
	}
	return out
}

func setFit(out *event.Tracks, i int, fit *kalman.Fit, nominalInvPt float32) {
	out.NDF[i] = 2*(out.HitStart[i+1]-out.HitStart[i]) - 5
	if fit.Failed != 0 {
		out.Status[i] = event.FitFailed
		return
	}
	out.D0[i], out.Z0[i], out.Phi[i], out.Eta[i] = fit.D0, fit.Z0, fit.Phi, fit.Eta
	out.Chi2[i], out.Cov[i] = fit.Chi2, fit.Cov
	if nominalInvPt != 0 {
		out.Status[i], out.Pt[i] = event.FitStraight, 1/nominalInvPt
		out.NDF[i]++
		clear(out.Cov[i][len(fit.Cov)-5:])
		return
	}
	out.Q[i], out.Pt[i] = 1, 1/kernel.Abs(fit.InvPt)
	if fit.InvPt < 0 {
		out.Q[i] = -1
	}
}
