//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA lanes<>+0(SB)/8, $0x0000000100000000
DATA lanes<>+8(SB)/8, $0x0000000300000002
DATA lanes<>+16(SB)/8, $0x0000000500000004
DATA lanes<>+24(SB)/8, $0x0000000700000006
DATA lanes<>+32(SB)/8, $0x0000000900000008
DATA lanes<>+40(SB)/8, $0x0000000b0000000a
DATA lanes<>+48(SB)/8, $0x0000000d0000000c
DATA lanes<>+56(SB)/8, $0x0000000f0000000e
DATA lanes<>+64(SB)/4, $16
GLOBL lanes<>(SB), RODATA|NOPTR, $68

// FLATTEN is the loop over items. START loads the vectors for the row at SI, and STORE writes the
// next flattenStep pairs at position DX. The first STORE is unconditional, so that ranges of
// ordinary lengths, empty ones included, take no branch that depends on the length.
//
// AX item, BX end, CX pairs, SI row, R8 stride, R9 length, R10 zero, DI the flattener.
#define FLATTEN(START, STORE) \
	MOVQ    flattener_item(DI), AX; \
	MOVQ    flattener_end(DI), BX; \
	MOVQ    flattener_pairs(DI), CX; \
	MOVQ    flattener_stride(DI), R8; \
	MOVQ    AX, SI; \
	IMULQ   R8, SI; \
	ADDQ    flattener_rows(DI), SI; \
	XORL    R10, R10; \
next: \
	CMPQ    AX, BX; \
	JGE     done; \
	CMPQ    CX, $const_chunkPairs; \
	JGE     done; \
	MOVLQSX (SI), DX; \
	MOVLQSX 4(SI), R9; \
	SUBQ    DX, R9; \
	CMOVQLT R10, R9; \
	CMPQ    R9, $const_longRange; \
	JGT     done; \
	START; \
	MOVQ    CX, DX; \
	ADDQ    R9, CX; \
more: \
	STORE; \
	ADDQ    $const_flattenStep, DX; \
	CMPQ    DX, CX; \
	JLT     more; \
	INCQ    AX; \
	ADDQ    R8, SI; \
	JMP     next; \
done: \
	MOVQ    AX, flattener_item(DI); \
	MOVQ    CX, flattener_pairs(DI); \
	VZEROUPPER

// Vector 0 is the item, 1 the candidates, 2 the lane numbers and 3 the number of lanes.
#define START256 \
	VMOVD        AX, X0; \
	VPBROADCASTD X0, Y0; \
	VPBROADCASTD (SI), Y1; \
	VPADDD       Y2, Y1, Y1

#define PUT256(offset) \
	VMOVDQU Y0, (flattener_items+offset)(DI)(DX*4); \
	VMOVDQU Y1, (flattener_candidates+offset)(DI)(DX*4); \
	VPADDD  Y3, Y1, Y1

#define STORE256 PUT256(0); PUT256(32); PUT256(64); PUT256(96)

#define START512 \
	VPBROADCASTD AX, Z0; \
	VPADDD.BCST  (SI), Z2, Z1

#define PUT512(offset) \
	VMOVDQU32 Z0, (flattener_items+offset)(DI)(DX*4); \
	VMOVDQU32 Z1, (flattener_candidates+offset)(DI)(DX*4); \
	VPADDD    Z3, Z1, Z1

#define STORE512 PUT512(0); PUT512(64)

// func flattenAVX2(f *flattener)
TEXT ·flattenAVX2(SB), NOSPLIT, $0-8
	MOVQ         f+0(FP), DI
	VMOVDQU      lanes<>(SB), Y2
	VPBROADCASTD lanes<>+32(SB), Y3
	FLATTEN(START256, STORE256)
	RET

// func flattenAVX512(f *flattener)
TEXT ·flattenAVX512(SB), NOSPLIT, $0-8
	MOVQ         f+0(FP), DI
	VMOVDQU32    lanes<>(SB), Z2
	VPBROADCASTD lanes<>+64(SB), Z3
	FLATTEN(START512, STORE512)
	RET
