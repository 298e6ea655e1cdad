//go:build !purego && gc

#include "go_asm.h"
#include "textflag.h"
#include "kernel_arm64.h"

#define BY_PRECISION(single, double) double
#define SIZE 8
#define FLOAT64

#define WIDTH DOUBLE
#define SHIFT 3
#define move1 FMOVD

#define vExponent(a, d) unary(xSHL|(64+52)<<16, a, d)
#define vExponentOf(a, d) unary(xUSHR|(128-52)<<16, a, d)
#define across(code, pairwise, v) foldHalves(code, v(NUMBER)); pairUp(pairwise, v(NUMBER)); spread(8, v)
#define addSums4(from, to) \
	foldHalves(xFADD, 0); foldHalves(xFADD, 1); foldHalves(xFADD, 2); foldHalves(xFADD, 3); \
	emit(xFADDP|DOUBLE, 0, 1, 0); emit(xFADDP|DOUBLE, 2, 3, 16); \
	vLoad(0, from, Q1); vAdd(Q0, Q1, Q0); vStore(Q0, 0, to)
#define transpose4(from, fromRow, to, toRow) \
	ADD fromRow, from, ADDR; vLoad(0, from, Q0); vLoad(0, ADDR, Q1); \
	ADD fromRow, ADDR; vLoad(0, ADDR, Q2); ADD fromRow, ADDR; vLoad(0, ADDR, Q3); \
	VZIP1 V1.D2, V0.D2, V4.D2; VZIP1 V3.D2, V2.D2, V20.D2; VZIP2 V1.D2, V0.D2, V5.D2; VZIP2 V3.D2, V2.D2, V21.D2; \
	VZIP1 V17.D2, V16.D2, V6.D2; VZIP1 V19.D2, V18.D2, V22.D2; VZIP2 V17.D2, V16.D2, V7.D2; VZIP2 V19.D2, V18.D2, V23.D2; \
	ADD toRow, to, ADDR; vStore(Q4, 0, to); vStore(Q5, 0, ADDR); \
	ADD toRow, ADDR; vStore(Q6, 0, ADDR); ADD toRow, ADDR; vStore(Q7, 0, ADDR)

#define wWidenN(p, j)  wLoadN(p, j, Q0)
#define wWiden1(p, j)  wLoad1(p, j, Q0)
#define wNarrowN(p, j) wStoreN(p, j)
#define wNarrow1(p, j) wStore1(p, j)

#include "kernel_asm.h"

// func kernelTable64() *kernelTable
TEXT ·kernelTable64(SB), NOSPLIT, $0-8
	MOVD $kernels<>(SB), TMP
	MOVD TMP, ret+0(FP)
	RET
