package segments

import (
	"math/bits"

	"github.com/sagitta-hep/sagitta/muon"
	"github.com/sagitta-hep/sagitta/validation"
)

// The rules of a [Score].
const (
	Matching  = "a segment is a particle's if that made at least three quarters of its hits"
	Selection = "crossings of a station in which a particle has hits on 3 or more layers"
)

// A Score compares segments with the truth.
type Score struct {
	validation.Rates
	// Matched is the particles whose segments are one muon's, with no other's among them, out of those
	// with segments in several stations.
	Matched validation.Rate
}

func count(r *validation.Rate, yes bool) {
	if r.Total++; yes {
		r.Count++
	}
}

// Judge adds an event to a score. truth has each hit's particle, or 0.
func Judge[ID int32 | uint64](score *Score, hits *muon.Hits, truth []ID, segments []muon.Segment) {
	type crossing struct {
		particle ID
		station  int32
	}
	found, sizes, muonsOf := map[crossing]bool{}, map[int32]int{}, map[ID][]int32{}
	for _, s := range segments {
		particle := owner(truth, s.Hits)
		c := crossing{particle, s.Station}
		count(&score.Fakes, particle == 0)
		count(&score.Clones, particle != 0 && found[c])
		sizes[s.Muon]++
		if particle != 0 && !found[c] {
			found[c], muonsOf[particle] = true, append(muonsOf[particle], s.Muon)
		}
	}
	layers := map[crossing]uint32{}
	for row, particle := range truth {
		if particle != 0 {
			layers[crossing{particle, hits.Station[row]}] |= 1 << hits.Layer[row]
		}
	}
	for c, pattern := range layers {
		if bits.OnesCount32(pattern) >= 3 {
			count(&score.Efficiency, found[c])
		}
	}
	for _, muons := range muonsOf {
		whole := muons[0] != 0 && sizes[muons[0]] == len(muons)
		for _, m := range muons {
			whole = whole && m == muons[0]
		}
		if len(muons) > 1 {
			count(&score.Matched, whole)
		}
	}
}

// owner is the particle that a segment matches, or 0.
func owner[ID int32 | uint64](truth []ID, rows []int32) ID {
	for _, candidate := range rows {
		n := 0
		for _, row := range rows {
			if truth[row] == truth[candidate] {
				n++
			}
		}
		if 4*n >= 3*len(rows) {
			return truth[candidate]
		}
	}
	return 0
}
