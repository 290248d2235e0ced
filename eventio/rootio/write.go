package rootio

import (
	"cmp"
	"math"

	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"

	"github.com/sagitta-hep/sagitta/internal/atomicfile"
	"github.com/sagitta-hep/sagitta/internal/columnar"
)

func fileOf(path, name string, rows int, columns []columnar.Output) atomicfile.File {
	return atomicfile.File{Path: path, Create: func(temporary string) (err error) {
		defer columnar.Recover(&err)
		branches, setters := make([]rtree.WriteVar, len(columns)), make([]func(uint64), len(columns))
		for i, c := range columns {
			branches[i].Name = c.Name
			branches[i].Value, setters[i] = variable(c.Kind)
		}
		f, err := riofs.Create(temporary)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, guarded(f.Close)) }()
		var w rtree.Writer
		err = guarded(func() (err error) {
			w, err = rtree.NewWriter(f, name, branches, rtree.WithBasketSize(256<<10))
			return err
		})
		for row := 0; row < rows && err == nil; row++ {
			for i, c := range columns {
				setters[i](c.At(row))
			}
			_, err = w.Write()
		}
		if err != nil {
			return err
		}
		return guarded(w.Close)
	}}
}

func guarded(action func() error) error {
	streamers.Lock()
	defer streamers.Unlock()
	return action()
}

// variable returns a pointer for groot to read each entry from, and what sets it.
func variable(kind columnar.Kind) (any, func(bits uint64)) {
	switch kind {
	case columnar.Int32:
		return variableOf(func(bits uint64) int32 { return int32(bits) })
	case columnar.Int64:
		return variableOf(func(bits uint64) int64 { return int64(bits) })
	case columnar.Float32:
		return variableOf(func(bits uint64) float32 { return float32(math.Float64frombits(bits)) })
	case columnar.Float64:
		return variableOf(math.Float64frombits)
	}
	return variableOf(func(bits uint64) uint64 { return bits })
}

func variableOf[T any](convert func(uint64) T) (*T, func(uint64)) {
	v := new(T)
	return v, func(bits uint64) { *v = convert(bits) }
}
