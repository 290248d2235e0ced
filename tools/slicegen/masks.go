package main

import "fmt"

// This file has the steps on masks, which hold one bit for each row.

func (u *unit) flip() {
	u.routine("flip", func() {
		for stage, lowBits := range []int{0x55555555, 0x33333333, 0x0f0f0f0f} {
			u.op("VPBROADCASTD", u.constant(lowBits), u.v(13+stage))
		}
		u.each(u.width, maskBytes, func() {
			for k := range 8 {
				u.op("VMOVUPS", indexed(k*maskBytes, "SI", "CX", 1), u.v(k))
			}
			for stage := range 3 {
				for k := range 8 {
					if s := 1 << stage; k&s == 0 {
						u.swapBits(u.v(k), u.v(k+s), imm(s), u.v(13+stage))
					}
				}
			}
			for k := range 8 {
				u.op("VMOVUPS", u.v(k), indexed(k*maskBytes, "DI", "CX", 1))
			}
		})
	}, arg{"dst *octet", "DI"}, arg{"src *octet", "SI"})
}

// swapBits exchanges the low bits of b with the bits of a that lie shift above them.
func (u *unit) swapBits(a, b, shift, low string) {
	t, s := u.v(8), u.v(9)
	u.op("VPSRLD", shift, a, t)
	if u.wide() {
		u.op("VPSLLD", shift, b, s)
		u.op("VPTERNLOGD", "$0xd8", low, t, b) // low ? t : b
		u.op("VPTERNLOGD", "$0xe4", low, s, a) // low ? a : s
		return
	}
	u.op("VPXOR", b, t, t)
	u.op("VPAND", low, t, t)
	u.op("VPXOR", t, b, b)
	u.op("VPSLLD", shift, t, t)
	u.op("VPXOR", t, a, a)
}

// choose prints both routines that make choices. Memory operations bound their speed, so a choice is
// read in two loads and taken apart in registers.
func (u *unit) choose(name string, nested bool) {
	const choiceBytes = 8
	u.routine(name, func() {
		u.op("LEAQ", "(SI)(DX*8)", "DX")
		u.op("PCALIGN", "$32")
		u.label("pair")
		for k := range 2 {
			dst, cond, yes, no := "AX", "BX", "R8", "R9"
			for i, r := range [][2]string{{dst, cond}, {yes, no}} {
				u.op("MOVL", at(k*choiceBytes+4*i, "SI"), r[1])
				u.op("MOVWLZX", r[1], r[0])
				u.op("SHRL", "$16", r[1])
				u.op("SHLL", "$3", r[0])
				u.op("SHLL", "$3", r[1])
			}
			for part := 0; part < maskBytes; part += u.width {
				mask := func(r string) string { return indexed(part, "DI", r, 8) }
				u.op("VMOVUPS", mask(yes), u.v(0))
				switch {
				case u.wide():
					u.op("VMOVUPS", mask(no), "Z1")
					u.op("VPTERNLOGD", "$0xe4", mask(cond), "Z1", "Z0") // cond ? Z0 : Z1
				case nested:
					u.op("VPAND", mask(cond), "Y0", "Y0")
					u.op("VPOR", mask(no), "Y0", "Y0")
				default:
					u.op("VPXOR", mask(no), "Y0", "Y0")
					u.op("VPAND", mask(cond), "Y0", "Y0")
					u.op("VPXOR", mask(no), "Y0", "Y0")
				}
				u.op("VMOVUPS", u.v(0), mask(dst))
			}
		}
		u.op("ADDQ", imm(2*choiceBytes), "SI")
		u.op("CMPQ", "SI", "DX")
		u.op("JB", "pair")
	}, arg{"masks *mask", "DI"}, arg{"choices *choice", "SI"}, arg{"n int", "DX"})
}

// count finds three planes in each round, from every mask, then every eighth, and so on. Each mask
// goes into the one register that its trailing zeros pick, and these are summed at the end.
func (u *unit) count() {
	parts := maskBytes / u.width
	sum := func(plane, part int) string { return u.v(plane*parts + part) }
	u.routine("count", func() {
		u.op("SHLQ", "$6", "DX")
		u.op("ADDQ", "SI", "DX")
		for round := range 4 {
			loop, done := fmt.Sprint("loop", round), fmt.Sprint("done", round)
			for r := range 3 * parts {
				u.bitwise("VPXOR", u.v(r), u.v(r), u.v(r))
			}
			u.op("MOVQ", "SI", "AX")
			u.label(loop)
			for _, plane := range []int{0, 1, 0, 2} {
				u.op("ADDQ", imm(maskBytes<<(3*round)), "AX")
				u.op("CMPQ", "AX", "DX")
				u.op("JAE", done)
				for part := range parts {
					u.bitwise("VPXOR", at(part*u.width, "AX"), sum(plane, part), sum(plane, part))
				}
			}
			u.op("JMP", loop)
			u.label(done)
			for plane := 2; plane >= 0; plane-- {
				for part := range parts {
					if plane < 2 {
						u.bitwise("VPXOR", sum(plane+1, part), sum(plane, part), sum(plane, part))
					}
					u.op("VMOVUPS", sum(plane, part), at((3*round+plane)*maskBytes+part*u.width, "DI"))
				}
			}
		}
	}, arg{"planes *[leafBits]mask", "DI"}, arg{"reached *mask", "SI"}, arg{"leaves int", "DX"})
}

// descend takes the twigs from the last, so that each one's rows are those that get as far as it, less
// those that got as far as the one before. Registers 0 to 3 of each part hold the three planes and those.
func (u *unit) descend() {
	const twigBytes = 16
	splits := []string{"AX", "BX", "CX", "R8", "R9", "R10", "R11"}
	parts := maskBytes / u.width
	u.routine("descend", func() {
		for r := range 4 * parts {
			u.bitwise("VPXOR", u.v(r), u.v(r), u.v(r))
		}
		u.op("SHLQ", "$6", "DX")
		u.op("PCALIGN", "$32")
		u.label("twig")
		for i, r := range splits {
			u.op("MOVWLZX", at(2*i, "R12"), r)
			u.op("SHLL", "$6", r)
		}
		for part := range parts {
			split := func(i int) string { return indexed(part*u.width, "R13", splits[i], 1) }
			plane := func(bit int) string { return u.v(4*part + bit) }
			rows, beyond := u.v(8), u.v(4*part+3)
			u.op("VMOVUPS", indexed(part*u.width-maskBytes, "SI", "DX", 1), u.v(9))
			u.bitwise("VPXOR", u.v(9), beyond, rows)
			u.op("VMOVAPS", u.v(9), beyond)
			if u.wide() {
				u.twigByChoices(rows, split, plane)
			} else {
				u.twigByShares(rows, split, plane)
			}
		}
		u.op("ADDQ", imm(twigBytes), "R12")
		u.op("SUBQ", imm(maskBytes), "DX")
		u.op("JG", "twig")
		for part := range parts {
			for bit := range 3 {
				u.op("VMOVUPS", u.v(4*part+bit), at(bit*maskBytes+part*u.width, "DI"))
			}
		}
	}, arg{"planes *[3]mask", "DI"}, arg{"masks *mask", "R13"}, arg{"reached *mask", "SI"}, arg{"twigs *twig", "R12"}, arg{"n int", "DX"})
}

// twigByChoices picks, for every row, the split that it meets at each level.
func (u *unit) twigByChoices(rows string, split, plane func(int) string) {
	const ifElseInPlace, orAnd = "$0xb8", "$0xf8" // a = b ? c : a, and a |= b & c
	for i, r := range []string{"Z10", "Z11", "Z12", "Z13", "Z14"} {
		u.op("VMOVUPS", split([]int{0, 1, 2, 3, 5}[i]), r)
	}
	u.op("VPTERNLOGD", ifElseInPlace, split(4), "Z11", "Z13")
	u.op("VPTERNLOGD", ifElseInPlace, split(6), "Z12", "Z14")
	u.op("VPTERNLOGD", ifElseInPlace, "Z14", "Z10", "Z13")
	u.op("VPTERNLOGD", ifElseInPlace, "Z12", "Z10", "Z11")
	for bit, r := range []string{"Z13", "Z11", "Z10"} {
		u.op("VPTERNLOGD", orAnd, r, rows, plane(bit))
	}
}

// twigByShares shares out the rows among the nodes, which takes fewer operations of two inputs.
func (u *unit) twigByShares(rows string, split, plane func(int) string) {
	var share func(node, level int, rows string)
	share = func(node, level int, rows string) {
		right := u.v(10 + level)
		u.op("VPAND", split(node), rows, right)
		u.op("VPOR", right, plane(2-level), plane(2-level))
		if level < 2 {
			u.op("VPXOR", right, rows, rows)
			share(2*node+1, level+1, rows)
			share(2*node+2, level+1, right)
		}
	}
	share(0, 0, rows)
}
