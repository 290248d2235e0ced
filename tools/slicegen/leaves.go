package main

import (
	"fmt"
	"math/bits"
)

// This file has the steps that look up each row's leaf, and add it to the row's sum.

var addArgs = []arg{{"sums unsafe.Pointer", "DI"}, {"reached unsafe.Pointer", "SI"}, {"leaves unsafe.Pointer", "DX"}}

// precision is the last letter of instructions on floats of this size.
func precision(size int) string { return map[int]string{4: "S", 8: "D"}[size] }

// accumulate adds register r to the sums that start at a row past CX.
func (u *unit) accumulate(size, r, row int) {
	sums := indexed(row*size, "DI", "CX", size)
	u.op("VADDP"+precision(size), sums, u.v(r), u.v(r))
	u.op("VMOVUPS", u.v(r), sums)
}

func (u *unit) widen() {
	u.routine("widen", func() {
		u.each(32, blockRows, func() {
			u.op("VPERMQ", "$0xd8", indexed(0, "SI", "CX", 1), "Y0")
			u.op("VPERMQ", "$0xd8", indexed(blockRows, "SI", "CX", 1), "Y1")
			for half, unpack := range []string{"VPUNPCKLBW", "VPUNPCKHBW"} {
				u.op(unpack, "Y1", "Y0", "Y2")
				u.op("VMOVUPS", "Y2", indexed(32*half, "DI", "CX", 2))
			}
		})
	}, arg{"dst *[Block]uint16", "DI"}, arg{"src *[2]octet", "SI"})
}

// addLoaded loads each row's leaf on its own. That is as quick as a gather at its best, and some
// processors' gathers are several times slower.
func (u *unit) addLoaded(size, indexBytes int) {
	lanes := u.width / size
	load := map[int]string{1: "MOVBLZX", 2: "MOVWLZX"}[indexBytes]
	u.routine(fmt.Sprintf("add%dLoaded%d", 8*size, 8*indexBytes), func() {
		u.each(16, blockRows, func() {
			for row := range 16 {
				lane := row % lanes
				u.op(load, indexed(row*indexBytes, "SI", "CX", indexBytes), "AX")
				u.op("VBROADCASTS"+precision(size), indexed(0, "DX", "AX", size), u.v(min(lane, 1)))
				if lane > 0 {
					u.op("VBLENDP"+precision(size), imm(1<<lane), "Y1", "Y0", "Y0")
				}
				if lane == lanes-1 {
					u.accumulate(size, 0, row-lane)
				}
			}
		})
	}, addArgs...)
}

// addShuffled looks up each byte of a float32 on its own, in chunks of 16 leaves. A negative index
// gives 0, so a row takes in all chunks up to its own, and the table holds their differences. Two
// vectors of rows share each load of the table.
func (u *unit) addShuffled(chunks int) {
	index := func(half int) string { return u.v(8 + half) }
	u.routine(fmt.Sprint("add32Shuffled", chunks), func() {
		u.op("VPBROADCASTD", u.constant(0x10101010), "Y14")
		u.op("VMOVUPS", u.constant(0, 2, 4, 6, 1, 3, 5, 7), "Y15")
		u.each(64, blockRows, func() {
			for chunk := range chunks {
				for half := range 2 {
					if chunk == 0 {
						u.op("VPERMD", indexed(32*half, "SI", "CX", 1), "Y15", index(half))
					} else {
						u.op("VPSUBB", "Y14", index(half), index(half))
					}
				}
				for b := range 4 {
					u.op("VBROADCASTI128", at(64*chunk+16*b, "DX"), "Y10")
					for half := range 2 {
						if plane := u.v(4*half + b); chunk == 0 {
							u.op("VPSHUFB", index(half), "Y10", plane)
						} else {
							u.op("VPSHUFB", index(half), "Y10", "Y11")
							u.op("VPXOR", "Y11", plane, plane)
						}
					}
				}
			}
			for half := range 2 {
				for i, side := range []string{"L", "H"} {
					u.op("VPUNPCK"+side+"BW", u.v(4*half+1), u.v(4*half), "Y10")
					u.op("VPUNPCK"+side+"BW", u.v(4*half+3), u.v(4*half+2), "Y11")
					for j, side := range []string{"L", "H"} {
						u.op("VPUNPCK"+side+"WD", "Y11", "Y10", "Y12")
						u.accumulate(4, 12, 32*half+16*i+8*j)
					}
				}
			}
		})
	}, addArgs...)
}

// tableRegister is the first of the 16 registers that hold a table under AVX-512.
const tableRegister = 16

func (u *unit) loadTable(base string, registers int) {
	for r := range registers {
		u.op("VMOVUPS", at(r*u.width, base), u.v(tableRegister+r))
	}
}

// lookUp sets register dst to the entries that register index picks from a table of chunks of two
// registers. The index's higher bits are ignored. It uses K1 to K3, and the three registers after dst.
func (u *unit) lookUp(size, index, table, chunks, dst int) {
	element := map[int]string{4: "D", 8: "Q"}[size]
	for level := range bits.Len(uint(chunks - 1)) {
		u.op("VPTESTM"+element+".BCST", u.constant(2*u.width/size<<level, 0), u.v(index), fmt.Sprint("K", 1+level))
	}
	var pick func(table, chunks, dst int)
	pick = func(table, chunks, dst int) {
		if chunks == 1 {
			u.op("VMOVAPS", u.v(index), u.v(dst))
			u.op("VPERMI2P"+precision(size), u.v(table+1), u.v(table), u.v(dst))
			return
		}
		level := bits.Len(uint(chunks-1)) - 1
		pick(table, 1<<level, dst)
		pick(table+2<<level, chunks-1<<level, dst+1)
		u.op("VPBLENDM"+element, u.v(dst+1), u.v(dst), fmt.Sprint("K", 1+level), u.v(dst))
	}
	pick(table, chunks, dst)
}

// addPermuted keeps all leaves in registers.
func (u *unit) addPermuted(size, chunks int) {
	lanes := u.width / size
	u.routine(fmt.Sprintf("add%dPermuted%d", 8*size, chunks), func() {
		u.loadTable("DX", 2*chunks)
		u.each(2*lanes, blockRows, func() {
			for _, row := range []int{0, lanes} {
				u.op(map[int]string{4: "VPMOVZXBD", 8: "VPMOVZXBQ"}[size], indexed(row, "SI", "CX", 1), "Z0")
				u.lookUp(size, 0, tableRegister, chunks, 1)
				u.accumulate(size, 1, row)
			}
		})
	}, addArgs...)
}
