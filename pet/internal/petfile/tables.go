package petfile

import (
	"bufio"
	"fmt"
	"strconv"

	"github.com/sagitta-hep/sagitta/internal/table"
)

const (
	tableVersion  = 1
	versionColumn = "format_version"
)

// readTable refuses a table that is empty or of another version. One that names none is of the first.
func readTable(path string, columns ...table.Column) (*table.Rows, error) {
	var versions []int32
	rows, err := table.Read(path, append(columns, table.Int32(versionColumn, &versions).Optional())...)
	if err != nil {
		return nil, err
	}
	if rows.Len() == 0 {
		return nil, fmt.Errorf("%s: has no rows", path)
	}
	for row, v := range versions {
		if v != tableVersion {
			return nil, rows.Errorf(row, "has format version %d, and this Sagitta reads version %d", v, tableVersion)
		}
	}
	return rows, nil
}

func writeTable(w *bufio.Writer, rows int, columns ...table.Output) error {
	return table.WriteTo(w, rows, append(columns, table.Constant(versionColumn, tableVersion))...)
}

// whole is a column of whole numbers.
func whole(name string, at func(row int) int) table.Output {
	return table.Computed(name, func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(at(row)), 10) })
}

// decimal is a column of numbers, each in the fewest digits that give it back.
func decimal(name string, at func(row int) float32) table.Output {
	return table.Computed(name, func(dst []byte, row int) []byte { return strconv.AppendFloat(dst, float64(at(row)), 'f', -1, 32) })
}
