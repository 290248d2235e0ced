package tracker

import (
	"cmp"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/kalman"
	"github.com/sagitta-hep/sagitta/kernel"
)

// hitOrder lays events end to end, each with its hits in the order of their ids, which then breaks
// every tie.
type hitOrder struct {
	firsts []int32 // each event's first place
	rows   []int32 // of each place: the row in the caller's event
}

// measure returns the number of hits.
func (o *hitOrder) measure(events []*event.Hits) int {
	o.firsts = o.firsts[:0]
	n := 0
	for _, hits := range events {
		o.firsts = append(o.firsts, int32(n))
		n += hits.Len()
	}
	return n
}

func (o *hitOrder) arrange(events []*event.Hits, x, y, z []float32) {
	o.rows = slices.Grow(o.rows[:0], len(x))[:len(x)]
	for e, hits := range events {
		first := int(o.firsts[e])
		rows := o.rows[first : first+hits.Len()]
		for i := range rows {
			rows[i] = int32(i)
		}
		if !slices.IsSorted(hits.ID) {
			slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(hits.ID[a], hits.ID[b]) })
		}
		for i, row := range rows {
			x[first+i], y[first+i], z[first+i] = hits.X[row], hits.Y[row], hits.Z[row]
		}
	}
}

// eventOf returns the event that has a place.
func (o *hitOrder) eventOf(place int32) int {
	next, _ := slices.BinarySearch(o.firsts, place+1)
	return next - 1
}

// tracksOf copies fits out of the queue's buffers. With regions, it keeps those that lie in one.
func (t *Tracker) tracksOf(fits []kalman.Fit, places []int32, regions []event.Region) []*event.Tracks {
	each := func(visit func(e int, fit *kalman.Fit, places []int32)) {
		for i := range fits {
			fit, end := &fits[i], int32(len(places))
			if i+1 < len(fits) {
				end = fits[i+1].First
			}
			contains := func(r event.Region) bool { return r.Contains(fit.Eta, fit.Phi, fit.Z0) }
			if len(regions) == 0 || fit.Failed == 0 && slices.ContainsFunc(regions, contains) {
				visit(t.order.eventOf(places[fit.First]), fit, places[fit.First:end])
			}
		}
	}
	sizes := make([]struct{ tracks, hits int }, len(t.order.firsts))
	each(func(e int, _ *kalman.Fit, places []int32) {
		sizes[e].tracks++
		sizes[e].hits += len(places)
	})
	results := make([]*event.Tracks, len(sizes))
	for e, size := range sizes {
		results[e] = newTracks(size.tracks, size.hits)
	}
	each(func(e int, fit *kalman.Fit, places []int32) {
		out := results[e]
		for _, place := range places {
			out.Hits = append(out.Hits, t.order.rows[place])
		}
		out.HitStart = append(out.HitStart, int32(len(out.Hits)))
		setFit(out, len(out.HitStart)-2, fit, t.detector.Field.NominalInvPt)
	})
	return results
}

// newTracks returns n tracks, whose hits are still to be appended.
func newTracks(n, hits int) *event.Tracks {
	return &event.Tracks{
		Q: make([]int8, n), Pt: make([]float32, n), Eta: make([]float32, n), Phi: make([]float32, n),
		D0: make([]float32, n), Z0: make([]float32, n), Cov: make([]event.Covariance, n),
		Chi2: make([]float32, n), NDF: make([]int32, n), Status: make([]event.FitStatus, n),
		Hits: make([]int32, 0, hits), HitStart: make([]int32, 1, n+1),
	}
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
