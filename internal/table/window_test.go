package table

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sagitta-hep/sagitta/internal/columnar"
)

// A countingColumn has an entry's own number in it: once, or as a list of up to 99.
type countingColumn struct {
	list        bool
	bad         int64
	next, jumps int64
}

func (c *countingColumn) Kind() columnar.Kind { return columnar.Uint64 }

func (c *countingColumn) List() bool { return c.list }

func (c *countingColumn) Append(dst []uint64, from, to int64) ([]uint64, error) {
	if from != c.next {
		c.jumps++
	}
	for c.next = from; c.next < to; c.next++ {
		n := 1
		if c.next == c.bad {
			return dst, errors.New("bad")
		} else if c.list {
			n = int(c.next % 100)
		}
		dst = append(dst, slices.Repeat([]uint64{uint64(c.next)}, n)...)
	}
	return dst, nil
}

func TestAWindowStaysSmallOnItsWayToAnEvent(t *testing.T) {
	w := &window{Column: &countingColumn{list: true, bad: -1}, entries: windowValues}
	got, err := w.Append(nil, windowValues-1, windowValues)
	if err != nil || len(got) != (windowValues-1)%100 || cap(w.values) > 8*windowValues {
		t.Errorf("got %d numbers and %v, and room for %d", len(got), err, cap(w.values))
	}
}

func TestAWindowGivesItsColumnAndSeldomJumps(t *testing.T) {
	const events = 4000
	random := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		list      bool
		bad, step int64
	}{{false, -1, 50}, {true, -1, 1}, {false, 777, 50}, {true, 777, 1}} {
		// Events are shuffled among so many of their neighbours.
		for _, disorder := range []int{1, 16, events} {
			var order []int
			for first := 0; first < events; first += disorder {
				for _, i := range random.Perm(disorder) {
					order = append(order, first+i)
				}
			}
			source := &countingColumn{list: c.list, bad: c.bad}
			w := &window{Column: source, entries: events * c.step}
			for _, i := range order {
				from := int64(i) * c.step
				want, wantErr := (&countingColumn{list: c.list, bad: c.bad}).Append(nil, from, from+c.step)
				if got, err := w.Append(nil, from, from+c.step); (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
					t.Fatalf("%+v: event %d is %v, %v", c, i, got, err)
				}
			}
			if w.spool.close(); c.bad < 0 && (source.jumps > 20 || (w.spool != nil) != (disorder == events)) {
				t.Errorf("%+v, disorder %d: %d jumps, and the spool is %v", c, disorder, source.jumps, w.spool)
			}
		}
	}
}
