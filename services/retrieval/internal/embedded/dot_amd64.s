#include "textflag.h"

// func dotAVX2(query *int16, row *int8, n int) int32
TEXT ·dotAVX2(SB), NOSPLIT, $0-28
	MOVQ  query+0(FP), SI
	MOVQ  row+8(FP), DI
	MOVQ  n+16(FP), CX
	VPXOR Y0, Y0, Y0

next:
	PREFETCHT0 2048(DI)
	VPMOVSXBW  (DI), Y1
	VPMOVSXBW  16(DI), Y2
	VPMADDWD   (SI), Y1, Y1
	VPMADDWD   32(SI), Y2, Y2
	VPADDD     Y1, Y2, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $64, SI
	ADDQ       $32, DI
	SUBQ       $32, CX
	JG         next

	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, AX
	VZEROUPPER
	MOVL         AX, ret+24(FP)
	RET
