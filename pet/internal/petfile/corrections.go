package petfile

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// The ranges of corrections. Within them a corrected count fits 16 bits.
const (
	MaxSkew  = 1_000_000
	MaxGain  = 4
	MinCells = 1024
)

// Corrections undo the differences between one stack's dies and channels.
type Corrections struct {
	// Skew is taken off a die's times.
	Skew [Dies]int32
	Gain [Channels]float32
	// Cells is the count at which a channel saturates, or 0 if its counts are linear.
	Cells [Channels]int32
}

// ReadCorrections reads a table that has a row for each die of stacks 0 to some last one.
func ReadCorrections(path string) ([]Corrections, error) {
	var (
		stack, die, skew []int32
		gain             [4][]float32
		cells            [4][]int32
	)
	columns := []table.Column{table.Int32("stack", &stack), table.Int32("die", &die), table.Int32("skew_ps", &skew)}
	for c := range 4 {
		columns = append(columns, table.Float32("gain"+strconv.Itoa(c), &gain[c]), table.Int32("cells"+strconv.Itoa(c), &cells[c]))
	}
	rows, err := readTable(path, columns...)
	if err != nil {
		return nil, err
	}
	for i, d := range die {
		if d < 0 || d >= Dies {
			return nil, rows.Errorf(i, "die %d is not from 0 to %d", d, Dies-1)
		}
	}
	stacks, err := checkComplete(path, rows, stack, die, Dies, func(d int) string { return "die " + strconv.Itoa(d) })
	if err != nil {
		return nil, err
	}
	all := make([]Corrections, stacks)
	for i, s := range stack {
		if skew[i] < -MaxSkew || skew[i] > MaxSkew {
			return nil, rows.Errorf(i, "skew_ps %d is not within %d of 0", skew[i], MaxSkew)
		}
		all[s].Skew[die[i]] = skew[i]
		for c := range 4 {
			g, n := gain[c][i], cells[c][i]
			if !(g >= 0 && g <= MaxGain) {
				return nil, rows.Errorf(i, "gain%d %v is not from 0 to %d", c, g, MaxGain)
			}
			if n != 0 && n < MinCells {
				return nil, rows.Errorf(i, "cells%d %d is neither 0, for no saturation, nor at least %d", c, n, MinCells)
			}
			all[s].Gain[4*int(die[i])+c], all[s].Cells[4*int(die[i])+c] = g, n
		}
	}
	return all, nil
}

// checkComplete returns the number of stacks, each of which must have one row for each of its parts.
func checkComplete(path string, rows *table.Rows, stack, part []int32, parts int, name func(int) string) (int, error) {
	seen := make([]bool, MaxStacks*parts)
	for i, s := range stack {
		if s < 0 || s >= MaxStacks {
			return 0, rows.Errorf(i, "stack %d is not from 0 to %d", s, MaxStacks-1)
		}
		at := int(s)*parts + int(part[i])
		if seen[at] {
			return 0, rows.Errorf(i, "%s of stack %d is repeated", name(int(part[i])), s)
		}
		seen[at] = true
	}
	stacks := int(slices.Max(stack)) + 1
	if at := slices.Index(seen[:stacks*parts], false); at >= 0 {
		return 0, fmt.Errorf("%s: has no row for %s of stack %d", path, name(at%parts), at/parts)
	}
	return stacks, nil
}

// WriteCorrections writes the table that ReadCorrections reads.
func WriteCorrections(w *bufio.Writer, all []Corrections) error {
	columns := []table.Output{
		whole("stack", func(i int) int { return i / Dies }),
		whole("die", func(i int) int { return i % Dies }),
		whole("skew_ps", func(i int) int { return int(all[i/Dies].Skew[i%Dies]) }),
	}
	for c := range 4 {
		columns = append(columns, decimal("gain"+strconv.Itoa(c), func(i int) float32 { return all[i/Dies].Gain[i%Dies*4+c] }))
	}
	for c := range 4 {
		columns = append(columns, whole("cells"+strconv.Itoa(c), func(i int) int { return int(all[i/Dies].Cells[i%Dies*4+c]) }))
	}
	return writeTable(w, len(all)*Dies, columns...)
}
