package amd64

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sagitta-hep/sagitta/tools/kernelgen/internal/asm"
	"github.com/sagitta-hep/sagitta/tools/kernelgen/internal/ir"
)

// eachLane runs body for each lane of a mask, the lowest first.
func (l *lowerer) eachLane(mask reg, body func(lane reg)) {
	l.needsLanes = true
	left := l.variable(l.laneBits(mask))
	l.repeat(func() {
		body(l.fresh(asm.General, 0, "TZCNTL {0}, {d}", left))
		l.update(left, "BLSRL {d}, {d}")
		l.breakIf(nonZero(left).not())
	})
}

// laneOf reads one lane of a staged vector.
func (l *lowerer) laneOf(staged string, lane reg) reg {
	return l.fresh(asm.General, 0, "MOVL "+staged+"({0}*4), {d}", lane)
}

func (l *lowerer) store(v *ir.Value, mask reg) {
	row, values := v.Args[0], v.Args[1:]
	a, t := l.addresses[row], values[0].Type
	switch {
	case !v.Varying:
		l.needsLanes = true
		for i, x := range values {
			l.effect(fmt.Sprintf("VMOVS%s {0x}, %d({1})", suffix(x.Type)[1:], 4*v.Offsets[i]), l.vectors[x][0], a.first)
		}
	case l.column(row, t) != 0:
		for i, p := range parts(t) {
			text := fmt.Sprintf(l.either("VMOVU", "VMASKMOV")+"%s {0}, {1}, %d({2})", suffix(t), i*l.Width)
			l.effect(text, l.vectors[values[0]][i], l.partMask(mask, p), a.first)
		}
	default:
		staged := l.stage(0, a.words)
		copyRow := l.stageRows(1, l.words(values, v.Offsets))
		l.eachLane(mask, func(lane reg) {
			copyRow(lane, l.fresh(asm.General, 0, "LEAQ ({0})({1}*4), {d}", a.base, l.laneOf(staged, lane)))
		})
	}
}

// words returns the 32-bit vectors that make up some fields of a row, by their place in it.
func (l *lowerer) words(values []*ir.Value, offsets []int) map[int]reg {
	words := map[int]reg{}
	for i, v := range values {
		if x := l.vectors[v]; v.Type == ir.Float64 {
			words[offsets[i]], words[offsets[i]+1] = l.word(x, 0), l.word(x, 1)
		} else {
			words[offsets[i]] = x[0]
		}
	}
	return words
}

// stageRows puts words in the scratch area from its nth vector on, transposed where four are
// adjacent. It returns the function that copies one lane's words to a row.
func (l *lowerer) stageRows(n int, words map[int]reg) func(lane, row reg) {
	var fours, singles []string
	four := func(w int) [4]reg { return [4]reg{words[w], words[w+1], words[w+2], words[w+3]} }
	complete := func(w int) bool { columns := four(w); return !slices.Contains(columns[:], 0) }
	done := 0
	for _, w := range slices.Sorted(maps.Keys(words)) {
		if w < done {
			continue
		}
		// The last three words of a run are worth a window that overlaps the one before.
		if !complete(w) && complete(w-1) {
			w--
		}
		if !complete(w) {
			singles = append(singles, fmt.Sprintf("MOVL %s({0}*4), AX; MOVL AX, %d({1})", l.stage(n, words[w]), 4*w))
			n++
			continue
		}
		fours = append(fours, fmt.Sprintf("VMOVUPS %s({0}*1), {tx}; VMOVUPS {tx}, %d({1})", l.scratch(n*l.Width, 0), 4*w))
		for _, r := range l.transpose(four(w)) {
			l.stage(n, r)
			n++
		}
		done = w + 4
	}
	return func(lane, row reg) {
		// A lane's four words are in vector lane%4, at byte 16*(lane/4). One product holds both terms.
		at := l.fresh(asm.General, 0, fmt.Sprintf("IMUL3L $%d, {0}, {d}; ANDL $%d, {d}", l.Width+4, 4*l.Width-16), lane)
		for _, text := range fours {
			l.effect(text, at, row)
		}
		for _, text := range singles {
			l.effect(text, lane, row)
		}
	}
}

// emit appends the rows of the lanes that passed.
func (l *lowerer) emit(v *ir.Value, mask reg) {
	words, size := l.words(v.Args, v.Offsets), l.kernel.RowWords
	count := l.generalOp(0, "POPCNTL {0}, {d}", l.laneBits(mask))
	if l.wide() && size <= 4 && len(words) == size {
		l.compressRows(words, mask, count)
	} else {
		copyRow := l.stageRows(0, words)
		l.eachLane(mask, func(lane reg) {
			copyRow(lane, l.out)
			l.update(l.out, fmt.Sprintf("ADDQ $%d, {d}", 4*size))
		})
	}
	l.update(l.rows, "ADDL {1}, {d}", count)
}

// compressRows appends short rows with no loop, whose length the processor could not predict.
func (l *lowerer) compressRows(words map[int]reg, mask, count reg) {
	size := len(words)
	columns := make([]reg, size, size+1)
	for w := range columns {
		columns[w] = l.vectorOp("VCOMPRESSPS.Z {0}, {1}, {d}", words[w], mask)
	}
	columns = append(columns, columns[size-1])
	total := l.generalOp(0, fmt.Sprintf("IMUL3L $%d, {0}, {d}", size), count)
	stored := l.generalOp(0, "MOVQ $-1, AX; BZHIQ {0}, AX, {d}", total)
	for n := range size {
		// Word i of the nth vector of output is field (16n+i)%size of row (16n+i)/size.
		source := func(i int) int { return (16*n+i)%size%2*16 + (16*n+i)/size }
		x := columns[0]
		if size > 1 {
			x = l.permute(columns[0], columns[1], source)
		}
		if size > 2 {
			var late uint32
			for i := range 16 {
				late |= uint32((16*n+i)%size/2) << i
			}
			x = l.blend(whole, l.fixed(asm.Mask, asm.Home{Data: []uint32{late}, Load: "KMOVW"}), l.permute(columns[2], columns[3], source), x)
		}
		l.effect(fmt.Sprintf("RORXQ $%d, {0}, AX; KMOVW AX, K7; VMOVUPS {1}, K7, %d({2})", 16*n, 64*n), stored, x, l.out)
	}
	l.update(l.out, "LEAQ ({d})({1}*4), {d}", total)
}

// The atomic operations on {0} with the value {1}: alone, and among other threads.
var atomicTexts = map[ir.Op][2]string{
	ir.AtomicAdd: {"ADDL {1}, ({0})", "LOCK; ADDL {1}, ({0})"},
	ir.AtomicMax: {
		"MOVL ({0}), AX; CMPL AX, {1}; CMOVLLT {1}, AX; MOVL AX, ({0})",
		"MOVL ({0}), AX; CMPL AX, {1}; JGE 4(PC); LOCK; CMPXCHGL {1}, ({0}); JNE -4(PC)",
	},
}

func (l *lowerer) atomic(v *ir.Value, mask reg) {
	l.needsLanes = true
	a, x := l.addresses[v.Args[0]], v.Args[1]
	apply := func(text string) {
		if !v.Varying {
			amount := l.scalars[x]
			if v.Op == ir.AtomicAdd {
				amount = l.generalOp(asm.Early, "POPCNTL {0}, {d}; IMULL {1m}, {d}", l.laneBits(mask), amount)
			}
			l.effect(text, a.first, amount)
			return
		}
		words, amounts := l.stage(0, a.words), l.stage(1, l.vectors[x][0])
		l.eachLane(mask, func(lane reg) {
			l.effect(text, l.fresh(asm.General, 0, "LEAQ ({0})({1}*4), {d}", a.base, l.laneOf(words, lane)), l.laneOf(amounts, lane))
		})
	}
	texts := atomicTexts[v.Op]
	l.choose(nonZero(l.alone), l.apart(func() { apply(texts[0]) }), l.apart(func() { apply(texts[1]) }))
}
