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
	return Output{name, func(dst []byte, row int) ([]byte, bool) { return appendUint(dst, at(row)), true }}
}

// Constant is a column with the same id in every row.
func Constant(name string, id uint64) Output {
	text := strconv.FormatUint(id, 10)
	return Output{name, func(dst []byte, _ int) ([]byte, bool) { return append(dst, text...), true }}
}

// Whole is a column of whole numbers.
func Whole[T int8 | int32](name string, values []T) Output {
	return Computed(name, func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) })
}

// Floats is a column of numbers, each in the fewest digits that read back as the same value.
func Floats[T float32 | float64](name string, values []T) Output {
	if single, ok := any(values).([]float32); ok {
		return Output{name, func(dst []byte, row int) ([]byte, bool) {
			v := single[row]
			return appendFloat32(dst, v), math.Abs(float64(v)) <= math.MaxFloat32
		}}
	}
	return Output{name, func(dst []byte, row int) ([]byte, bool) {
		v := float64(values[row])
		return strconv.AppendFloat(dst, v, 'g', -1, 64), math.Abs(v) <= math.MaxFloat64
	}}
}

// If leaves the column out unless present is true.
func (o Output) If(present bool) Output {
	if !present {
		o.appendCell = nil
	}
	return o
}

// blockBytes is enough for a write to bypass the file's own buffer.
const blockBytes = 64<<10 + 1

// Write writes a table with commas and line feeds, whole or not at all. A number that [Read] would
// refuse is an error.
func Write(path string, rows int, columns ...Output) error {
	return atomicfile.WriteAll(File(path, rows, columns...))
}

// File is what [Write] writes, for a caller that has several.
func File(path string, rows int, columns ...Output) atomicfile.File {
	var present []Output
	for _, c := range columns {
		if c.appendCell != nil {
			present = append(present, c)
		}
	}
	return atomicfile.File{Path: path, Fill: func(w *bufio.Writer) error {
		text := make([]byte, 0, 2*blockBytes)
		for _, c := range present {
			text = append(append(text, c.name...), ',')
		}
		for row := 0; ; row++ {
			text[len(text)-1] = '\n'
			if len(text) >= blockBytes || row == rows {
				if _, err := w.Write(text); err != nil || row == rows {
					return err
				}
				text = text[:0]
			}
			for _, c := range present {
				var finite bool
				if text, finite = c.appendCell(text, row); !finite {
					return fmt.Errorf("column %s is not finite in row %d", c.name, row)
				}
				text = append(text, ',')
			}
		}
	}}
}
