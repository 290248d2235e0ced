package validation

import (
	"fmt"
	"math"

	"github.com/sagitta-hep/sagitta/event"
)

const tripletMatching = "a triplet belongs to, and finds, the particle that made all three of its hits; " +
	"any other is a fake, also one with a hit that has no truth"

// Triplets judges triplets, each the rows of three hits from the innermost outward. Their pT and
// eta, by which fakes and clones are binned, are those of the helix through the three, and their phi
// is that of the first hit.
func Triplets(ev *event.Event, triplets [][3]int32, config Config) (*Report, error) {
	t, owners, err := tripletOwners(ev, triplets, config)
	if err != nil {
		return nil, err
	}
	r := newReport(tripletMatching, t.config)
	found := make([]bool, len(t.particles))
	for i, owner := range owners {
		r.countCandidate(t, helixThrough(ev.Hits, triplets[i], config), owner < 0, owner >= 0 && found[owner])
		if owner >= 0 {
			found[owner] = true
		}
	}
	r.countParticles(t, found)
	return &r, nil
}

// tripletOwners returns the event's truth, and the particle of each triplet, and a negative number for a fake.
func tripletOwners(ev *event.Event, triplets [][3]int32, config Config) (*truth, []int32, error) {
	t, err := newTruth(ev, config)
	if err != nil {
		return nil, nil, err
	}
	owners := make([]int32, len(triplets))
	for i, rows := range triplets {
		a, b, c := rows[0], rows[1], rows[2]
		if min(a, b, c) < 0 || int(max(a, b, c)) >= len(t.owner) {
			return nil, nil, fmt.Errorf("validation: triplet %d has rows %v, but the event has %d hits", i, rows, len(t.owner))
		}
		owners[i] = noise
		if a != b && b != c && a != c && t.owner[a] == t.owner[b] && t.owner[b] == t.owner[c] {
			owners[i] = t.owner[a]
		}
	}
	return t, owners, nil
}

// helixThrough gives NaN for what three hits cannot tell, such as pT without a field.
func helixThrough(hits *event.Hits, rows [3]int32, config Config) direction {
	var x, y, z [3]float64
	for i, row := range rows {
		x[i], y[i], z[i] = float64(hits.X[row]), float64(hits.Y[row]), float64(hits.Z[row])
	}
	ux, uy, vx, vy := x[1]-x[0], y[1]-y[0], x[2]-x[1], y[2]-y[1]
	// From the first chord to the second, the direction turns by half the angle of the whole arc.
	half := math.Abs(math.Atan2(ux*vy-uy*vx, ux*vx+uy*vy))
	chord := math.Hypot(ux+vx, uy+vy)
	arc := chord
	if half > 0 {
		arc *= half / math.Sin(half)
	}
	pt := math.NaN()
	if bending := math.Abs(config.bending(x[1], y[1], z[1])); bending > 0 {
		pt = bending * arc / (2 * half)
	}
	return direction{pt, math.Asinh((z[2] - z[0]) / arc), math.Atan2(y[0], x[0])}
}
