package eventio

import (
	"fmt"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// ReadHits reads the hits alone. Only their positions are required.
func (s Source) ReadHits() (*event.Hits, error) {
	s.Truth, s.Particles = "", ""
	ev, err := s.Read()
	if err != nil {
		return nil, err
	}
	return ev.Hits, nil
}

// Read reads the hits, and the truth and particles where the event has them. Sources may be read
// from several goroutines. Those of one file are read fastest in their order.
func (s Source) Read() (*event.Event, error) {
	ev, err := s.read()
	if err != nil {
		return nil, prefixed(err)
	}
	return ev, nil
}

func (s Source) read() (*event.Event, error) {
	c, at := s.collection, s.span
	if c == nil {
		c, at = &collection{shelf: new(shelf)}, whole
	}
	if c.err != nil {
		return nil, c.err
	}
	ev := &event.Event{ID: s.ID}
	inHits, linked := s.Truth == s.Hits, simHitsOf(s.Truth) != ""
	var measurements [2][]uint64
	err := c.read(s.Hits, hitsRole, at, func(r *request) error {
		if linked {
			requestMeasurements(r, &measurements)
		}
		return readHits(r, at, ev, inHits)
	})
	switch {
	case err != nil, inHits, s.Truth == "":
	case linked:
		ev.Truth, err = readLinkedTruth(s.Truth, ev.Hits, measurements)
	default:
		err = c.readBeside(s.Truth, truthRole, at, func(r *request, at span) error { return readTruth(r, at, ev) })
	}
	if err == nil && s.Particles != "" {
		err = c.readBeside(s.Particles, particlesRole, at, func(r *request, at span) error { return readParticles(r, at, ev) })
	}
	if err != nil {
		return nil, err
	}
	toMM(c.Unit, ev.Hits.X, ev.Hits.Y, ev.Hits.Z)
	if t := ev.Truth; t != nil {
		toMM(c.Unit, t.X, t.Y, t.Z)
	}
	if p := ev.Particles; p != nil {
		toMM(c.Unit, p.VX, p.VY, p.VZ)
		if inHits {
			renameParticleZero(p.ID, ev.Truth.ParticleID)
		}
	}
	return ev, nil
}

// renameParticleZero is for formats that count their particles from 0, which is noise to us.
func renameParticleZero(particles, ofHits []uint64) {
	i := slices.Index(particles, 0)
	if i < 0 {
		return
	}
	// The highest id is ACTS's for no particle.
	const renamed = math.MaxUint64 - 1
	particles[i] = renamed
	for row, id := range ofHits {
		if id == 0 {
			ofHits[row] = renamed
		}
	}
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("eventio: %w", err)
}

// readHits also takes the truth from the hits' own table, if asked.
func readHits(r *request, at span, ev *event.Event, withTruth bool) error {
	h, t := new(event.Hits), new(event.Truth)
	position := r.position()
	r.wanted = append(r.wanted, table.Float32(position[0], &h.X), table.Float32(position[1], &h.Y), table.Float32(position[2], &h.Z))
	idField := "hit_id"
	if !r.has(idField) && position[0] == "global_x" {
		idField = "measurement_id"
	}
	accept(r, table.Uint64, idField, &h.ID)
	accept(r, table.Int32, "volume_id", &h.Volume)
	accept(r, table.Int32, "layer_id", &h.Layer)
	var geometry []uint64
	if !r.has("layer_id") {
		accept(r, table.Uint64, "geometry_id", &geometry)
	}
	var particle particleIDs
	unsmeared := position[0] == "tx"
	if withTruth {
		particle.request(r)
		acceptTruth(r, t, !unsmeared)
	}
	rows, err := r.read(at)
	if err == nil {
		err = checkUnique(rows, idField, h.ID)
	}
	if err != nil {
		return err
	}
	if geometry != nil {
		h.Volume, h.Layer = unpackGeometry(geometry)
	}
	if ev.Hits = h; !withTruth {
		return nil
	}
	t.HitID, t.ParticleID = idsOf(h), particle.ids()
	if unsmeared {
		t.X, t.Y, t.Z = slices.Clone(h.X), slices.Clone(h.Y), slices.Clone(h.Z)
	}
	ev.Truth = t
	return checkWeights(rows, t)
}

func idsOf(h *event.Hits) []uint64 {
	ids := slices.Clone(h.ID)
	for row := len(ids); row < h.Len(); row++ {
		ids = append(ids, uint64(row))
	}
	return ids
}

// acceptTruth asks for the optional columns of the truth.
func acceptTruth(r *request, t *event.Truth, withPosition bool) {
	accept(r, table.Float64, "weight", &t.Weight)
	if withPosition {
		accept(r, table.Float32, "tx", &t.X)
		accept(r, table.Float32, "ty", &t.Y)
		accept(r, table.Float32, "tz", &t.Z)
	}
	accept(r, table.Float32, "tpx", &t.PX)
	accept(r, table.Float32, "tpy", &t.PY)
	accept(r, table.Float32, "tpz", &t.PZ)
}

func checkWeights(rows *table.Rows, t *event.Truth) error {
	if i := slices.IndexFunc(t.Weight, func(w float64) bool { return w < 0 }); i >= 0 {
		return rows.Errorf(i, "column weight: %g is negative", t.Weight[i])
	}
	return nil
}

func readTruth(r *request, at span, ev *event.Event) error {
	t := new(event.Truth)
	require(r, table.Uint64, "hit_id", &t.HitID)
	require(r, table.Uint64, "particle_id", &t.ParticleID)
	acceptTruth(r, t, true)
	rows, err := r.read(at)
	if err == nil {
		err = checkUnique(rows, "hit_id", t.HitID)
	}
	if err != nil {
		return err
	}
	index := hitindex.New(ev.Hits)
	for i, id := range t.HitID {
		if _, ok := index.Row(id); !ok {
			return rows.Errorf(i, "column hit_id: the event's hits file has no hit %d", id)
		}
	}
	ev.Truth = t
	return checkWeights(rows, t)
}

func readParticles(r *request, at span, ev *event.Event) error {
	p := new(event.Particles)
	var id particleIDs
	var q []int32
	id.request(r)
	for i, dst := range []*[]float64{&p.VX, &p.VY, &p.VZ, &p.PX, &p.PY, &p.PZ} {
		require(r, table.Float64, particleMotion[i], dst)
	}
	require(r, table.Int32, "q", &q)
	accept(r, table.Int32, "particle_type", &p.Type)
	accept(r, table.Int32, "nhits", &p.NHits)
	rows, err := r.read(at)
	if err != nil {
		return err
	}
	p.ID, ev.Particles = id.ids(), p
	if err := checkUnique(rows, "particle_id", p.ID); err != nil {
		return err
	}
	p.Q, err = charges(rows, q)
	return err
}

func charges(rows *table.Rows, wide []int32) ([]int8, error) {
	q := make([]int8, len(wide))
	for i, v := range wide {
		if q[i] = int8(v); int32(q[i]) != v {
			return nil, rows.Errorf(i, "column q: %d is out of range", v)
		}
	}
	return q, nil
}

func checkUnique(rows *table.Rows, column string, ids []uint64) error {
	if rising(ids) {
		return nil
	}
	seen := map[uint64]int{}
	for i, id := range ids {
		if first, repeated := seen[id]; repeated {
			return rows.Errorf(i, "column %s: %d is already on %s", column, id, rows.Place(first))
		}
		seen[id] = i
	}
	return nil
}

func rising(ids []uint64) bool {
	for i := 1; i < len(ids); i++ {
		if ids[i-1] >= ids[i] {
			return false
		}
	}
	return true
}
