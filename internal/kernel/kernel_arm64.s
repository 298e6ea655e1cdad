//go:build !purego && gc

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"

// func runVectors(first unsafe.Pointer, kernels *kernelSet, in, out *float64) (stopped unsafe.Pointer)
TEXT ·runVectors(SB), NOSPLIT|NOFRAME, $0-40
	MOVD first+0(FP), OP
	MOVD kernels+8(FP), TMP
	MOVD $first+0(FP), ARGS
	MOVD kernelSet_table(TMP), TMP
	jumpByKind
