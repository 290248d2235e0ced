package amd64

import (
	"slices"

	"github.com/sagitta-hep/sagitta/tools/kernelgen/internal/asm"
	"github.com/sagitta-hep/sagitta/tools/kernelgen/internal/ir"
)

// Lanes wait at a join until its turn comes. Its mask and its parameters are accumulators, into
// which each jump blends its own lanes.
type arrivals struct {
	accumulators map[*ir.Block][]accumulator // the mask first
	holdings
}

// An accumulator is one register's worth of a join's mask or parameter.
type accumulator struct {
	id    int // in the holdings
	param int
	part  part
	// scalar is true for a general register.
	scalar bool
}

// holdings say what each accumulator holds at the current point.
type holdings []holding

type holding struct {
	reg reg // 0 while nothing has arrived
	// rest, if it is not 0, is what reg has in the lanes that are still to come.
	rest reg
}

func (l *lowerer) layOutArrivals() {
	l.accumulators = map[*ir.Block][]accumulator{}
	for _, b := range l.kernel.Blocks {
		add := func(a accumulator) {
			a.id = len(l.holdings)
			l.accumulators[b], l.holdings = append(l.accumulators[b], a), append(l.holdings, holding{})
		}
		if len(b.From) > 0 {
			add(accumulator{param: -1, part: truths})
		}
		for i, p := range b.Params {
			for _, part := range parts(p.Type) {
				add(accumulator{param: i, part: part, scalar: isScalar(p)})
			}
		}
	}
}

// passed returns the register of v that belongs in an accumulator.
func (l *lowerer) passed(a accumulator, v *ir.Value) reg {
	switch {
	case a.scalar:
		return l.scalars[v]
	case a.part == upper:
		return l.vectors[v][1]
	}
	return l.vectors[v][0]
}

// blank is what an accumulator holds where nothing has arrived. Anything would do for a parameter,
// but a stale integer would be a denormal float, which is slow.
func (l *lowerer) blank(class asm.Class) reg {
	switch class {
	case asm.General:
		return l.immediate(0)
	case asm.Mask:
		return l.constantMask(false)
	}
	return l.zero()
}

// zero is a whole vector in memory, so that it serves lanes of either width.
func (b *builder) zero() reg { return b.table(func(int) int { return 0 }) }

func (l *lowerer) classOf(a accumulator) asm.Class {
	switch {
	case a.scalar:
		return asm.General
	case a.part == truths:
		return l.maskClass()
	}
	return asm.Vector
}

// presume starts a join's accumulators with an argument that is known already, so that the jumps
// that pass it have nothing to do.
func (l *lowerer) presume(join *ir.Block) {
	if !join.Divergent {
		return
	}
	for _, a := range l.accumulators[join][1:] {
		counts, best := map[*ir.Value]int{}, (*ir.Value)(nil)
		for _, from := range join.From {
			if v := from.Args[a.param]; v.Block.Holds(join) {
				if counts[v]++; counts[v] > counts[best] {
					best = v
				}
			}
		}
		if best != nil {
			l.holdings[a.id] = holding{l.passed(a, best), l.passed(a, best)}
		}
	}
}

func (l *lowerer) jump(b *ir.Block, mask reg) {
	to := b.Target
	arrived := &l.holdings[l.accumulators[to][0].id]
	if arrived.reg == 0 {
		arrived.reg = mask
	} else {
		arrived.reg = l.logic("OR", arrived.reg, mask)
	}
	for _, a := range l.accumulators[to][1:] {
		x := l.passed(a, b.Args[a.param])
		if to.Divergent {
			l.accumulate(a, mask, x)
		} else {
			// Only one jump has lanes, and one that has none must not overwrite what it left.
			l.holdings[a.id] = holding{reg: x}
			l.needsLanes = l.needsLanes || !l.root.Holds(to) && !to.IsHead()
		}
	}
}

func (l *lowerer) accumulate(a accumulator, mask, x reg) {
	if h := &l.holdings[a.id]; h.reg == 0 {
		*h = holding{x, x}
	} else if x != h.rest {
		h.reg = l.blend(a.part, mask, x, h.reg)
	}
}

// take empties a join's accumulators, and returns what they held.
func (l *lowerer) take(join *ir.Block) []reg {
	var regs []reg
	for _, a := range l.accumulators[join] {
		regs = append(regs, l.holdings[a.id].reg)
		l.holdings[a.id] = holding{}
	}
	return regs
}

// bind gives a join's parameters the registers that came from its accumulators.
func (l *lowerer) bind(join *ir.Block, regs []reg) {
	for i, a := range l.accumulators[join] {
		switch {
		case i == 0 || a.part == upper:
		case a.scalar:
			l.setScalar(join.Params[a.param], regs[i])
		case a.part == lower:
			l.vectors[join.Params[a.param]] = vector{regs[i], regs[i+1]}
		default:
			l.vectors[join.Params[a.param]] = vector{regs[i]}
		}
	}
}

// A path is code that ends where other paths do, and the holdings at its end.
type path struct {
	code *[]*asm.Instr
	holdings
}

// meet makes the holdings of several paths agree, by copies at their ends. A register stays only
// if it was there before they parted.
func (l *lowerer) meet(before holdings, paths ...path) {
	l.holdings = slices.Clone(before)
	for id, old := range before {
		var some reg
		changed := false
		for _, p := range paths {
			h := p.holdings[id]
			some, changed = max(some, h.reg), changed || h.reg != old.reg
			if h.rest != old.rest {
				l.holdings[id].rest = 0
			}
		}
		if !changed {
			continue
		}
		merged := l.NewReg(l.Class(some), nil)
		for _, p := range paths {
			from := p.holdings[id].reg
			if from == 0 {
				from = l.blank(l.Class(some))
			}
			*p.code = append(*p.code, assignment(merged, from))
		}
		l.holdings[id].reg = merged
	}
}
