// Package muonio reads and writes the files of a muon spectrometer.
package muonio

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/internal/table"
	"github.com/sagitta-hep/sagitta/muon"
)

// formatVersion is that of the hits, the results and their summary. It rises when a column or key
// changes its meaning or goes away.
const formatVersion = 1

// An event is hits in the order of their ids.
type event struct {
	ID     uint64
	Hits   *muon.Hits
	HitIDs []uint64
	// Truth has each hit's particle, or 0. It is nil if that is not known.
	Truth []uint64
}

// RequiredColumns and OptionalColumns are those of a file of hits, beside its event's number.
var (
	RequiredColumns = []string{"station", "layer", "x", "z", "sigma"}
	OptionalColumns = []string{"radius", "sector", "hit_id", "particle_id"}
)

// columns are the hits of one event as its file has them, or of many.
type columns struct {
	muon.Hits
	event, id, particle []uint64
}

// readHits returns a file's events, by rising id. Their rows may come in any order.
func readHits(path string, options table.Options) ([]event, error) {
	sheet, err := options.Open(path, RequiredColumns...)
	if err != nil {
		return nil, err
	}
	defer sheet.Close()
	var c columns
	var version []int32
	wanted := sheet.Mapped(
		table.Float32("x", &c.X), table.Float32("z", &c.Z), table.Int32("station", &c.Station), table.Int32("layer", &c.Layer),
		table.Float32("sigma", &c.Sigma), table.Float32("radius", &c.Radius).Optional(), table.Int32("sector", &c.Sector).Optional(),
		table.Uint64("hit_id", &c.id).Optional(), table.Uint64("particle_id", &c.particle).Optional(),
		table.Int32("format_version", &version).Optional())
	if err := checkUnused(path, sheet, sheet.Unused(wanted...)); err != nil {
		return nil, err
	}
	var events []event
	err = sheet.EachEvent(maxHits, wanted, func(id uint64, rows *table.Rows) error {
		if row := slices.IndexFunc(version, func(v int32) bool { return v != formatVersion }); row >= 0 {
			return rows.Errorf(row, "the format version is %d, and this Sagitta reads %d", version[row], formatVersion)
		}
		order := c.order()
		for i := 1; i < len(order); i++ {
			if row, other := order[i], order[i-1]; c.id[row] == c.id[other] {
				return rows.Errorf(row, "hit_id %d of event %d is also on %s", c.id[row], id, rows.Place(other))
			}
		}
		e := c.pick(id, order)
		err := e.Hits.Validate()
		if bad, ok := errors.AsType[*muon.HitError](err); ok {
			return rows.Errorf(order[bad.Row], "%s", bad.Cause)
		}
		if err != nil {
			return fmt.Errorf("%s: event %d: %w", path, id, err)
		}
		events, c.id = append(events, e), nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.ID, b.ID) })
	return events, nil
}

// meanings are the optional columns without which the hits mean something else.
var meanings = []struct {
	field, without string
	like           *regexp.Regexp
}{
	{"radius", "every hit is a point, and none a drift tube", regexp.MustCompile(`(?i)radi(us|i)|drift`)},
	{"sector", "all hits are in one sector", regexp.MustCompile(`(?i)sector`)},
}

// checkUnused refuses a column that is named like one of the meanings which the table lacks, and
// names any others, unless the user has said that there is none.
func checkUnused(path string, sheet *table.Sheet, unused []string) error {
	for _, m := range meanings {
		_, mapped := sheet.Columns[m.field]
		if _, present := sheet.Name(m.field); mapped || present || len(unused) == 0 {
			continue
		}
		if i := slices.IndexFunc(unused, m.like.MatchString); i >= 0 {
			return fmt.Errorf("%s has %s but no column %s, without which %s; give --columns %[3]s=%[2]s, or --columns %[3]s= if there is none",
				path, unused[i], m.field, m.without)
		}
		sheet.Warn.Printf("%s has no column %s, so %s; if it is one of the unused %s, give --columns %[2]s=NAME",
			path, m.field, m.without, strings.Join(unused, ", "))
	}
	return nil
}

// order returns an event's rows by id. A hit with no id gets its place, from 0.
func (c *columns) order() []int {
	order := make([]int, c.Len())
	for row := range order {
		if order[row] = row; row == len(c.id) {
			c.id = append(c.id, uint64(row))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.id[a], c.id[b]) })
	return order
}

func (c *columns) pick(id uint64, rows []int) event {
	return event{ID: id, HitIDs: pick(c.id, rows), Truth: pick(c.particle, rows), Hits: &muon.Hits{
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

// A table has at most maxHits rows, and a simulated one at most maxEvents.
const maxHits, maxEvents = 20_000_000, 1_000_000

// Simulate writes events of the simulated spectrometer, with their truth, and returns their hits' number.
func Simulate(path string, conditions muon.Conditions, events int) (int, error) {
	if events < 0 || events > maxEvents {
		return 0, fmt.Errorf("%w: %d events were asked for, and the limit is %d", backends.ErrConfig, events, maxEvents)
	}
	var c columns
	for id := range uint64(events) {
		h, truth, err := muon.Simulate(conditions, id)
		if err != nil {
			return 0, err
		}
		if c.Len()+h.Len() > maxHits {
			return 0, fmt.Errorf("%s: %d events have over %d hits, which is the limit of a file", path, id+1, maxHits)
		}
		c.Station, c.Layer, c.X, c.Z = append(c.Station, h.Station...), append(c.Layer, h.Layer...), append(c.X, h.X...), append(c.Z, h.Z...)
		c.Radius, c.Sigma = append(c.Radius, h.Radius...), append(c.Sigma, h.Sigma...)
		for row, particle := range truth {
			c.event, c.id, c.particle = append(c.event, id), append(c.id, uint64(row+1)), append(c.particle, uint64(particle))
		}
	}
	return c.Len(), table.Write(path, c.Len(), table.IDList("event_id", c.event), table.IDList("hit_id", c.id),
		table.Whole("station", c.Station), table.Whole("layer", c.Layer), table.Floats("x", c.X), table.Floats("z", c.Z),
		table.Floats("radius", c.Radius), table.Floats("sigma", c.Sigma), table.IDList("particle_id", c.particle),
		table.Constant("format_version", formatVersion))
}
