//go:build !purego && gc

#include "go_asm.h"
#include "textflag.h"
#include "kernel_amd64.h"

// func runVectors(first unsafe.Pointer, in, out *float64) (stopped unsafe.Pointer)
TEXT ·runVectors(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ first+0(FP), OP
	LEAQ first+0(FP), ARGS
	dispatch

// func cpuid(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32)
TEXT ·cpuid(SB), NOSPLIT, $0-24
	MOVL leaf+0(FP), AX
	MOVL subleaf+4(FP), CX
	CPUID
	MOVL AX, eax+8(FP)
	MOVL BX, ebx+12(FP)
	MOVL CX, ecx+16(FP)
	MOVL DX, edx+20(FP)
	RET

// func xgetbv() uint32
TEXT ·xgetbv(SB), NOSPLIT, $0-4
	XORL CX, CX
	XGETBV
	MOVL AX, ret+0(FP)
	RET
