package likelihood

import (
	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

// A Projection compares data and model in even bins of one observable, over all of the others.
type Projection struct {
	Observable Observable
	// Data is the sum of the weights in each bin, and Variance that of their squares.
	Data, Variance []float64
	// Model is the expected sum in each bin. A model with no yields is scaled to the data.
	Model []float64
	// Components are the terms of the model's outermost sum, and add up to it.
	Components []Component
}

// A Component is a term's expression, and its part of each bin.
type Component struct {
	Name  string
	Model []float64
}

// Project returns a projection for each observable, with the model at the given values.
func (l *Likelihood) Project(values []float64, bins int) ([]Projection, error) {
	m := l.model
	values, err := m.orStart(values)
	if err == nil && (bins < 1 || bins > 10_000) {
		err = backends.BadSetting("a projection has 1 to 10000 bins, not %d", bins)
	}
	if err != nil {
		return nil, m.failure(err)
	}
	scale := 1.0
	if !m.extended {
		scale = l.events.total()
	}
	parts, names := m.tree.Components()
	var all []Projection
	for k, o := range m.tree.Observables {
		p := Projection{Observable{o.Name, o.Low, o.High}, make([]float64, bins), make([]float64, bins), make([]float64, bins), nil}
		width := (o.High - o.Low) / float64(bins)
		for event, x := range l.events.columns[k] {
			bin, w := min(int((x-o.Low)/width), bins-1), l.events.weight(event)
			p.Data[bin], p.Variance[bin] = p.Data[bin]+w, p.Variance[bin]+w*w
		}
		for i, part := range parts {
			density, err := part.Project(pdf.Numbers(values, -1), k)
			if err != nil {
				return nil, m.failure(err)
			}
			c := Component{names[i], make([]float64, bins)}
			for bin := range c.Model {
				c.Model[bin] = scale * pdf.Area(density, o.Low+float64(bin)*width, o.Low+float64(bin+1)*width)
				p.Model[bin] += c.Model[bin]
			}
			p.Components = append(p.Components, c)
		}
		all = append(all, p)
	}
	return all, nil
}
