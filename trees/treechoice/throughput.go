package treechoice

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sagitta-hep/sagitta/backends"
	"github.com/sagitta-hep/sagitta/trees"
	"github.com/sagitta-hep/sagitta/trees/internal/boost"
	"github.com/sagitta-hep/sagitta/trees/treeio"
)

const (
	// Passes is how often each model is timed on each backend.
	Passes = 5
	// pathRows give the mean length of paths to about a percent.
	pathRows = 1024
)

// interleave times each of n things once in each pass, and returns their medians. Each pass has an order
// of its own, so a machine that drifts does not favour some. noise is the mean relative distance of a
// pass from its median.
func interleave(n int, progress func(done, total int), time func(i int) (float64, error)) (medians []float64, noise float64, err error) {
	times, orders := make([][Passes]float64, n), rand.New(rand.NewPCG(1, 0))
	for pass := range Passes {
		for done, i := range orders.Perm(n) {
			if progress != nil {
				progress(pass*n+done, Passes*n)
			}
			if times[i][pass], err = time(i); err != nil {
				return nil, 0, err
			}
		}
	}
	for _, passes := range times {
		slices.Sort(passes[:])
		median := passes[Passes/2]
		medians = append(medians, median)
		for _, t := range passes {
			noise += math.Abs(t/median-1) / float64(n*(Passes-1))
		}
	}
	return medians, noise, nil
}

// time sets every model's work and rates, and returns the noise of the passes.
func (g Grid) time(ctx context.Context, c Config) (noise float64, err error) {
	in, err := treeio.Open(g.Model(), c.Data)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	rows, _, err := in.Batch()
	if err != nil {
		return 0, err
	}
	if err := g.countWork(ctx, c.Backends[0], rows[:min(len(rows), pathRows*g.Model().Features())]); err != nil {
		return 0, err
	}
	n := len(c.Backends)
	nsPerRow, noise, err := interleave(len(g)*n, c.Progress, func(i int) (ns float64, err error) {
		err = withPredictor(c.Backends[i%n], g[i/n], func(p *trees.Predictor) (err error) {
			ns, _, err = treeio.TimeBatch(ctx, p, g[i/n].model, rows, 0)
			return err
		})
		// A coarse clock may not tick during a batch.
		return max(ns, 1/float64(len(rows))), err
	})
	for i, ns := range nsPerRow {
		g[i/n].Rates = append(g[i/n].Rates, Rate{Threads: c.Backends[i%n].Info().Threads, RowsPerSecond: 1e9 / ns})
	}
	return noise, err
}

func (g Grid) countWork(ctx context.Context, b backends.Backend, rows []float32) error {
	w, err := boost.NewWorker(b)
	if err != nil {
		return err
	}
	for i := 0; i < len(g) && ctx.Err() == nil; i++ {
		g[i].Work = w.Work((*boost.Plan)(g[i].model), rows)
	}
	return cmp.Or(w.Close(), ctx.Err())
}
