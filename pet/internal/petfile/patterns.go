package petfile

import (
	"bufio"
	"fmt"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// MaxLight is the most photons in one crystal's pattern, so that any sum of its dies fits 16 bits.
const MaxLight = 65000

// Patterns has, for each crystal of a stack, the mean corrected count of each channel when the crystal
// absorbs 511 keV and the channel's die is read out.
type Patterns [Crystals][Channels]float32

// ReadPatterns reads a table that has a row for each crystal of stacks 0 to some last one.
func ReadPatterns(path string) ([]Patterns, error) {
	var (
		stack, x, y []int32
		light       [Channels][]float32
	)
	columns := []table.Column{table.Int32("stack", &stack), table.Int32("x", &x), table.Int32("y", &y)}
	for c := range light {
		columns = append(columns, table.Float32("c"+strconv.Itoa(c), &light[c]))
	}
	rows, err := readTable(path, columns...)
	if err != nil {
		return nil, err
	}
	crystal := make([]int32, len(x))
	for i := range crystal {
		if min(x[i], y[i]) < 0 || max(x[i], y[i]) >= Lines {
			return nil, rows.Errorf(i, "crystal (%d, %d) is not on lines 0 to %d", x[i], y[i], Lines-1)
		}
		crystal[i] = y[i]*Lines + x[i]
	}
	stacks, err := checkComplete(path, rows, stack, crystal, Crystals, func(k int) string { return fmt.Sprintf("crystal (%d, %d)", k%Lines, k/Lines) })
	if err != nil {
		return nil, err
	}
	all := make([]Patterns, stacks)
	for i, s := range stack {
		var sum float64
		for c := range light {
			v := light[c][i]
			if v < 0 {
				return nil, rows.Errorf(i, "c%d %v is below 0", c, v)
			}
			all[s][crystal[i]][c] = v
			sum += float64(v)
		}
		if !(sum >= 1 && sum <= MaxLight) {
			return nil, rows.Errorf(i, "the channels add up to %.6g photons, which is not from 1 to %d", sum, MaxLight)
		}
	}
	return all, nil
}

// WritePatterns writes the table that ReadPatterns reads.
func WritePatterns(w *bufio.Writer, all []Patterns) error {
	columns := []table.Output{
		whole("stack", func(i int) int { return i / Crystals }),
		whole("x", func(i int) int { return i % Lines }),
		whole("y", func(i int) int { return i % Crystals / Lines }),
	}
	for c := range Channels {
		columns = append(columns, decimal("c"+strconv.Itoa(c), func(i int) float32 { return all[i/Crystals][i%Crystals][c] }))
	}
	return writeTable(w, len(all)*Crystals, columns...)
}
