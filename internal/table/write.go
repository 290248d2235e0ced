package table

import (
	"bufio"
	"fmt"
	"math"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
)

// An Output is a column to be written.
type Output struct {
	name string
	// appendCell is nil for a column that is left out. It returns false for a number that is not finite.
	appendCell func(dst []byte, row int) ([]byte, bool)
}

// Computed is a column whose cells a function spells. They are not quoted, so it must append a
// number or a plain word, never a user's text.
func Computed(name string, appendCell func(dst []byte, row int) []byte) Output {
	return Output{name, func(dst []byte, row int) ([]byte, bool) { return appendCell(dst, row), true }}
}

// IDs is a column of ids.
func IDs(name string, at func(row int) uint64) Output {
	return Computed(name, func(dst []byte, row int) []byte { return strconv.AppendUint(dst, at(row), 10) })
}

// Whole is a column of whole numbers.
func Whole[T int8 | int32](name string, values []T) Output {
	return Computed(name, func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) })
}

// Floats is a column of numbers, each in the fewest digits that read back as the same value.
func Floats[T float32 | float64](name string, values []T) Output {
	bits := 64
	if _, single := any(values).([]float32); single {
		bits = 32
	}
	return Output{name, func(dst []byte, row int) ([]byte, bool) {
		v := float64(values[row])
		return strconv.AppendFloat(dst, v, 'g', -1, bits), math.Abs(v) <= math.MaxFloat64
	}}
}

// If leaves the column out unless present is true.
func (o Output) If(present bool) Output {
	if !present {
		o.appendCell = nil
	}
	return o
}

// Write writes a table with commas and line feeds, whole or not at all. A number that [Read] would
// refuse is an error.
func Write(path string, rows int, columns ...Output) error {
	var present []Output
	for _, c := range columns {
		if c.appendCell != nil {
			present = append(present, c)
		}
	}
	return atomicfile.Write(path, func(w *bufio.Writer) error {
		var line []byte
		for _, c := range present {
			line = append(append(line, c.name...), ',')
		}
		for row := 0; ; row++ {
			line[len(line)-1] = '\n'
			if _, err := w.Write(line); err != nil || row == rows {
				return err
			}
			line = line[:0]
			for _, c := range present {
				var finite bool
				if line, finite = c.appendCell(line, row); !finite {
					return fmt.Errorf("column %s is not finite in row %d", c.name, row)
				}
				line = append(line, ',')
			}
		}
	})
}
