package eventio

import (
	"fmt"
	"os"
	"slices"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
	"github.com/sagitta-hep/sagitta/internal/table"
)

// ReadHits reads the hits alone. Only their positions are required.
func (s Source) ReadHits() (*event.Hits, error) {
	h, _, err := readHits(s.Hits, false)
	return h, prefixed(err)
}

// Read reads the hits, and the truth and particles where the event has them.
func (s Source) Read() (*event.Event, error) {
	ev := &event.Event{ID: s.ID}
	var err error
	ev.Hits, ev.Truth, err = readHits(s.Hits, s.Truth == s.Hits)
	if err == nil && s.Truth != "" && s.Truth != s.Hits {
		ev.Truth, err = readTruth(s.Truth, ev.Hits)
	}
	if err == nil && s.Particles != "" {
		ev.Particles, err = readParticles(s.Particles)
	}
	if err != nil {
		return nil, prefixed(err)
	}
	return ev, nil
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("eventio: %w", err)
}

var positions = [][]string{{"x", "y", "z"}, {"tx", "ty", "tz"}}

func holdsTruth(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := table.Open(path, positions...)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Has("particle_id") || file.Has(barcodes[0][0])
}

func readHits(path string, withTruth bool) (*event.Hits, *event.Truth, error) {
	file, err := table.Open(path, positions...)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	at := positions[0]
	if !file.Has("x") {
		at = positions[1]
	}
	h := new(event.Hits)
	var eventID, geometry []uint64
	columns := []table.Column{
		table.Uint64("event_id", &eventID).Optional(),
		table.Uint64("hit_id", &h.ID).Optional(),
		table.Float32(at[0], &h.X), table.Float32(at[1], &h.Y), table.Float32(at[2], &h.Z),
		table.Int32("volume_id", &h.Volume).Optional(),
		table.Int32("layer_id", &h.Layer).Optional(),
		table.Uint64("geometry_id", &geometry).Optional(),
	}
	var t *event.Truth
	var particle particleIDs
	if withTruth {
		t = new(event.Truth)
		columns = append(columns, particle.columns(file.Has)...)
		columns = append(columns, table.Float32("tpx", &t.PX).Optional(), table.Float32("tpy", &t.PY).Optional(), table.Float32("tpz", &t.PZ).Optional())
	}
	rows, err := file.Read(columns...)
	if err != nil {
		return nil, nil, err
	}
	if err := checkOneEvent(rows, eventID); err != nil {
		return nil, nil, err
	}
	if err := checkUnique(rows, "hit_id", h.ID); err != nil {
		return nil, nil, err
	}
	if h.Layer == nil && geometry != nil {
		h.Volume, h.Layer = unpackGeometry(geometry)
	}
	if withTruth {
		t.ParticleID, t.HitID = particle.ids(), slices.Clone(h.ID)
		for i := len(t.HitID); i < h.Len(); i++ {
			t.HitID = append(t.HitID, uint64(i))
		}
		if at[0] == "tx" {
			t.X, t.Y, t.Z = slices.Clone(h.X), slices.Clone(h.Y), slices.Clone(h.Z)
		}
	}
	return h, t, nil
}

func readTruth(path string, hits *event.Hits) (*event.Truth, error) {
	t := new(event.Truth)
	rows, err := table.Read(path,
		table.Uint64("hit_id", &t.HitID),
		table.Uint64("particle_id", &t.ParticleID),
		table.Float64("weight", &t.Weight).Optional(),
		table.Float32("tx", &t.X).Optional(),
		table.Float32("ty", &t.Y).Optional(),
		table.Float32("tz", &t.Z).Optional(),
		table.Float32("tpx", &t.PX).Optional(),
		table.Float32("tpy", &t.PY).Optional(),
		table.Float32("tpz", &t.PZ).Optional(),
	)
	if err != nil {
		return nil, err
	}
	if err := checkUnique(rows, "hit_id", t.HitID); err != nil {
		return nil, err
	}
	index := hitindex.New(hits)
	for i, id := range t.HitID {
		if _, ok := index.Row(id); !ok {
			return nil, rows.Errorf(i, "column hit_id: the event's hits file has no hit %d", id)
		}
	}
	if i := slices.IndexFunc(t.Weight, func(w float64) bool { return w < 0 }); i >= 0 {
		return nil, rows.Errorf(i, "column weight: %g is negative", t.Weight[i])
	}
	return t, nil
}

func readParticles(path string) (*event.Particles, error) {
	p := new(event.Particles)
	var q []int32
	rows, err := table.Read(path,
		table.Uint64("particle_id", &p.ID),
		table.Int32("particle_type", &p.Type).Optional(),
		table.Float64("vx", &p.VX), table.Float64("vy", &p.VY), table.Float64("vz", &p.VZ),
		table.Float64("px", &p.PX), table.Float64("py", &p.PY), table.Float64("pz", &p.PZ),
		table.Int32("q", &q),
		table.Int32("nhits", &p.NHits).Optional(),
	)
	if err != nil {
		return nil, err
	}
	if err := checkUnique(rows, "particle_id", p.ID); err != nil {
		return nil, err
	}
	if p.Q, err = charges(rows, q); err != nil {
		return nil, err
	}
	return p, nil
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

func checkOneEvent(rows *table.Rows, eventID []uint64) error {
	for i, id := range eventID {
		if id != eventID[0] {
			return rows.Errorf(i, "column event_id: event %d follows event %d; a file holds one event", id, eventID[0])
		}
	}
	return nil
}

func checkUnique(rows *table.Rows, column string, ids []uint64) error {
	if rising(ids) {
		return nil
	}
	seen := map[uint64]int{}
	for i, id := range ids {
		if first, repeated := seen[id]; repeated {
			return rows.Errorf(i, "column %s: %d is already on line %d", column, id, rows.Line(first))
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
