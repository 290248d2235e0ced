// Package muonio reads and writes the files of a muon spectrometer.
package muonio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/muon"
)

// FormatVersion is that of the hits, the results and their summary. It rises when a column or key
// changes its meaning or goes away.
const FormatVersion = 1

// An Event is hits in the order of their ids.
type Event struct {
	ID     uint64
	Hits   *muon.Hits
	HitIDs []uint64
	// Truth has each hit's particle, or 0. It is nil if that is not known.
	Truth []uint64
}

// columns are the hits of many events.
type columns struct {
	muon.Hits
	event, id, particle []uint64
}

// ReadHits returns a file's events, by rising id. Their rows may come in any order.
func ReadHits(path string) ([]Event, error) {
	var c columns
	var version []int32
	rows, err := table.Read(path,
		table.Int32("station", &c.Station), table.Int32("layer", &c.Layer), table.Float32("x", &c.X), table.Float32("z", &c.Z),
		table.Float32("sigma", &c.Sigma), table.Float32("radius", &c.Radius).Optional(), table.Int32("sector", &c.Sector).Optional(),
		table.Uint64("event_id", &c.event).Optional(), table.Uint64("hit_id", &c.id).Optional(),
		table.Uint64("particle_id", &c.particle).Optional(), table.Int32("format_version", &version).Optional())
	if err != nil {
		return nil, err
	}
	if row := slices.IndexFunc(version, func(v int32) bool { return v != FormatVersion }); row >= 0 {
		return nil, rows.Errorf(row, "the format version is %d, and this Sagitta reads %d", version[row], FormatVersion)
	}
	order := c.order()
	var events []Event
	for len(order) > 0 {
		n := 1
		for ; n < len(order) && c.event[order[n]] == c.event[order[0]]; n++ {
			if row, other := order[n], order[n-1]; c.id[row] == c.id[other] {
				return nil, rows.Errorf(row, "hit_id %d of event %d is also on %s", c.id[row], c.event[row], rows.Place(other))
			}
		}
		e := c.pick(order[:n])
		err := e.Hits.Validate()
		if bad, ok := errors.AsType[*muon.HitError](err); ok {
			return nil, rows.Errorf(order[bad.Row], "%s", bad.Cause)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: event %d: %w", path, e.ID, err)
		}
		events, order = append(events, e), order[n:]
	}
	return events, nil
}

// order returns the rows by event and id. A hit with no id gets its place in its event, from 0.
func (c *columns) order() []int {
	if c.event == nil {
		c.event = make([]uint64, c.Len())
	}
	if c.id == nil {
		seen := map[uint64]uint64{}
		for _, event := range c.event {
			c.id = append(c.id, seen[event])
			seen[event]++
		}
	}
	order := make([]int, c.Len())
	for row := range order {
		order[row] = row
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(c.event[a], c.event[b]), cmp.Compare(c.id[a], c.id[b]), a-b)
	})
	return order
}

func (c *columns) pick(rows []int) Event {
	return Event{ID: c.event[rows[0]], HitIDs: pick(c.id, rows), Truth: pick(c.particle, rows), Hits: &muon.Hits{
		Station: pick(c.Station, rows), Sector: pick(c.Sector, rows), Layer: pick(c.Layer, rows),
		X: pick(c.X, rows), Z: pick(c.Z, rows), Radius: pick(c.Radius, rows), Sigma: pick(c.Sigma, rows),
	}}
}

func pick[T any](column []T, rows []int) []T {
	if column == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = column[row]
	}
	return picked
}

// maxSimulatedHits is the most rows that a table may have.
const maxSimulatedHits = 20_000_000

// Simulate writes events of the simulated spectrometer, with their truth, and returns their hits' number.
func Simulate(path string, conditions muon.Conditions, events int) (int, error) {
	var c columns
	for event := range uint64(events) {
		h, truth, err := muon.Simulate(conditions, event)
		if err != nil {
			return 0, err
		}
		if c.Len()+h.Len() > maxSimulatedHits {
			return 0, fmt.Errorf("%s: %d events have over %d hits, which is the limit of a file", path, event+1, maxSimulatedHits)
		}
		c.Station, c.Layer, c.X, c.Z = append(c.Station, h.Station...), append(c.Layer, h.Layer...), append(c.X, h.X...), append(c.Z, h.Z...)
		c.Radius, c.Sigma = append(c.Radius, h.Radius...), append(c.Sigma, h.Sigma...)
		for row, particle := range truth {
			c.event, c.id, c.particle = append(c.event, event), append(c.id, uint64(row+1)), append(c.particle, uint64(particle))
		}
	}
	return c.Len(), table.Write(path, c.Len(), ids("event_id", c.event), ids("hit_id", c.id),
		table.Whole("station", c.Station), table.Whole("layer", c.Layer), table.Floats("x", c.X), table.Floats("z", c.Z),
		table.Floats("radius", c.Radius), table.Floats("sigma", c.Sigma), ids("particle_id", c.particle),
		table.Constant("format_version", FormatVersion))
}

func ids(name string, values []uint64) table.Output {
	return table.IDs(name, func(row int) uint64 { return values[row] })
}
