//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// Places only rise, so their sum, in DX, stays the same only once all are leaves.
TEXT ·descendSSE(SB), NOSPLIT, $0-40
	MOVQ at+0(FP), AX
	MOVQ steps+16(FP), DI
	MOVQ row+24(FP), SI
	MOVQ depth+32(FP), BX
	MOVQ $-1, DX

level:
	MOVQ trees+8(FP), CX
	MOVQ DX, R11
	XORL DX, DX
	PCALIGN $32

tree:
	MOVL    -4(AX)(CX*4), R8
	ADDL    R8, R8
	MOVL    step_feature(DI)(R8*8), R9
	MOVL    step_next(DI)(R8*8), R10
	MOVSS   (SI)(R9*4), X0
	MULSS   step_sign(DI)(R8*8), X0
	UCOMISS step_edge(DI)(R8*8), X0 // carries if less, or unordered
	ADCL    $0, R10
	MOVL    R10, -4(AX)(CX*4)
	ADDQ    R10, DX
	SUBQ    $1, CX
	JNZ     tree

	CMPQ DX, R11
	JEQ  done
	SUBQ $1, BX
	JNZ  level

done:
	RET
