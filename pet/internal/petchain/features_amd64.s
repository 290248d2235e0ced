//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The two bytes of a hit that hold each count, and the shift that brings it to bit 0.
DATA countBytes<>+0(SB)/8, $0x80800a0980800908
DATA countBytes<>+8(SB)/8, $0x80800d0c80800c0b
GLOBL countBytes<>(SB), RODATA|NOPTR, $16
DATA countShifts<>+0(SB)/8, $0x0000000400000000
DATA countShifts<>+8(SB)/8, $0x0000000400000000
GLOBL countShifts<>(SB), RODATA|NOPTR, $16

DATA ramp<>+0(SB)/8, $0x0000000100000000
DATA ramp<>+8(SB)/8, $0x0000000300000002
DATA ramp<>+16(SB)/8, $0x0000000500000004
DATA ramp<>+24(SB)/8, $0x0000000700000006
GLOBL ramp<>(SB), RODATA|NOPTR, $32

#define SPLAT(BITS, X, V) \
	MOVL         $(BITS), AX; \
	VMOVD        AX, X; \
	VPBROADCASTD X, V

// DIE sets R to 16 x the die of the hit at SI + OFFSET.
#define DIE(OFFSET, R) \
	MOVBLZX 14(SI)(OFFSET*1), R; \
	SHLL    $4, R; \
	ANDL    $0xf0, R

// The loops run over all of a tray's hits or singles, because one over each single's own hits would be
// mispredicted once a single.
//
// func describeAVX2(t *tray)
TEXT ·describeAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	MOVQ tray_rows(DI), R8
	MOVQ tray_width(DI), R9
	SHLQ $2, R9             // bytes in a row

	SPLAT(0xbf800000, X0, Y0) // Missing
	MOVQ R8, BX
	MOVQ tray_clusters+8(DI), CX

blank:
	VMOVUPS Y0, (BX)
	VMOVUPS Y0, 32(BX)
	VMOVUPS Y0, 64(BX)
	VMOVUPS Y0, 96(BX)
	VMOVUPS Y0, 128(BX)
	VMOVUPS Y0, 160(BX)
	VMOVUPS Y0, 192(BX)
	VMOVUPS Y0, 224(BX)
	ADDQ    R9, BX
	DECQ    CX
	JNZ     blank

	VBROADCASTI128 countBytes<>(SB), Y8
	VBROADCASTI128 countShifts<>(SB), Y9
	SPLAT(0xfff, X10, Y10)
	SPLAT(0x3f800000, X11, Y11)         // 1
	SPLAT(0x3f000000, X12, Y12)         // 1/2
	SPLAT(0x3e2aaaab, X13, Y13)         // 1/6
	MOVQ           tray_hits(DI), SI
	MOVQ           tray_hits+8(DI), R10
	SHLQ           $4, R10
	SUBQ           $16, R10             // the last hit's offset
	MOVQ           tray_sensor(DI), R11
	XORL           CX, CX

	// CX and DX are the offsets of two hits, or twice that of the last. AX and BX are 16 x their dies.
correct:
	LEAQ        16(CX), DX
	CMPQ        DX, R10
	CMOVQGT     R10, DX
	DIE(CX, AX)
	DIE(DX, BX)
	VMOVDQU     (SI)(CX*1), X0
	VINSERTI128 $1, (SI)(DX*1), Y0, Y0
	VMOVUPS     sensor_perCell(R11)(AX*1), X1
	VINSERTF128 $1, sensor_perCell(R11)(BX*1), Y1, Y1
	VMOVUPS     sensor_gain(R11)(AX*1), X2
	VINSERTF128 $1, sensor_gain(R11)(BX*1), Y2, Y2
	VPSHUFB     Y8, Y0, Y0
	VPSRLVD     Y9, Y0, Y0
	VPAND       Y10, Y0, Y0
	VCVTDQ2PS   Y0, Y0
	VMULPS      Y0, Y1, Y1
	VMINPS      Y11, Y1, Y1                           // u
	VMULPS      Y2, Y0, Y0
	VMULPS      Y12, Y1, Y2
	VSUBPS      Y2, Y11, Y2
	VMULPS      Y2, Y0, Y0
	VMULPS      Y13, Y1, Y2
	VSUBPS      Y11, Y2, Y2
	VMULPS      Y1, Y2, Y2
	VADDPS      Y11, Y2, Y2
	VDIVPS      Y2, Y0, Y0
	VCVTPS2DQ   Y0, Y0
	VMOVDQU     Y0, tray_photons(DI)(CX*1)
	ADDQ        $32, CX
	CMPQ        CX, R10
	JLE         correct

	XORL CX, CX
	LEAQ tray_owner(DI), R11

	// CX the hit's offset, AX 16 x its die, R11 its owner, BX the owner's row, DX the owner's sums.
gather:
	DIE(CX, AX)
	MOVBLZX   (R11), BX
	IMUL3L    $sums__size, BX, DX
	LEAQ      tray_sums(DI)(DX*1), DX
	IMULQ     R9, BX
	ADDQ      R8, BX
	VMOVDQU   tray_photons(DI)(CX*1), X0
	VCVTDQ2PS X0, X1
	VMOVUPS   X1, (BX)(AX*1)

	MOVL    AX, BX
	ANDL    $0x30, BX
	VPADDD  sums_columns(DX)(BX*1), X0, X1
	VMOVDQU X1, sums_columns(DX)(BX*1)
	MOVL    AX, BX
	SHRL    $6, BX
	ADDL    BX, BX
	VPADDD  sums_rows(DX)(BX*8), X0, X1
	VMOVDQU X1, sums_rows(DX)(BX*8)

	VPSLLD  $const_placeBits, X0, X0
	VPOR    (tray_places+places_channel)(DI)(AX*1), X0, X1
	VPMAXSD sums_topChannel(DX), X1, X1
	VMOVDQU X1, sums_topChannel(DX)
	VPSHUFD $0x4e, X0, X1
	VPADDD  X1, X0, X0
	VPSHUFD $0xb1, X0, X1
	VPADDD  X1, X0, X0
	VPOR    (tray_places+places_die)(DI)(AX*1), X0, X0
	VPMAXSD sums_topDie(DX), X0, X0
	VMOVDQU X0, sums_topDie(DX)
	MOVL    (tray_places+places_bit)(DI)(AX*1), BX
	ORL     BX, sums_dies(DX)

	INCQ R11
	ADDQ $16, CX
	CMPQ CX, R10
	JLE  gather

	VMOVDQU   ramp<>(SB), Y8
	VPXOR     Y9, Y9, Y9
	SPLAT(const_placeMask, X10, X10)
	SPLAT(400, X11, X11)               // hundredths of a line from column to column
	VCVTDQ2PD X11, X11
	SPLAT(const_firstColumn, X12, X12)
	SPLAT(const_middle, X13, X13)
	MOVQ      tray_clusters(DI), SI
	MOVQ      tray_clusters+8(DI), CX
	LEAQ      tray_sums(DI), DX

	// R8 the row, SI the cluster, DX the sums.
single:
	// A die's channels 0 and 2 are one column, and 0 and 1 one row. Y0 gets the columns, and Y1 the rows.
	VMOVDQU     sums_columns(DX), Y2
	VMOVDQU     (sums_columns+32)(DX), Y3
	VPUNPCKLQDQ Y3, Y2, Y0
	VPUNPCKHQDQ Y3, Y2, Y2
	VPADDD      Y2, Y0, Y0
	VPERMQ      $0xd8, Y0, Y0
	VMOVDQU     sums_rows(DX), Y1
	VPHADDD     (sums_rows+32)(DX), Y1, Y1
	VPERMQ      $0xd8, Y1, Y1

	// X2 gets the moments in x and y, and X3 the photons twice.
	VPMULLD      Y8, Y0, Y2
	VPMULLD      Y8, Y1, Y3
	VPHADDD      Y3, Y2, Y2
	VPHADDD      Y1, Y0, Y3
	VPHADDD      Y3, Y2, Y2
	VEXTRACTI128 $1, Y2, X3
	VPADDD       X3, X2, X2
	VPSHUFD      $0xee, X2, X3
	VMOVD        X3, Cluster_Photons(SI)

	// At these sizes a quotient of float64 rounds down as that of the integers does.
	VCVTDQ2PD   X2, X2
	VCVTDQ2PD   X3, X4
	VMULPD      X11, X2, X2
	VDIVPD      X4, X2, X2
	VCVTTPD2DQX X2, X2
	VPADDD      X12, X2, X2
	VPCMPEQD    X9, X3, X3
	VPBLENDVB   X3, X13, X2, X2
	VPACKUSDW   X2, X2, X3
	VMOVD       X3, Cluster_Centre(SI)

	// X3 gets the hottest die and channel.
	VMOVDQU    sums_topChannel(DX), X3
	VPSHUFD    $0x4e, X3, X4
	VPMAXSD    X4, X3, X3
	VPSHUFD    $0xb1, X3, X4
	VPMAXSD    X4, X3, X3
	VPBLENDD   $1, sums_topDie(DX), X3, X3
	VPANDN     X10, X3, X3
	VPEXTRB    $4, X3, Cluster_Hottest(SI)
	VCVTDQ2PS  X3, X3
	VMOVQ      X3, (4*const_hottestDie)(R8)
	MOVL       sums_dies(DX), AX
	MOVW       AX, Cluster_Dies(SI)

	CMPQ      R9, $(4*const_Set2)
	JNE       next
	VCVTDQ2PS X2, X2
	VCVTDQ2PS Y0, Y0
	VCVTDQ2PS Y1, Y1
	VMOVQ     X2, (4*const_centreX)(R8)
	VMOVUPS   Y0, (4*const_columnSums)(R8)
	VMOVUPS   Y1, (4*const_columnSums+32)(R8)

next:
	VMOVDQU Y9, sums_columns(DX)
	VMOVDQU Y9, (sums_columns+32)(DX)
	VMOVDQU Y9, sums_rows(DX)
	VMOVDQU Y9, (sums_rows+32)(DX)
	VMOVDQU Y9, sums_topChannel(DX)    // and topDie
	MOVL    $0, sums_dies(DX)
	ADDQ    R9, R8
	ADDQ    $Cluster__size, SI
	ADDQ    $sums__size, DX
	DECQ    CX
	JNZ     single

	VZEROUPPER
	RET
