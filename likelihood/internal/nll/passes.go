package nll

import (
	"slices"

	"github.com/sagitta-hep/sagitta/backends/device"
	"github.com/sagitta-hep/sagitta/kernel"
	"github.com/sagitta-hep/sagitta/likelihood/internal/pdf"
)

func (b *block) events() device.Count { return device.N(b.lanes * rows) }

func freshIf(first bool) int32 { return kernel.Select[int32](first, 1, 0) }

// sumsAt points a kernel at the n slots from slot.
func (w *worker) sumsAt(b *block, slot, n int) sums {
	var s [4][]float64
	copy(s[:], w.partial[slot:slot+n])
	return sums{rows, int32(b.lanes), int32(b.offset), s[0], s[1], s[2], s[3]}
}

func (w *worker) argsOf(l *leaf, b *block, out []float64, first bool) *shapeArgs {
	a := &w.shapeArgs
	*a = l.launch
	a.Numbers, a.X, a.Out, a.Fresh = w.table, b.x[l.Observable], out, freshIf(first)
	return a
}

// forward computes a sum's column, from the leaves up.
func (w *worker) forward(s *sum, b *block) {
	for k, t := range s.terms {
		out, first := w.columns[t.value], true
		multiply := func(factor []float64) {
			w.shapeArgs = shapeArgs{Scale: 1, X: factor, Out: out, Fresh: freshIf(first)}
			columnKernel.Run(w.q, b.events(), &w.shapeArgs)
		}
		for _, inner := range t.sums {
			w.forward(inner, b)
			multiply(w.columns[inner.value])
			first = false
		}
		for group := range slices.Chunk(t.bells, 3) {
			w.bells(group, b, out, first)
			first = false
		}
		for _, l := range t.rest {
			if l.cached {
				w.refresh(l, b)
				multiply(b.stored[l][0])
			} else {
				l.value.Run(w.q, b.events(), w.argsOf(l, b, out, first))
			}
			first = false
		}
		w.columnArgs = columnArgs{Factor: t.coefficient, Fresh: freshIf(k == 0), A: out, Out: w.columns[s.value]}
		addTermKernel.Run(w.q, b.events(), &w.columnArgs)
	}
}

func (w *worker) bells(group []*leaf, b *block, out []float64, first bool) {
	var bells [3]bell
	scale := 1.0
	for k, l := range group {
		a := &l.launch
		bells[k], scale = bell{a.P[0], a.Inverse[1], a.Inverse[len(l.Args)-1], b.x[l.Observable]}, scale*a.Scale
	}
	w.bellArgs = bellArgs{shapeArgs{Scale: scale, Count: int32(len(group)), Out: out, Fresh: freshIf(first)}, bells[0], bells[1], bells[2]}
	bellsKernel.Run(w.q, b.events(), &w.bellArgs)
}

// refresh recomputes a cached shape if its arguments have changed.
func (w *worker) refresh(l *leaf, b *block) {
	if !l.stale {
		return
	}
	stored := b.stored[l]
	a := w.argsOf(l, b, stored[0], true)
	switch l.Kind {
	case pdf.Gaussian, pdf.Bifurcated:
		w.bells([]*leaf{l}, b, stored[0], true)
	case pdf.Voigtian:
		voigtianKernel.Run(w.q, b.events(), &voigtArgs{*a, stored[1], stored[2], stored[3]})
	case pdf.Convolution:
		for _, a.Out = range stored {
			interpolateKernel.Run(w.q, b.events(), a)
			a.First += tableNodes
		}
	case pdf.Histogram, pdf.Custom:
		for j, c := range l.curves {
			if c.At == nil {
				continue
			}
			for i, x := range a.X {
				v := c.At(x)
				if stored[0][i] = real(v) * a.Scale; !l.constant {
					stored[1+j][i] = pdf.Slope(v) * a.Scale
				}
			}
		}
		for _, column := range stored {
			device.Upload(w.q, column)
		}
	default:
		l.value.Run(w.q, b.events(), a)
	}
}

// backward takes the likelihood's derivative by a sum down to its coefficients and shapes, by way of
// each term's share of each event, which all of its factors have in common.
func (w *worker) backward(s *sum, b *block) {
	share := w.columns[w.shares]
	for _, t := range s.terms {
		w.columnArgs = columnArgs{A: w.columns[t.value], B: w.columns[s.adjoint], Out: share, Sums: w.sumsAt(b, t.slot, 1)}
		shareKernel.Run(w.q, device.N(b.lanes), &w.columnArgs)
		for _, l := range t.leaves {
			w.slopes(l, b, share)
		}
		for _, inner := range t.sums {
			w.columnArgs = columnArgs{Factor: t.coefficient, A: share, B: w.columns[inner.value], Out: w.columns[inner.adjoint]}
			descendKernel.Run(w.q, b.events(), &w.columnArgs)
		}
		for _, inner := range t.sums {
			w.backward(inner, b)
		}
	}
}

func (w *worker) slopes(l *leaf, b *block, share []float64) {
	for j, arg := range l.Args {
		switch {
		case l.cached && varies(arg):
			w.columnArgs = columnArgs{A: share, B: b.stored[l][0], C: b.stored[l][1+j], Sums: w.sumsAt(b, l.slot+j, 1)}
			storedSlopeKernel.Run(w.q, device.N(b.lanes), &w.columnArgs)
		case !l.cached && j%4 == 0:
			a := w.argsOf(l, b, nil, false)
			a.Share, a.Skip, a.Sums = share, int32(j), w.sumsAt(b, l.slot+j, 4)
			l.slopes.Run(w.q, device.N(b.lanes), a)
		}
	}
}

// evaluate leaves the totals of the first slots in each stripe, and with the gradient those of all.
func (w *worker) evaluate(floor float64, gradient bool) error {
	slots := w.used[:logSlots]
	if gradient {
		slots = w.used
	}
	for _, s := range w.stripes {
		for _, b := range s.blocks {
			w.forward(w.root, b)
			w.logArgs = logArgs{
				Floor: floor, InverseFloor: 1 / floor, Rounder: w.rounder, Sums: w.sumsAt(b, 0, logSlots),
				Density: w.columns[w.root.value], Weight: b.weight, Out: w.columns[w.root.adjoint],
			}
			logarithmsKernel.Run(w.q, device.N(b.lanes), &w.logArgs)
			if gradient {
				reciprocalsKernel.Run(w.q, b.events(), &w.logArgs)
				w.backward(w.root, b)
			}
		}
		for _, slot := range slots {
			device.Reduce(w.q, device.Sum, w.reduced[slot], w.partial[slot], device.N(s.lanes))
			device.Download(w.q, w.reduced[slot])
		}
		if err := w.q.Wait(); err != nil {
			return err
		}
		for _, slot := range slots {
			s.totals[slot] = w.reduced[slot][0]
		}
	}
	return nil
}
