package cdf

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// MaxFaults is the most faults that are listed. All are counted.
const MaxFaults = 100

// A Result is a stream's tracks, and what was wrong with it.
type Result struct {
	// Events are those that ended. Combinations are those that were fitted.
	Events, Roads, Combinations int
	Tracks                      []track
	Faults                      []string
	// Losses counts the faults that cost a road or an event its tracks.
	Losses int

	constants *Constants
	endings   []uint32 // each event's last word
}

type track struct {
	fitted
	event int32
	road  uint32
}

type pendingRoad struct {
	road
	fits int32 // for each combination
}

// note records a fault at a place in the stream. Events and words are counted from 1.
func (r *Result) note(place int32, format string, args ...any) {
	if len(r.Faults) < MaxFaults {
		r.Faults = append(r.Faults, fmt.Sprintf("event %d, word %d: ", r.Events+1, place+1)+fmt.Sprintf(format, args...))
	}
}

func (r *Result) lose(place int32, format string, args ...any) {
	r.Losses++
	r.note(place, format, args...)
}

// survey groups packets into events, and returns the roads that can be fitted.
func (r *Result) survey(words []uint32, ends []int32, packets []packet) (roads []pendingRoad) {
	var (
		begin  int32
		parity uint32
		sound  int // roads of earlier events
	)
	for i, p := range packets {
		end := ends[i]
		parity ^= p.Parity
		if last := words[end]; last&endEvent == 0 {
			r.Roads++
			if r.accepts(words, begin, end, p) {
				all := device.Range{End: int32(p.Combinations)}
				roads = append(roads, pendingRoad{road{Range: all, First: begin, Last: end, Event: int32(r.Events)}, p.Fits})
			}
		} else {
			if begin < end {
				r.lose(end, "the event ends inside a road, which is left out")
			}
			if parity != last>>parityShift&1 {
				r.lose(end, "bad parity, so the event (tag %d) is left out", last&tagMask)
				roads = roads[:sound]
			}
			r.endings = append(r.endings, last)
			r.Events, parity, sound = r.Events+1, 0, len(roads)
		}
		begin = end + 1
	}
	if last := int32(len(words)) - 1; begin <= last {
		r.lose(last, "the stream is cut off inside a road, which is left out")
	} else if last < 0 {
		r.note(0, "the stream is empty")
	} else if words[last]&endEvent == 0 {
		r.note(last, "the stream is cut off before the event's end; its roads are fitted, with their parity unchecked")
	}
	for _, road := range roads {
		r.Combinations += int(road.End)
	}
	return roads
}

func (r *Result) accepts(words []uint32, begin, end int32, p packet) bool {
	id := words[end] & dataMask
	switch {
	case p.Stray >= 0:
		r.lose(p.Stray, "%06x %s, so road %d is left out", words[p.Stray], strayReason(words[p.Stray]), id)
	case p.Combinations > MaxRoadCombinations:
		r.lose(end, "road %d has %.7g combinations, over the limit of %d, and is left out", id, p.Combinations, MaxRoadCombinations)
	case end-begin > MaxRoadWords:
		r.lose(end, "road %d has %d words, over the limit of %d, and is left out", id, end-begin, MaxRoadWords)
	default:
		return p.Combinations > 0
	}
	return false
}

func strayReason(word uint32) string {
	switch layer := layerOf(word); {
	case word&endEvent != 0:
		return "has bit 22 without bit 21"
	case layer < driftLayer:
		return fmt.Sprintf("is a hit in half-barrel %d, which has no constants", barrelOf(word))
	case layer == 6:
		return "is marked layer 6, which does not exist"
	}
	return "starts a drift-chamber track that has no second word"
}
