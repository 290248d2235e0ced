package likelihood

import (
	"errors"
	"fmt"

	"github.com/sagitta-hep/sagitta/internal/table"
)

// maxEvents bounds the rows of a data set.
const maxEvents = 1 << 26

// Data are events, as columns of one length.
type Data struct {
	// Columns has the values of each observable, by its name.
	Columns map[string][]float64
	// Weights is nil if all are 1.
	Weights []float64
	// Warnings are what [Model.ReadData] noticed of the file, such as a last line with no end.
	Warnings []string
}

// ReadData reads the model's observables and weights from a table: delimited text, which may be
// gzipped, or ROOT or Parquet if the program imports eventio/rootio or eventio/parquetio. In a file
// with several suitable trees, tree picks one.
func (m *Model) ReadData(path, tree string) (Data, error) {
	var names []string
	for _, o := range m.tree.Observables {
		names = append(names, o.Name)
	}
	if m.weight != "" {
		names = append(names, m.weight)
	}
	sheet, err := table.Open(path, tree, names)
	if err != nil {
		return Data{}, m.failure(err)
	}
	defer sheet.Close()
	d := Data{Columns: map[string][]float64{}}
	sheet.Warn = func(message string) { d.Warnings = append(d.Warnings, message) }
	values, columns := make([][]float64, len(names)), make([]table.Column, len(names))
	for i, name := range names {
		columns[i] = table.Float64(name, &values[i])
	}
	if _, err := sheet.Read(0, table.End, maxEvents, columns...); err != nil {
		return Data{}, m.failure(err)
	}
	for i, o := range m.tree.Observables {
		d.Columns[o.Name] = values[i]
	}
	if m.weight != "" {
		d.Weights = values[len(names)-1]
	}
	return d, nil
}

// A sample is the events that count: those inside the ranges, and with a weight other than 0.
type sample struct {
	columns         [][]float64
	weights         []float64 // nil if all are 1
	inside, outside int
}

func (s *sample) len() int { return len(s.columns[0]) }

func (s *sample) weight(event int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[event]
}

func (s *sample) add(columns [][]float64, row int) {
	for k := range s.columns {
		s.columns[k] = append(s.columns[k], columns[k][row])
	}
}

func (m *Model) choose(d Data) (*sample, error) {
	observables := m.tree.Observables
	s, columns, rows := &sample{}, make([][]float64, len(observables)), len(d.Columns[observables[0].Name])
	for k, o := range observables {
		var ok bool
		if columns[k], ok = d.Columns[o.Name]; !ok {
			return nil, fmt.Errorf("the data have no column %s", o.Name)
		}
		if len(columns[k]) != rows || d.Weights != nil && len(d.Weights) != rows || rows > maxEvents {
			return nil, fmt.Errorf("the data's columns and weights must have one length, of at most %d", maxEvents)
		}
		s.columns = append(s.columns, make([]float64, 0, rows))
	}
	for row := range rows {
		inside := true
		for k, o := range observables {
			x := columns[k][row]
			if x != x {
				return nil, fmt.Errorf("in row %d of the data, %s is NaN", row+1, o.Name)
			}
			inside = inside && x >= o.Low && x <= o.High
		}
		if !inside {
			s.outside++
			continue
		}
		if s.inside++; d.Weights != nil {
			w := d.Weights[row]
			if !(w > -1e100 && w < 1e100) {
				return nil, fmt.Errorf("in row %d of the data, the weight is %g", row+1, w)
			}
			if w == 0 {
				continue
			}
			s.weights = append(s.weights, w)
		}
		s.add(columns, row)
	}
	switch {
	case s.inside == 0:
		return nil, fmt.Errorf("none of the data's %d rows is inside the observables' ranges", rows)
	case !(s.total() > 0):
		return nil, errors.New("the weights inside the observables' ranges do not add up to more than 0")
	}
	return s, nil
}

func (s *sample) total() (sum float64) {
	for event := range s.len() {
		sum += s.weight(event)
	}
	return sum
}

// thinned takes about n events, weighted to stand for all. They are spread by the golden ratio, so
// that no order or period in the data can bias them.
func (s *sample) thinned(n int) *sample {
	few, step := &sample{columns: make([][]float64, len(s.columns))}, s.len()/n
	for k := range s.len() / step {
		event := k*step + int(uint64(uint32(k)*0x9e3779b9)*uint64(step)>>32)
		few.add(s.columns, event)
		few.weights = append(few.weights, s.weight(event)*float64(step))
	}
	return few
}
