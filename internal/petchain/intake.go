package petchain

import (
	"errors"
	"io"
	"math"

	"github.com/sagitta-hep/sagitta/internal/petfile"
)

// A batch is the hits of some whole frames, by stack and with corrected times.
type batch struct {
	hits [][]petfile.Hit
	// Every single that starts before the horizon is complete.
	horizon int64
	last    bool
}

type dieClock struct{ latest, skew int64 }

// An intake checks hits, and deals them out to their stacks.
type intake struct {
	in      *petfile.Reader
	dies    []dieClock // by the top 16 bits of a hit's word
	latest  []int64    // raw time of each stack
	settled int64      // the latest raw time in the frames so far
	maxSkew int64
	hits    int64
}

func newIntake(in *petfile.Reader, corrections []petfile.Corrections) *intake {
	t := &intake{in: in, latest: make([]int64, len(corrections)), maxSkew: -petfile.MaxSkew}
	for i := range corrections {
		for _, skew := range corrections[i].Skew {
			t.dies = append(t.dies, dieClock{-petfile.MaxTime, int64(skew)})
			t.maxSkew = max(t.maxSkew, int64(skew))
		}
	}
	return t
}

// fill reads frames until the batch has at least size hits, or the file ends.
func (t *intake) fill(b *batch, size int) error {
	for s, hits := range b.hits {
		b.hits[s] = reuse(hits)
	}
	for n := 0; n < size && !b.last; {
		frame, err := t.in.Next()
		if b.last = errors.Is(err, io.EOF); b.last {
			b.horizon = math.MaxInt64
			return nil
		}
		if err != nil {
			return err
		}
		if at := t.deal(frame, b.hits); at < len(frame) {
			return t.refuse(frame, at)
		}
		n += len(frame) / petfile.RecordSize
		t.hits += int64(len(frame) / petfile.RecordSize)
	}
	b.horizon = t.settled - t.maxSkew - petfile.ClusterWindow
	return nil
}

// reuse empties a slice. It lets go of one that was mostly unused, or else a burst that moved from
// stack to stack would leave each with room for a whole batch.
func reuse[T any](s []T) []T {
	if cap(s) > 4*len(s)+1024 {
		return nil
	}
	return s[:0]
}

// deal returns the offset of the first hit at fault, or else the frame's length.
func (t *intake) deal(frame []byte, stacks [][]petfile.Hit) int {
	dies, settled, newest := t.dies, t.settled, t.settled
	for rest := frame; len(rest) >= petfile.RecordSize; {
		// A readout sends runs of one stack's hits, over which its state stays in registers.
		stack := petfile.GetHit(rest).Stack()
		if stack >= len(stacks) {
			return len(frame) - len(rest)
		}
		clocks := (*[petfile.Dies]dieClock)(dies[stack*petfile.Dies:])
		hits, latest := stacks[stack], max(t.latest[stack], settled)
		for ; len(rest) >= petfile.RecordSize; rest = rest[petfile.RecordSize:] {
			h := petfile.GetHit(rest)
			if h.Stack() != stack {
				break
			}
			die := &clocks[h.Die()]
			if h.Time < latest || h.Time > petfile.MaxTime || h.Time-die.latest <= petfile.ClusterWindow {
				t.latest[stack] = latest
				return len(frame) - len(rest)
			}
			latest, die.latest = h.Time, h.Time
			h.Time -= die.skew
			hits = append(hits, h)
		}
		stacks[stack], t.latest[stack], newest = hits, latest, max(newest, latest)
	}
	t.settled = newest
	return len(frame)
}

func (t *intake) refuse(frame []byte, at int) error {
	h := petfile.GetHit(frame[at:])
	switch {
	case h.Stack() >= len(t.latest):
		return t.in.Errorf(at, "stack %d is unknown: the corrections end at stack %d", h.Stack(), len(t.latest)-1)
	case h.Time < 0 || h.Time > petfile.MaxTime:
		return t.in.Errorf(at, "time %d ps is not from 0 to 2^61", h.Time)
	case h.Time < t.settled:
		return t.in.Errorf(at, "hits are out of order: %d ps is before %d ps, which an earlier frame reached", h.Time, t.settled)
	case h.Time < t.latest[h.Stack()]:
		return t.in.Errorf(at, "hits are out of order: %d ps is before stack %d's last hit, at %d ps", h.Time, h.Stack(), t.latest[h.Stack()])
	}
	return t.in.Errorf(at, "die %d of stack %d fires at %d ps and again at %d ps, but must rest for over 40 ns",
		h.Die(), h.Stack(), t.dies[h.Word>>48].latest, h.Time)
}
