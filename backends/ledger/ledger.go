// Package ledger keeps account of one event's lists and work, which the host learns of only when
// the event is done. If a list was too short, the event is run again with more room.
package ledger

import (
	"errors"
	"fmt"

	"github.com/sagitta-hep/sagitta/backends/device"
)

// A List is a [device.List] that remembers how long it has needed to be.
type List[T any] struct {
	device.List[T]
	wanted int
}

// A Ledger belongs to one queue.
type Ledger struct {
	// Limit is the most candidates that one launch may test.
	Limit int
	// Crowded[0] is set by a kernel that gave up a search.
	Crowded []int32

	entries []entry
}

type entry struct {
	tally    []int32
	capacity int
	wanted   *int
}

// Begin starts an event.
func (l *Ledger) Begin(q device.Queue) {
	l.entries = l.entries[:0]
	device.Resize(q, &l.Crowded, 1)
	device.Fill(q, l.Crowded, 0)
}

// Open empties a list and enters it in the ledger, with room for the rows expected.
func (list *List[T]) Open(q device.Queue, l *Ledger, expected int) {
	list.Reset(q, max(expected, list.wanted))
	l.entries = append(l.entries, entry{tally: list.Tally, capacity: len(list.Rows), wanted: &list.wanted})
}

// Download fetches what [Ledger.Settle] needs after the queue's next Wait.
func (l *Ledger) Download(q device.Queue) {
	device.Download(q, l.Crowded)
	for _, e := range l.entries {
		device.Download(q, e.tally)
	}
}

// RowCost is how many tested candidates a stored row counts as, so that the limit bounds memory too.
const RowCost = 16

// ErrWorkBudget is the error of an event that is too dense.
var ErrWorkBudget = errors.New("the event is over the work budget")

// Settle reads the ledger. It reports whether the event must be run again, for which the lists that
// lost rows will be longer, or why it is refused.
func (l *Ledger) Settle() (again bool, err error) {
	for _, e := range l.entries {
		if e.tally[device.TallyRefused] != 0 || int(e.tally[device.TallyWanted]) > l.Limit/RowCost {
			return false, fmt.Errorf("%w: a stage would test over %d combinations of hits, or keep over %d", ErrWorkBudget, l.Limit, l.Limit/RowCost)
		}
	}
	for _, e := range l.entries {
		if wanted := int(e.tally[device.TallyWanted]); wanted > e.capacity {
			*e.wanted, again = wanted+wanted/4, true
		}
	}
	// After an overflow, later passes saw hits that they should not have.
	if !again && l.Crowded[0] != 0 {
		return false, fmt.Errorf("%w: too many hits lie in one search window", ErrWorkBudget)
	}
	return again, nil
}
