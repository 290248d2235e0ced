package treechoice

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/backends/cpu"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

// Config says how a grid is studied.
type Config struct {
	Data  treeio.Data
	Label string
	// Metric is one that [Grid.Metric] gave.
	Metric Metric
	// Backends are one device, or the CPU with rising numbers of threads. Nil is the whole CPU.
	Backends []backends.Backend
	// Required is a rate in rows a second for which to choose a model, or 0.
	Required float64
	// Shapes are those whose rates are to be predicted.
	Shapes []Shape
	// Progress, unless nil, is called before each timing.
	Progress func(done, total int)
}

// A Study is what was found of a grid.
type Study struct {
	FormatVersion int           `json:"format_version"`
	Device        backends.Info `json:"device"`
	Label         string        `json:"label"`
	Metric        Metric        `json:"metric"`
	Rows          int           `json:"rows"`
	// Noise is the mean relative distance of one pass's time from the median of the passes.
	Noise  float64 `json:"noise"`
	Models Grid    `json:"models"`

	ByWork  *Fit `json:"work_fit"`
	ByShape *Fit `json:"hyperparameter_fit"`

	Required    float64      `json:"required_rows_per_second,omitempty"`
	Choices     []Choice     `json:"choices,omitempty"`
	Predictions []Prediction `json:"predictions,omitempty"`
}

// A Choice is the most accurate model that sustains the required rate.
type Choice struct {
	Threads int `json:"threads"`
	// Model is a place in the grid, or nil if no model is fast enough.
	Model *int `json:"model"`
}

// Study measures the models, of which there is at least one. A grid is studied only once.
func (g Grid) Study(ctx context.Context, c Config) (s *Study, err error) {
	if len(c.Backends) == 0 {
		c.Backends = []backends.Backend{nil}
	}
	widest, release, err := cpu.Unless(c.Backends[len(c.Backends)-1])
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()
	c.Backends = append(slices.Clone(c.Backends[:len(c.Backends)-1]), widest)
	s = &Study{FormatVersion: 1, Device: widest.Info(), Label: c.Label, Metric: c.Metric, Models: g, Required: c.Required}
	if s.Rows, err = g.score(ctx, c, widest); err != nil {
		return nil, err
	}
	if s.Noise, err = g.time(ctx, c); err != nil {
		return nil, err
	}
	s.conclude(ctx, c.Shapes)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// conclude draws all that follows from the measurements.
func (s *Study) conclude(ctx context.Context, shapes []Shape) {
	slices.SortStableFunc(s.Models, func(a, b *Candidate) int { return cmp.Compare(a.Depth, b.Depth) })
	for column, rate := range s.Models[0].Rates {
		front := s.front(column)
		for _, i := range front {
			s.Models[i].Rates[column].Front = true
		}
		if s.Required > 0 {
			choice := Choice{Threads: rate.Threads}
			if at := slices.IndexFunc(front, func(i int) bool { return s.Models[i].Rates[column].RowsPerSecond >= s.Required }); at >= 0 {
				choice.Model = &front[at]
			}
			s.Choices = append(s.Choices, choice)
		}
	}
	s.ByWork = newFit(ctx, workTerms, s.Models)
	s.ByShape = newFit(ctx, shapeTerms(s.Device.Backend == "cpu"), s.Models)
	for _, shape := range shapes {
		s.Predictions = append(s.Predictions, s.ByShape.predict(s.Models, shape)...)
	}
}

// front gives the places of the models on the Pareto front of one backend, from the most accurate.
func (s *Study) front(column int) (places []int) {
	loss := func(c *Candidate) float64 { return s.Metric.loss(c.Accuracy) }
	for i, c := range s.Models {
		beaten := slices.ContainsFunc(s.Models, func(other *Candidate) bool {
			faster := other.Rates[column].RowsPerSecond - c.Rates[column].RowsPerSecond
			return faster >= 0 && loss(other) < loss(c) || faster > 0 && loss(other) <= loss(c)
		})
		if !beaten {
			places = append(places, i)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(loss(s.Models[a]), loss(s.Models[b])) })
	return places
}
