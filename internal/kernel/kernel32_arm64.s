//go:build !purego && gc

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"

#define BY_PRECISION(single, double) single
#define SIZE 4

#define WIDTH 0
#define SHIFT 2
#define move1 FMOVS

#define vExponent(a, d) unary(xSHL|(32+23)<<16, a, d)
#define vExponentOf(a, d) unary(xUSHR|(64-23)<<16, a, d)
#define across(code, pairwise, v) foldHalves(code, v(NUMBER)); pairUp(pairwise, v(NUMBER)); pairUp(pairwise, v(NUMBER)); spread(4, v)
#define addSums4(from, to) \
	foldHalves(xFADD, 0); foldHalves(xFADD, 1); foldHalves(xFADD, 2); foldHalves(xFADD, 3); \
	emit(xFADDP, 0, 1, 0); emit(xFADDP, 2, 3, 2); emit(xFADDP, 0, 2, 0); \
	FMOVQ (from), F1; emit(xFADD, 0, 1, 0); FMOVQ F0, (to)
#define transpose4(from, fromRow, to, toRow) \
	ADD fromRow, from, ADDR; FMOVQ (from), F0; FMOVQ (ADDR), F1; \
	ADD fromRow, ADDR; FMOVQ (ADDR), F2; ADD fromRow, ADDR; FMOVQ (ADDR), F3; \
	VZIP1 V2.S4, V0.S4, V4.S4; VZIP2 V2.S4, V0.S4, V5.S4; VZIP1 V3.S4, V1.S4, V6.S4; VZIP2 V3.S4, V1.S4, V7.S4; \
	VZIP1 V6.S4, V4.S4, V0.S4; VZIP2 V6.S4, V4.S4, V1.S4; VZIP1 V7.S4, V5.S4, V2.S4; VZIP2 V7.S4, V5.S4, V3.S4; \
	ADD toRow, to, ADDR; FMOVQ F0, (to); FMOVQ F1, (ADDR); \
	ADD toRow, ADDR; FMOVQ F2, (ADDR); ADD toRow, ADDR; FMOVQ F3, (ADDR)

#define wWidenN(p, j)  ADD j<<2, p, ADDR; FMOVQ (ADDR), F0; emit(xFCVTL2, 0, 0, 16); emit(xFCVTL, 0, 0, 0)
#define wWiden1(p, j)  FMOVS (p)(j<<2), F0; FCVTSD F0, F0; spread(8, Q0)
#define wNarrowN(p, j) emit(xFCVTN, 0, 0, 15); emit(xFCVTN2, 16, 0, 15); ADD j<<2, p, ADDR; FMOVQ F15, (ADDR)
#define wNarrow1(p, j) FCVTDS F0, F15; FMOVS F15, (p)(j<<2)

#include "kernel_asm.h"

// func kernelTable32() *kernelTable
TEXT ·kernelTable32(SB), NOSPLIT, $0-8
	MOVD $kernels<>(SB), TMP
	MOVD TMP, ret+0(FP)
	RET
