package event

import (
	"errors"
	"fmt"
)

// Seeds are one event's triplets of hits from which a track could be followed, with the parameters
// that three hits and the beam line give. A hit may be on several seeds, and a track may have several.
//
// Parameters are those at the perigee, as in [Tracks]. Without a field, Q is 0 and Pt the nominal one.
type Seeds struct {
	// Hits are the rows of each seed's hits in the event's [Hits], innermost first.
	Hits                 [][3]int32
	Q                    []int8
	Pt, Eta, Phi, D0, Z0 []float32
	// Quality ranks the seeds. It estimates the logarithm of the odds that the hits are one track's.
	Quality []float32

	// Skipped counts the event's hits that took no part in the search.
	Skipped int
}

// Len is the number of seeds.
func (s *Seeds) Len() int { return len(s.Hits) }

// Validate reports the first reason why the seeds cannot be those of an event with so many hits:
// columns of unequal length, or a row that is no hit's.
func (s *Seeds) Validate(hits int) error {
	if s == nil {
		return errors.New("event: seeds are nil")
	}
	for i, rows := range s.Hits {
		if min(rows[0], rows[1], rows[2]) < 0 || int(max(rows[0], rows[1], rows[2])) >= hits {
			return fmt.Errorf("event: seed %d has the hits in rows %v, but the event has %d hits", i, rows, hits)
		}
	}
	return checkColumns("seed", "Hits", s.Len(), required("Q", s.Q), required("Pt", s.Pt), required("Eta", s.Eta),
		required("Phi", s.Phi), required("D0", s.D0), required("Z0", s.Z0), required("Quality", s.Quality))
}
