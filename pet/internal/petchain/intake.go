package petchain

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/sagitta-hep/sagitta/pet/internal/petfile"
)

// A batch is the hits of some whole frames, by stack and with corrected times.
type batch struct {
	hits [][]petfile.Hit
	// Every single that starts before the horizon is complete.
	horizon int64
	last    bool
}

// A clock follows one stack's raw times.
type clock struct {
	firstDie uint64 // as the top 16 bits of a hit's word have it
	latest   int64
	// rested is the earliest time at which each die may fire again.
	rested, skew [petfile.Dies]int64
}

// An intake checks hits, and deals them out to their stacks.
type intake struct {
	in      *petfile.Reader
	clocks  []clock
	settled int64 // the latest raw time in the frames so far
	maxSkew int64
	hits    int64
}

func newIntake(in *petfile.Reader, corrections []petfile.Corrections) *intake {
	t := &intake{in: in, clocks: make([]clock, len(corrections)), maxSkew: -petfile.MaxSkew}
	for i := range corrections {
		t.clocks[i].firstDie = uint64(i * petfile.Dies)
		for die, skew := range corrections[i].Skew {
			t.clocks[i].skew[die] = int64(skew)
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
	const leastRoom = 256
	newest, at := t.settled, 0
	for at < len(frame) {
		stack := petfile.GetHit(frame[at:]).Stack()
		if stack >= len(stacks) {
			return at
		}
		hits, clock := slices.Grow(stacks[stack], leastRoom), &t.clocks[stack]
		clock.latest = max(clock.latest, t.settled)
		n := clock.take(hits[len(hits):cap(hits)], frame[at:])
		if n == 0 {
			return at
		}
		stacks[stack], newest, at = hits[:len(hits)+n], max(newest, clock.latest), at+n*petfile.RecordSize
	}
	t.settled = newest
	return at
}

// take copies the first hits, for as long as they are of the clock's stack and in order. A readout sends
// such runs.
func (c *clock) take(room []petfile.Hit, records []byte) int {
	room = room[:min(len(room), len(records)/petfile.RecordSize)]
	n, latest, firstDie := 0, c.latest, c.firstDie
	for ; n < len(room); n++ {
		h := petfile.GetHit((*[petfile.RecordSize]byte)(records[n*petfile.RecordSize : (n+1)*petfile.RecordSize : len(records)])[:])
		die := h.Word>>48 - firstDie
		if die >= petfile.Dies || h.Time < latest || h.Time < c.rested[die] || h.Time > petfile.MaxTime {
			break
		}
		latest, c.rested[die] = h.Time, h.Time+petfile.ClusterWindow+1
		room[n] = petfile.Hit{Time: h.Time - c.skew[die], Word: h.Word}
	}
	c.latest = latest
	return n
}

func (t *intake) refuse(frame []byte, at int) error {
	h := petfile.GetHit(frame[at:])
	switch {
	case h.Stack() >= len(t.clocks):
		return t.in.Errorf(at, "stack %d is unknown: the corrections end at stack %d", h.Stack(), len(t.clocks)-1)
	case h.Time < 0 || h.Time > petfile.MaxTime:
		return t.in.Errorf(at, "time %d ps is not from 0 to 2^61", h.Time)
	case h.Time < t.settled:
		return t.in.Errorf(at, "hits are out of order: %d ps is before %d ps, which an earlier frame reached", h.Time, t.settled)
	case h.Time < t.clocks[h.Stack()].latest:
		return t.in.Errorf(at, "hits are out of order: %d ps is before stack %d's last hit, at %d ps", h.Time, h.Stack(), t.clocks[h.Stack()].latest)
	}
	return t.in.Errorf(at, "die %d of stack %d fires at %d ps and again at %d ps, but must rest for over 40 ns",
		h.Die(), h.Stack(), t.clocks[h.Stack()].rested[h.Die()]-petfile.ClusterWindow-1, h.Time)
}
