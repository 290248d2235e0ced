package eventio

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/sagitta-hep/sagitta/event"
	"github.com/sagitta-hep/sagitta/internal/hitindex"
	"github.com/sagitta-hep/sagitta/internal/table"
)

var seedHitColumns = [3]string{"hit_id_1", "hit_id_2", "hit_id_3"}

// WriteSeeds writes an event's seeds to dir/eventN-seeds.csv. It makes the folder if need be.
func WriteSeeds(dir string, eventID uint64, hits *event.Hits, seeds *event.Seeds) error {
	err := hits.Validate()
	if err == nil {
		err = seeds.Validate(hits.Len())
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return prefixed(err)
	}
	columns := []table.Output{table.Constant("event_id", eventID)}
	for k, name := range seedHitColumns {
		columns = append(columns, table.IDs(name, func(i int) uint64 {
			if len(hits.ID) == 0 {
				return uint64(seeds.Hits[i][k])
			}
			return hits.ID[seeds.Hits[i][k]]
		}))
	}
	return prefixed(table.Write(eventPath(dir, eventID, "seeds"), seeds.Len(), append(columns,
		table.Whole("q", seeds.Q), table.Floats("pt", seeds.Pt), table.Floats("eta", seeds.Eta), table.Floats("phi", seeds.Phi),
		table.Floats("d0", seeds.D0), table.Floats("z0", seeds.Z0), table.Floats("quality", seeds.Quality))...))
}

// ReadSeeds reads what [WriteSeeds] wrote for an event with these hits. Only the three columns of
// hit ids are required; parameters that the file lacks are 0.
func ReadSeeds(dir string, eventID uint64, hits *event.Hits) (*event.Seeds, error) {
	seeds, err := readSeeds(dir, eventID, hits)
	return seeds, prefixed(err)
}

func readSeeds(dir string, eventID uint64, hits *event.Hits) (*event.Seeds, error) {
	if err := hits.Validate(); err != nil {
		return nil, err
	}
	want := eventPath(dir, eventID, "seeds")
	path := existing(want)
	if path == "" {
		return nil, fmt.Errorf("event %d has no seeds: %s: %w", eventID, want, fs.ErrNotExist)
	}
	var (
		s        event.Seeds
		eventIDs []uint64
		hitIDs   [3][]uint64
		q        []int32
	)
	columns := []table.Column{table.Uint64("event_id", &eventIDs).Optional(), table.Int32("q", &q).Optional()}
	for k, name := range seedHitColumns {
		columns = append(columns, table.Uint64(name, &hitIDs[k]))
	}
	parameters := [...]*[]float32{&s.Pt, &s.Eta, &s.Phi, &s.D0, &s.Z0, &s.Quality}
	for k, name := range [...]string{"pt", "eta", "phi", "d0", "z0", "quality"} {
		columns = append(columns, table.Float32(name, parameters[k]).Optional())
	}
	rows, err := table.Read(path, columns...)
	if err != nil {
		return nil, err
	}

	n, index := len(hitIDs[0]), hitindex.New(hits)
	s.Hits = make([][3]int32, n)
	for i := range n {
		if eventIDs != nil && eventIDs[i] != eventID {
			return nil, rows.Errorf(i, "column event_id: %d is not the file's event, %d", eventIDs[i], eventID)
		}
		for k, name := range seedHitColumns {
			var ok bool
			if s.Hits[i][k], ok = index.Row(hitIDs[k][i]); !ok {
				return nil, rows.Errorf(i, "column %s: event %d has no hit %d", name, eventID, hitIDs[k][i])
			}
		}
	}
	for _, column := range parameters {
		if *column == nil {
			*column = make([]float32, n)
		}
	}
	if q == nil {
		q = make([]int32, n)
	}
	if s.Q, err = charges(rows, q); err != nil {
		return nil, err
	}
	return &s, nil
}
