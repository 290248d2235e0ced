package main

import "fmt"

// This file has the steps from rows of features to keys.

func (u *unit) fetch() {
	u.routine("fetch", func() {
		u.label("line")
		u.op("PREFETCHT1", "(SI)")
		u.op("ADDQ", "$64", "SI")
		u.op("SUBQ", "$16", "CX")
		u.op("JG", "line")
	}, arg{"src *float32", "SI"}, arg{"n int", "CX"})
}

func (u *unit) transpose() {
	u.routine("transpose", func() {
		u.op("LEAQ", "(DX)(DX*2)", "R10")
		u.label("rows")
		u.op("MOVQ", "DI", "R11")
		u.op("XORL", "CX", "CX")
		u.label("quads")
		u.op("MOVQ", "(R8)(CX*8)", "AX")
		u.op("LEAQ", "(SI)(AX*4)", "AX")
		u.op("LEAQ", "(AX)(DX*4)", "R12")
		for r, row := range []string{"(%s)", "(%s)(DX*1)", "(%s)(DX*2)", "(%s)(R10*1)"} {
			u.op("VMOVUPS", fmt.Sprintf(row, "AX"), fmt.Sprint("X", r))
			u.op("VINSERTF128", "$1", fmt.Sprintf(row, "R12"), u.v(r), u.v(r))
		}
		for pair := range 2 {
			u.op("VUNPCKLPS", u.v(2*pair+1), u.v(2*pair), u.v(4+pair))
			u.op("VUNPCKHPS", u.v(2*pair+1), u.v(2*pair), u.v(6+pair))
		}
		for c := range 4 {
			u.op([]string{"VUNPCKLPD", "VUNPCKHPD"}[c%2], u.v(5+c&2), u.v(4+c&2), u.v(c))
			u.op("VMOVUPS", u.v(c), at(c*columnBytes, "R11"))
		}
		u.op("ADDQ", imm(4*columnBytes), "R11")
		u.op("INCQ", "CX")
		u.op("CMPQ", "CX", "R9")
		u.op("JB", "quads")
		u.op("ADDQ", "$32", "DI")
		u.op("LEAQ", "(SI)(DX*8)", "SI")
		u.op("SUBQ", "$8", "BX")
		u.op("JG", "rows")
	}, arg{"dst *column", "DI"}, arg{"src *float32", "SI"}, arg{"rowBytes int", "DX"}, arg{"rows int", "BX"},
		arg{"quads *int", "R8"}, arg{"count int", "R9"})
}

// packOrder undoes the interleaving of 128-bit lanes that packing four vectors into one brings.
func (u *unit) packOrder() string {
	lanes := u.width / 16
	order := make([]int, 4*lanes)
	for i := range order {
		order[i] = 4*(i%lanes) + i/lanes
	}
	return u.constant(order...)
}

// packWords packs the 32-bit numbers of four registers into the 16-bit ones of the first and third.
func (u *unit) packWords(first int) {
	u.op("VPACKUSDW", u.v(first+1), u.v(first), u.v(first))
	u.op("VPACKUSDW", u.v(first+3), u.v(first+2), u.v(first+2))
}

// storeBytes packs words below 256, and stores them from row CX on. Register 15 holds packOrder.
func (u *unit) storeBytes(a, b, offset int) {
	u.op("VPACKUSWB", u.v(b), u.v(a), u.v(a))
	u.op("VPERMD", u.v(a), u.v(15), u.v(a))
	u.op("VMOVUPS", u.v(a), indexed(offset, "DI", "CX", 1))
}

func (u *unit) value(k int) string { return indexed(k*u.width, "SI", "CX", 4) }

func (u *unit) floor() {
	const low, high, nan, lowByte = 11, 12, 13, 14
	round := "VROUNDPS"
	if u.wide() {
		round = "VRNDSCALEPS"
	}
	u.routine("floor", func() {
		for i, r := range []int{low, high, nan} {
			u.op("VBROADCASTSS", at(4*i, "DX"), u.v(r))
		}
		u.op("VPBROADCASTD", u.constant(0x00ff00ff), u.v(lowByte))
		u.op("VMOVUPS", u.packOrder(), u.v(15))
		u.each(u.width, blockRows, func() {
			for k := range 4 {
				x := u.v(k)
				u.op(round, down, u.value(k), x)
				// Of a NaN and a number, VMINPS gives the one that is written first here.
				u.op("VMINPS", x, u.v(high), x)
				u.op("VMINPS", u.v(nan), x, x)
				u.op("VSUBPS", u.v(low), x, x)
				u.op("VCVTTPS2DQ", x, x)
			}
			u.packWords(0) // what lies below the range saturates to 0
			for _, k := range []int{0, 2} {
				u.op("VPSRLW", "$8", u.v(k), u.v(k+1))
				u.bitwise("VPAND", u.v(lowByte), u.v(k), u.v(k))
			}
			u.storeBytes(0, 2, 0)
			u.storeBytes(1, 3, blockRows)
		})
	}, arg{"dst *[2]octet", "DI"}, arg{"x *column", "SI"}, arg{"s *span", "DX"})
}

var searchArgs = []arg{{"dst *octet", "DI"}, {"x *column", "SI"}, {"heap *heap", "DX"}}

// searchNarrow takes up to six levels of a binary search with AVX2, on four vectors at once. Registers
// 0 to 3 hold places in the heap.
func (u *unit) searchNarrow(bits int) {
	// pick sets a register to the entry at place q, among n from first on.
	var pick func(q string, first, n, dst int)
	pick = func(q string, first, n, dst int) {
		if n == 8 {
			u.op("VPERMPS", at(4*first, "DX"), q, u.v(dst))
			return
		}
		pick(q, first, n/2, dst)
		pick(q, first+n/2, n/2, dst+1)
		u.op("VPSLLD", imm(map[int]int{16: 28, 32: 27}[n]), q, "Y11") // the bit that tells the halves apart
		u.op("VBLENDVPS", "Y11", u.v(dst+1), u.v(dst), u.v(dst))
	}
	u.routine(fmt.Sprint("search", bits), func() {
		u.op("VBROADCASTF128", at(0, "DX"), "Y12")
		u.op("VBROADCASTF128", at(16, "DX"), "Y13")
		u.op("VPBROADCASTD", u.constant(2), "Y14")
		u.op("VMOVUPS", u.packOrder(), "Y15")
		u.each(u.width, blockRows, func() {
			u.op("VBROADCASTSS", at(4, "DX"), "Y10")
			for k := range 4 {
				u.op("VMOVUPS", u.value(k), u.v(4+k))
				u.op("VCMPPS", above, "Y10", u.v(4+k), "Y8")
				u.op("VPSUBD", "Y8", "Y14", u.v(k))
			}
			for level := 1; level < bits; level++ {
				for k := range 4 {
					if level < 3 {
						u.op("VPERMILPS", u.v(k), u.v(11+level), "Y8")
					} else {
						pick(u.v(k), 1<<level, 1<<level, 8)
					}
					u.op("VCMPPS", above, "Y8", u.v(4+k), "Y8")
					u.op("VPADDD", u.v(k), u.v(k), u.v(k))
					u.op("VPSUBD", "Y8", u.v(k), u.v(k))
				}
			}
			u.packWords(0)
			u.storeBytes(0, 2, 0)
		})
	}, searchArgs...)
}

// refine compares each row with a whole group of 16 edges, since AVX2 has no quick look-up in a
// table that long. The group's last edge always passes, and each that passes gives two bits.
func (u *unit) refine() {
	u.routine("refine", func() {
		u.each(4, blockRows, func() {
			for k := range 4 {
				u.op("MOVBLZX", indexed(k, "DI", "CX", 1), "AX")
				u.op("SHLL", "$6", "AX")
				u.op("VBROADCASTSS", indexed(4*k, "SI", "CX", 4), "Y0")
				u.op("VCMPPS", above, indexed(-16*64, "DX", "AX", 1), "Y0", "Y1")
				u.op("VCMPPS", above, indexed(-16*64+32, "DX", "AX", 1), "Y0", "Y2")
				u.op("VPACKSSDW", "Y2", "Y1", "Y1")
				u.op("VPMOVMSKB", "Y1", "BX")
				u.op("POPCNTL", "BX", "BX")
				u.op("LEAL", "-4(AX)(BX*2)", "AX")
				u.op("SHRL", "$2", "AX")
				u.op("MOVB", "AX", indexed(k, "DI", "CX", 1))
			}
		})
	}, arg{"keys *octet", "DI"}, arg{"x *column", "SI"}, arg{"groups *groups", "DX"})
}

// searchWide takes all levels of a binary search with AVX-512, on four vectors at once. Registers 0 to 3
// hold places in the heap, and those from 16 on the heap.
func (u *unit) searchWide(bits int) {
	u.routine(fmt.Sprint("search", bits), func() {
		u.loadTable("DX", max(1<<bits/16, 1))
		u.op("VPBROADCASTD", u.constant(1), "Z14")
		u.op("VMOVUPS", u.packOrder(), "Z15")
		u.each(u.width, blockRows, func() {
			for k := range 4 {
				u.op("VMOVUPS", u.value(k), u.v(4+k))
				u.op("VMOVAPS", "Z14", u.v(k))
			}
			for level := range bits {
				for k := range 4 {
					if first := 1 << level / 16; level < 5 {
						u.op("VPERMPS", u.v(tableRegister+first), u.v(k), "Z8")
					} else {
						u.lookUp(4, k, tableRegister+first, first/2, 8)
					}
					u.op("VCMPPS", above, "Z8", u.v(4+k), "K7")
					// Dropping the heap's leading 1 at the last level keeps 8 bits from saturating.
					if level == 7 {
						u.op("VPANDD.BCST", u.constant(127), u.v(k), u.v(k))
					}
					u.op("VPADDD", u.v(k), u.v(k), u.v(k))
					u.op("VPADDD", "Z14", u.v(k), "K7", u.v(k))
				}
			}
			u.packWords(0)
			u.storeBytes(0, 2, 0)
		})
	}, searchArgs...)
}
