//go:build !purego && gc

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"

// func runVectors(first unsafe.Pointer, in, out *float64) (stopped unsafe.Pointer)
TEXT ·runVectors(SB), NOSPLIT|NOFRAME, $0-32
	MOVD first+0(FP), OP
	MOVD $first+0(FP), ARGS
	dispatch
