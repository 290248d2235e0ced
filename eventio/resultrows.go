package eventio

import (
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// resultRows shows one event after another through the same columns, as making those would take
// longer than writing a small event.
type resultRows struct {
	eventID uint64
	tracks  event.Tracks
	index   hitindex.Index
	// trackOf has each hit's track id.
	trackOf []uint32
}

func (r *resultRows) show(eventID uint64, hits *event.Hits, tracks *event.Tracks) error {
	err := hits.Validate()
	if err == nil {
		err = tracks.Validate(hits.Len())
	}
	if err != nil {
		return prefixed(err)
	}
	r.eventID, r.tracks, r.index = eventID, *tracks, hitindex.New(hits)
	r.trackOf = append(r.trackOf[:0], make([]uint32, hits.Len())...)
	for i := range tracks.Len() {
		for _, row := range tracks.HitsOf(i) {
			r.trackOf[row] = uint32(i + 1)
		}
	}
	return nil
}

func (r *resultRows) tables(scored bool) []table.Part {
	return []table.Part{
		{Table: "tracks", Rows: r.tracks.Len, Columns: append(r.trackColumns(), table.FloatsIn("score", &r.tracks.Score).If(scored))},
		{Table: "assignments", Rows: func() int { return len(r.trackOf) }, Columns: []table.Output{
			table.ConstantIn("event_id", &r.eventID),
			table.IDs("hit_id", func(i int) uint64 {
				id, _ := r.index.At(i)
				return id
			}),
			table.IDs("track_id", func(i int) uint64 {
				_, row := r.index.At(i)
				return uint64(r.trackOf[row])
			}),
		}},
	}
}

func (r *resultRows) trackColumns() []table.Output {
	t := &r.tracks
	var sigmas, covariances []table.Output
	for _, c := range covarianceColumns {
		if c.diagonal {
			sigmas = append(sigmas, table.FloatsAt(c.name, func(i int) float32 { return float32(math.Sqrt(float64(t.Cov[i][c.element]))) }))
		} else {
			covariances = append(covariances, table.FloatsAt(c.name, func(i int) float32 { return t.Cov[i][c.element] }))
		}
	}
	return slices.Concat([]table.Output{
		table.ConstantIn("event_id", &r.eventID),
		table.IDs("track_id", func(i int) uint64 { return uint64(i + 1) }),
		table.WholeIn("q", &t.Q), table.FloatsIn("pt", &t.Pt), table.FloatsIn("eta", &t.Eta), table.FloatsIn("phi", &t.Phi),
		table.FloatsIn("d0", &t.D0), table.FloatsIn("z0", &t.Z0),
	}, sigmas, []table.Output{
		table.FloatsIn("chi2", &t.Chi2), table.WholeIn("ndf", &t.NDF),
		table.IDs("nhits", func(i int) uint64 { return uint64(len(t.HitsOf(i))) }),
		table.NamedIn("status", &t.Status),
	}, covariances)
}

// A covarianceColumn holds one element of [event.Covariance]: on the diagonal, its square root.
type covarianceColumn struct {
	name     string
	element  int
	diagonal bool
}

// covarianceColumns are the five errors, then the ten covariances.
var covarianceColumns = func() []covarianceColumn {
	names := [...]string{event.D0: "d0", event.Z0: "z0", event.Phi: "phi", event.Eta: "eta", event.QOverPt: "q_over_pt"}
	var sigmas, others []covarianceColumn
	for i, name := range names {
		row := i * (i + 1) / 2
		for j, other := range names[:i] {
			others = append(others, covarianceColumn{"cov_" + other + "_" + name, row + j, false})
		}
		sigmas = append(sigmas, covarianceColumn{"sigma_" + name, row + i, true})
	}
	return append(sigmas, others...)
}()
