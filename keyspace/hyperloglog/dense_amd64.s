#include "textflag.h"

// spread makes two halfwords of each group of three bytes: its first two bytes, and its last two. The
// upper half is loaded four bytes early, so that the last load ends with the registers.
DATA spread<>+0(SB)/8, $0x0504040302010100
DATA spread<>+8(SB)/8, $0x0b0a0a0908070706
DATA spread<>+16(SB)/8, $0x0908080706050504
DATA spread<>+24(SB)/8, $0x0f0e0e0d0c0b0b0a
GLOBL spread<>(SB), RODATA|NOPTR, $32

// gather takes three bytes from each word of four.
DATA gather<>+0(SB)/8, $0x0908060504020100
DATA gather<>+8(SB)/8, $0x808080800e0d0c0a
GLOBL gather<>(SB), RODATA|NOPTR, $16

// join puts the six words that are left together, and repeats two, so that the halves are stored overlapping.
DATA join<>+0(SB)/8, $0x0605040204020100
GLOBL join<>(SB), RODATA|NOPTR, $8

// func mergeAVX2(r *registers, from *dense)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-16
	MOVQ         r+0(FP), DI
	MOVQ         from+8(FP), SI
	VMOVDQU      spread<>(SB), Y4
	MOVL         $0x00010010, AX    // the first of two halfwords << 4, so that each has a pair in its upper 12 bits
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5
	MOVL         $0x3f, AX
	VMOVD        AX, X6
	VPBROADCASTW X6, Y6             // Y6 and Y7 select a register in each byte of a halfword
	VPSLLW       $8, Y6, Y7
	MOVL         $(16384/32), CX

next32:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 8(SI), Y0, Y0
	VPSHUFB     Y4, Y0, Y0
	VPMULLW     Y5, Y0, Y0
	VPSRLW      $2, Y0, Y1
	VPSRLW      $4, Y0, Y0
	VPAND       Y7, Y1, Y1
	VPAND       Y6, Y0, Y0
	VPOR        Y1, Y0, Y0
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
	MOVQ           to+0(FP), DI
	MOVQ           r+8(FP), SI
	MOVL           $0x40014001, AX  // the first of two bytes, plus the second << 6
	VMOVD          AX, X1
	VPBROADCASTD   X1, Y1
	MOVL           $0x10000001, AX  // the first of two such sums, plus the second << 12
	VMOVD          AX, X2
	VPBROADCASTD   X2, Y2
	VBROADCASTI128 gather<>(SB), Y3
	VPMOVZXBD      join<>(SB), Y4
	MOVL           $(16384/32), CX

next32:
	VPMADDUBSW   (SI), Y1, Y0
	VPMADDWD     Y2, Y0, Y0
	VPSHUFB      Y3, Y0, Y0
	VPERMD       Y0, Y4, Y0
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, 8(DI)
	ADDQ         $32, SI
	ADDQ         $24, DI
	DECL         CX
	JNZ          next32
	VZEROUPPER
	RET

// func countAVX2(r *registers, rank uint8) (counts uint64)
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ         r+0(FP), SI
	VPBROADCASTB rank+8(FP), Y0     // Y0 to Y3 have a rank in every byte
	VPCMPEQB     Y8, Y8, Y8
	VPSUBB       Y8, Y0, Y1
	VPSUBB       Y8, Y1, Y2
	VPSUBB       Y8, Y2, Y3
	VPXOR        Y9, Y9, Y9         // stays zero
	VPXOR        Y10, Y10, Y10      // has four counts in each quarter
	MOVL         $4, DX

nextQuarter:
	VPXOR Y4, Y4, Y4                // Y4 to Y7 count in every byte, so they take only a quarter of the registers
	VPXOR Y5, Y5, Y5
	VPXOR Y6, Y6, Y6
	VPXOR Y7, Y7, Y7
	MOVL  $(16384/4/32), CX

next32:
	VMOVDQU  (SI), Y8
	VPCMPEQB Y0, Y8, Y11
	VPCMPEQB Y1, Y8, Y12
	VPCMPEQB Y2, Y8, Y13
	VPCMPEQB Y3, Y8, Y14
	VPSUBB   Y11, Y4, Y4
	VPSUBB   Y12, Y5, Y5
	VPSUBB   Y13, Y6, Y6
	VPSUBB   Y14, Y7, Y7
	ADDQ     $32, SI
	DECL     CX
	JNZ      next32

	VPSADBW Y9, Y4, Y4
	VPSADBW Y9, Y5, Y5
	VPSADBW Y9, Y6, Y6
	VPSADBW Y9, Y7, Y7
	VPSLLQ  $16, Y5, Y5
	VPSLLQ  $32, Y6, Y6
	VPSLLQ  $48, Y7, Y7
	VPADDQ  Y4, Y10, Y10
	VPADDQ  Y5, Y10, Y10
	VPADDQ  Y6, Y10, Y10
	VPADDQ  Y7, Y10, Y10
	DECL    DX
	JNZ     nextQuarter

	VEXTRACTI128 $1, Y10, X0
	VPADDQ       X0, X10, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, counts+16(FP)
	VZEROUPPER
	RET
