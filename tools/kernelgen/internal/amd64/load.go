package amd64

import (
	"fmt"
	"math/bits"

	"github.com/sagitta-hep/sagitta/tools/kernelgen/internal/asm"
	"github.com/sagitta-hep/sagitta/tools/kernelgen/internal/ir"
)

// An address is a Row.
type address struct {
	base  reg // of the slice
	words reg // from the base, for each lane
	// first is the first lane's address, if the row is uniform or the lanes' rows are consecutive.
	first reg
}

func (l *lowerer) row(v *ir.Value) {
	index, size := v.Args[0], v.Slice.RowWords
	a := address{base: l.fixed(asm.General, asm.Home{Operand: argumentAt(v.Slice.Offset), Load: "MOVQ"})}
	switch a.words = l.vectors[index][0]; {
	case size == 1:
	case size&(size-1) == 0:
		a.words = l.vectorOp(fmt.Sprintf("VPSLLD $%d, {0}, {d}", bits.TrailingZeros(uint(size))), a.words)
	default:
		a.words = l.commutative("VPMULLD", a.words, l.splat(uint32(size)))
	}

	first := l.firsts[index]
	if !v.Varying {
		first = l.scalars[index]
	}
	if first != 0 && size == 1 {
		a.first = l.generalOp(0, "MOVLQSX {0}, AX; LEAQ ({1})(AX*4), {d}", first, a.base)
	} else if first != 0 {
		a.first = l.generalOp(asm.Early, fmt.Sprintf("MOVLQSX {0}, {d}; IMULQ $%d, {d}; ADDQ {1m}, {d}", 4*size), first, a.base)
	}
	if len(v.Args) > 1 {
		a.words = l.commutative("VPADDD", a.words, l.vectors[v.Args[1]][0])
		if v.Varying {
			a.first = 0
		} else {
			a.first = l.generalOp(0, "MOVLQSX {0}, AX; LEAQ ({1})(AX*4), {d}", l.scalars[v.Args[1]], a.first)
		}
	}
	l.addresses[v] = a
}

// column returns the address of a whole vector of numbers in memory, or 0 if they are not adjacent.
func (l *lowerer) column(row *ir.Value, t ir.Type) reg {
	if row.Varying && row.Slice.RowWords == t.Words() {
		return l.addresses[row].first
	}
	return 0
}

func (l *lowerer) load(v *ir.Value, mask reg) {
	a := l.addresses[v.Args[0]]
	switch {
	case len(v.Args) > 1:
		l.vectors[v] = vector{l.windows[v.Args[1]][v.Offset-v.Args[1].Offset]}
	case !v.Varying:
		l.needsLanes = true
		at := fmt.Sprintf(" %d({0}), {d}", 4*v.Offset)
		l.scalars[v] = l.fresh(asm.General, 0, "MOVL"+at, a.first)
		l.vectors[v] = uniform(v.Type, l.fresh(asm.Vector, 0, broadcasts[v.Type.Words()]+at, a.first))
	case l.column(v.Args[0], v.Type) != 0:
		l.vectors[v] = l.loadColumn(v.Type, a.first, mask)
	default:
		l.vectors[v] = l.gather(v.Type, a, v.Offset, mask)
	}
}

func (l *lowerer) partMask(mask reg, p part) reg {
	if p == whole {
		return mask
	}
	return l.halfMask(mask, p)
}

func (l *lowerer) loadColumn(t ir.Type, first, mask reg) (x vector) {
	for i, p := range parts(t) {
		text := fmt.Sprintf(l.either("VMOVU%s.Z", "VMASKMOV%s")+" %d({0}), {1}, {d}", suffix(t), i*l.Width)
		x[i] = l.fresh(asm.Vector, 0, text, first, l.partMask(mask, p))
	}
	return x
}

func (l *lowerer) gather(t ir.Type, a address, word int, mask reg) (x vector) {
	l.cost += ir.Load.Cost()
	for i, p := range parts(t) {
		index, view := a.words, ""
		if p != whole {
			index, view = l.half(index, p), "h"
		}
		from := fmt.Sprintf("%d({0})({1%s}*4)", 4*word, view)
		text := "VXORPS {d}, {d}, {d}; " + l.either(
			"KMOVW {2}, K7; VGATHERD"+suffix(t)+" "+from+", K7, {d}",
			"VMOVAPS {2}, {t}; VGATHERD"+suffix(t)+" {t}, "+from+", {d}")
		x[i] = l.fresh(asm.Vector, asm.Early, text, a.base, index, l.partMask(mask, p))
	}
	return x
}

func (l *lowerer) window(v *ir.Value, mask reg) {
	if l.windows[v] != nil {
		return
	}
	row := v.Args[0]
	a := l.addresses[row]
	if v.Bits == 2 {
		var pairs vector
		if l.column(row, ir.Float64) != 0 {
			pairs = l.loadColumn(ir.Float64, a.first, mask)
		} else {
			pairs = l.gather(ir.Float64, a, v.Offset, mask)
		}
		l.windows[v] = []reg{l.word(pairs, 0), l.word(pairs, 1)}
		return
	}
	// Windows of one row share the work of fetching each lane's address, as far as registers allow.
	batch := []*ir.Value{v}
	for _, w := range v.Block.Values {
		if w != v && w.Op == ir.Window && w.Args[0] == row && l.windows[w] == nil && !w.Fixed && len(batch) < l.Width/20 {
			batch = append(batch, w)
		}
	}
	l.loadRows(batch, a, mask)
}

// loadRows loads four words of each window for each lane, and transposes them. An idle lane reads
// the slice's first row, which exists if any lane is active.
func (l *lowerer) loadRows(windows []*ir.Value, a address, mask reg) {
	l.needsLanes = true
	if l.wide() {
		l.stage(0, l.vectorOp("VMOVAPS.Z {0}, {1}, {d}", a.words, mask))
	} else {
		l.stage(0, l.logic("AND", a.words, mask))
	}
	rows := make([][4]reg, len(windows))
	for lane := range l.lanes() {
		words := l.fresh(asm.General, 0, "MOVL "+l.scratch(4*lane, 4)+", {d}")
		for i, w := range windows {
			if r := &rows[i][lane%4]; lane < 4 {
				*r = l.fresh(asm.Vector, 0, fmt.Sprintf("VMOVUPS %d({0})({1}*4), {dx}", 4*w.Offset), a.base, words)
			} else {
				text := fmt.Sprintf("%s $%d, %d({0})({1}*4), {2}, {d}", l.either("VINSERTF32X4", "VINSERTF128"), lane/4, 4*w.Offset)
				*r = l.fresh(asm.Vector, 0, text, a.base, words, *r)
			}
		}
	}
	for i, w := range windows {
		columns := l.transpose(rows[i])
		l.windows[w] = columns[:]
	}
}
