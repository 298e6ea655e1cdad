//go:build !purego && gc

#include "go_asm.h"
#include "textflag.h"
#include "kernel_amd64.h"
#include "avx2_amd64.h"
#include "float64_amd64.h"
#include "kernel_asm.h"

// func kernelTable64() *kernelTable
TEXT ·kernelTable64(SB), NOSPLIT, $0-8
	LEAQ kernels<>(SB), TMP
	MOVQ TMP, ret+0(FP)
	RET
