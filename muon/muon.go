// Package muon holds the hits and segments of a muon spectrometer, and simulates one.
// The finder is sagitta.MuonFinder.
//
// Muons are seen in the plane in which they bend. Z is the depth along their way, and X runs along a
// station's layers, both in mm. Tubes and strips stand at right angles to that plane.
package muon

import (
	"errors"
	"fmt"
)

// Hits are one event's hits, as columns of equal length.
type Hits struct {
	// Station numbers rise along a muon's way.
	Station []int32
	// Sector divides the spectrometer into parts that no segment or muon joins. It may be nil.
	Sector []int32
	// Layer is from 0 to 31, within its station.
	Layer []int32
	// X and Z are the place of a tube's wire, or of a plain point.
	X, Z []float32
	// Radius is the drift radius: the muon passed that far to one side of the wire. It is 0 for a plain
	// point, and may be nil if all are.
	Radius []float32
	// Sigma is the resolution: of the radius for a tube, and of X for a point.
	Sigma []float32
}

// Len is the number of hits.
func (h *Hits) Len() int { return len(h.X) }

// A HitError is the fault of one hit.
type HitError struct {
	Row   int
	Cause string
}

func (e *HitError) Error() string { return fmt.Sprintf("muon: hit %d: %s", e.Row, e.Cause) }

// The limits keep float32's rounding well below any resolution, and a search finite.
const (
	maxHits              = 1 << 20
	maxLayer             = 31
	maxPlace             = 100_000
	maxRadius            = 100
	leastSigma, maxSigma = 0.001, 100
)

// Validate checks that there are at most 1,048,576 hits, that they lie within 100 m of the origin,
// that radii are at most 100 mm, and that resolutions are from 0.001 to 100 mm. A hit that fails gives a
// [HitError].
func (h *Hits) Validate() error {
	if h == nil {
		return errors.New("muon: the hits are nil")
	}
	n := h.Len()
	if len(h.Station) != n || len(h.Layer) != n || len(h.Z) != n || len(h.Sigma) != n ||
		h.Sector != nil && len(h.Sector) != n || h.Radius != nil && len(h.Radius) != n {
		return errors.New("muon: the hits' columns differ in length")
	}
	if n > maxHits {
		return fmt.Errorf("muon: the event has %d hits, and the limit is %d", n, maxHits)
	}
	for row := range n {
		var cause string
		check := func(name string, value, low, high float32) {
			if cause == "" && !(value >= low && value <= high) {
				cause = fmt.Sprintf("%s is %v, and must be from %v to %v", name, value, low, high)
			}
		}
		check("layer", float32(h.Layer[row]), 0, maxLayer)
		check("x", h.X[row], -maxPlace, maxPlace)
		check("z", h.Z[row], -maxPlace, maxPlace)
		check("sigma", h.Sigma[row], leastSigma, maxSigma)
		if h.Radius != nil {
			check("radius", h.Radius[row], 0, maxRadius)
		}
		if cause != "" {
			return &HitError{Row: row, Cause: cause}
		}
	}
	return nil
}

// A Segment is a straight piece of a muon's way through one station.
type Segment struct {
	Station, Sector int32
	// Muon is shared by the segments that were matched across stations, from 1. It is 0 for the others.
	Muon int32
	// The segment passes through (X, Z), where its place and its slope, dX/dZ, are uncorrelated.
	X, Z, Slope        float32
	SigmaX, SigmaSlope float32
	// Chi2 has two degrees of freedom fewer than there are hits.
	Chi2 float32
	// Height is the number of layers that voted for its maximum in the accumulator.
	Height int32
	// Layers has a bit for each layer with a hit. Right has those where the segment passes the
	// wire on the side of greater X.
	Layers, Right uint32
	// Hits are rows of the event's [Hits], one for each of Layers, lowest first.
	Hits []int32
}
