#include "textflag.h"

// func applyAVX2(g gate, dst, a, b []byte)
TEXT ·applyAVX2(SB), NOSPLIT, $0-96
	VPBROADCASTQ g_invertA+0(FP), Y2
	VPBROADCASTQ g_invertB+8(FP), Y3
	VPBROADCASTQ g_invertOutput+16(FP), Y4
	MOVQ         dst_base+24(FP), DI
	MOVQ         dst_len+32(FP), CX
	MOVQ         a_base+48(FP), SI
	MOVQ         b_base+72(FP), DX
	MOVL         $32, AX            // the end of the next stride
	JMP          check

next32:
	VPXOR   -32(SI)(AX*1), Y2, Y0
	VPXOR   -32(DX)(AX*1), Y3, Y1
	VPAND   Y1, Y0, Y0
	VPXOR   Y4, Y0, Y0
	VMOVDQU Y0, -32(DI)(AX*1)
	ADDQ    $32, AX

check:
	CMPQ AX, CX
	JLE  next32
	VZEROUPPER
	RET
