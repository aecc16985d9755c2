#include "textflag.h"

// spread gives each group of three bytes a word of four. The upper half is loaded four bytes early, so
// that the last load ends with the registers.
DATA spread<>+0(SB)/8, $0x8005040380020100
DATA spread<>+8(SB)/8, $0x800b0a0980080706
DATA spread<>+16(SB)/8, $0x8009080780060504
DATA spread<>+24(SB)/8, $0x800f0e0d800c0b0a
GLOBL spread<>(SB), RODATA|NOPTR, $32

// gather takes three bytes from each word of four.
DATA gather<>+0(SB)/8, $0x0908060504020100
DATA gather<>+8(SB)/8, $0x808080800e0d0c0a
GLOBL gather<>(SB), RODATA|NOPTR, $16

// func mergeAVX2(r *registers, from *dense)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-16
	MOVQ         r+0(FP), DI
	MOVQ         from+8(FP), SI
	VMOVDQU      spread<>(SB), Y4
	MOVL         $0x3f, AX
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5             // Y5 to Y8 select a register in each byte of a word
	VPSLLD       $8, Y5, Y6
	VPSLLD       $16, Y5, Y7
	VPSLLD       $24, Y5, Y8
	MOVL         $(16384/32), CX

next32:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 8(SI), Y0, Y0
	VPSHUFB     Y4, Y0, Y0
	VPSLLD      $2, Y0, Y1
	VPSLLD      $4, Y0, Y2
	VPSLLD      $6, Y0, Y3
	VPAND       Y5, Y0, Y0
	VPAND       Y6, Y1, Y1
	VPAND       Y7, Y2, Y2
	VPAND       Y8, Y3, Y3
	VPOR        Y1, Y0, Y0
	VPOR        Y3, Y2, Y2
	VPOR        Y2, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	DECL        CX
	JNZ         next32
	VZEROUPPER
	RET

// func packAVX2(to *dense, r *registers)
TEXT ·packAVX2(SB), NOSPLIT, $0-16
	MOVQ         to+0(FP), DI
	MOVQ         r+8(FP), SI
	MOVL         $0x40014001, AX    // the first of two bytes, plus the second << 6
	VMOVD        AX, X1
	VPBROADCASTD X1, X1
	MOVL         $0x10000001, AX    // the first of two such sums, plus the second << 12
	VMOVD        AX, X2
	VPBROADCASTD X2, X2
	VMOVDQU      gather<>(SB), X3
	MOVL         $(16384/16), CX

next16:
	VPMADDUBSW (SI), X1, X0
	VPMADDWD   X2, X0, X0
	VPSHUFB    X3, X0, X0
	VMOVQ      X0, (DI)
	VPEXTRD    $2, X0, 8(DI)
	ADDQ       $16, SI
	ADDQ       $12, DI
	DECL       CX
	JNZ        next16
	RET
