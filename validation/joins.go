package validation

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/event"
)

const joinMatching = "a pair is true if one particle made both triplets, and the outer starts with the last two " +
	"hits of the inner; efficiency is over the true pairs among the triplets given"

// A JoinReport says how well triplets were joined in pairs.
type JoinReport struct {
	// Matching and Selection are the rules behind the counts, in words.
	Matching  string `json:"matching"`
	Selection string `json:"selection"`
	// Efficiency is the true pairs that were joined, out of those of selected particles.
	Efficiency Rate `json:"efficiency"`
	// Fakes are the joined pairs that are not true, out of all joined.
	Fakes Rate `json:"fakes"`
}

// Add counts in another report that was made with the same Config.
func (r *JoinReport) Add(other *JoinReport) {
	if r.Matching == "" {
		r.Matching, r.Selection = other.Matching, other.Selection
	}
	r.Efficiency.add(other.Efficiency)
	r.Fakes.add(other.Fakes)
}

// String gives the rates and their rules, a line each.
func (r JoinReport) String() string {
	return fmt.Sprintf("efficiency  %v\nfake rate   %v\nselection   %s\nmatching    %s",
		r.Efficiency, r.Fakes, r.Selection, r.Matching)
}

// Joins judges the pairs that were made of triplets, which are as for [Triplets]. A pair holds the
// indices of its inner and its outer triplet.
func Joins(ev *event.Event, triplets [][3]int32, pairs [][2]int32, config Config) (*JoinReport, error) {
	t, owners, err := tripletOwners(ev, triplets, config)
	if err != nil {
		return nil, err
	}
	r := &JoinReport{Matching: joinMatching, Selection: t.config.selection()}
	kept := map[[2]int32]bool{}
	for i, pair := range pairs {
		inner, outer := pair[0], pair[1]
		if min(inner, outer) < 0 || int(max(inner, outer)) >= len(triplets) {
			return nil, fmt.Errorf("validation: pair %d joins triplets %v, but there are %d", i, pair, len(triplets))
		}
		isTrue := owners[inner] >= 0 && owners[inner] == owners[outer] && tail(triplets[inner]) == head(triplets[outer])
		r.Fakes.count(!isTrue)
		if isTrue && t.selected(owners[inner]) {
			kept[pair] = true
		}
	}
	r.Efficiency.Count = len(kept)

	starting := map[[2]int32]int{}
	for i, owner := range owners {
		if owner >= 0 && t.selected(owner) {
			starting[head(triplets[i])]++
		}
	}
	for i, owner := range owners {
		if owner >= 0 {
			r.Efficiency.Total += starting[tail(triplets[i])]
		}
	}
	return r, nil
}

func head(triplet [3]int32) [2]int32 { return [2]int32(triplet[:2]) }

func tail(triplet [3]int32) [2]int32 { return [2]int32(triplet[1:]) }
