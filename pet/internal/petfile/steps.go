package petfile

import (
	"bufio"
	"sort"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// An Axis is the coordinate that a fan beam fixes.
type Axis uint8

// The axes. Off is for a beam that is shut or moving.
const (
	X Axis = iota
	Y
	Off
)

func (a Axis) String() string { return [...]string{"x", "y", "off"}[a] }

// A Step says which line of crystals the beam lights, from Start until the next step.
type Step struct {
	Start int64
	Axis  Axis
	Line  int
}

// Steps come by rising start.
type Steps []Step

// At returns the step in force at a time. Before the first, the beam is off.
func (s Steps) At(time int64) Step {
	i := sort.Search(len(s), func(i int) bool { return s[i].Start > time })
	if i == 0 {
		return Step{Axis: Off}
	}
	return s[i-1]
}

// ReadSteps reads a fan beam's log.
func ReadSteps(path string) (Steps, error) {
	var (
		start      []uint64
		axis, line []int32
	)
	rows, err := readTable(path, table.Uint64("start_ps", &start), table.Choice("axis", &axis, X.String(), Y.String(), Off.String()), table.Int32("line", &line))
	if err != nil {
		return nil, err
	}
	steps := make(Steps, len(start))
	for i := range steps {
		switch {
		case start[i] > MaxTime:
			return nil, rows.Errorf(i, "start_ps %d is above 2^61", start[i])
		case i > 0 && start[i] <= start[i-1]:
			return nil, rows.Errorf(i, "start_ps %d is not after the row before, at %d", start[i], start[i-1])
		case Axis(axis[i]) != Off && (line[i] < 0 || line[i] >= Lines):
			return nil, rows.Errorf(i, "line %d is not from 0 to %d", line[i], Lines-1)
		}
		steps[i] = Step{int64(start[i]), Axis(axis[i]), int(line[i])}
	}
	return steps, nil
}

// Write writes the table that ReadSteps reads.
func (s Steps) Write(w *bufio.Writer) error {
	return writeTable(w, len(s),
		table.IDs("start_ps", func(i int) uint64 { return uint64(s[i].Start) }),
		table.Computed("axis", func(dst []byte, i int) []byte { return append(dst, s[i].Axis.String()...) }),
		whole("line", func(i int) int { return s[i].Line }))
}
