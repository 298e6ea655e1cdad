// The vector kernels, written once for both precisions and both architectures.
// op.go gives their equations, and portable.go leads to their twins. Each kernel
// ends by jumping to that of the next op, until that is an opGo.
//
// Registers
//	OP, ARGS             the current op, and the asmCall
//	PA PB PC_ PD PE PF   pointers, the first four mostly into a, b, c and d
//	S1 S2 S3             strides, in bytes
//	CI, CJ, TMP          the outer and the inner counter, and a spare
//	Q0 to Q14            vectors of 32 bytes
//
// Operations, which each architecture's header defines. The result comes last.
//	iLoad iStore iSet iCopy iAdd iMul iAddN iOffset iAnd iAndN   integers
//	iShiftIn(n, a, r)           r = r<<n | a
//	iLowestBit(a, r)            r = the number of the lowest bit that is set in a
//	clearLowestBit(r, spare, to)   and branch if any is left
//	iAddScaled(a, BYn, b, r)    r = a·n + b
//	iBytes(field, r)            r = a field of the op, times SIZE
//	ifLess ifEqual ifLessN ifEqualN ifZero unlessZero unlessAll   branches
//	countDown(n, r, to)         r −= n, and branch if r > 0
//	prefetch(p, i)              of the float64 at index i
//	dispatch, leave             jump to the kernel of OP; return to Go
//	vLoad vStore (At: indexed) vSplat vStoreFirst vZero vOnes vCopy
//	vAdd vSub vMul vDiv vSqrt vAnd vOr vXor vLess vAtMost vDiffers vSumAcross vMaxAcross
//	vMax(a, b, d), vMin         a NaN in b comes through
//	vFMA(a, b, d), vFMS         d += a·b, d −= a·b
//	with(F, a, at, p, d)        F(a, the vector at p+at, d); wWith likewise
//	vHorner(x, at, p, d)        d = d·x + the vector at p+at
//	vBits(mask, r)              a bit for each lane; needs BITS_SETUP, which uses PF and Q13
//	uSplat uAdd uMul uShiftRight uLess   on lanes of 32 bits; uLess takes them as signed
//	vExponent(a, d)             moves the low bits of a into the exponent; vExponentOf moves them back
//	vFlush(sign, tiny, v)       v = 0 where |v| < tiny; sign holds −0
//	scalar scalar1 scalar2 scalarAt   pick the value at p+at, p+i, p+2i or p[i] for the next two
//	scalarFMA, scalarFMAFrom    d += that value · a vector; the second may use Q14
//	scalarFMAAt(at, p, i, d)    likewise, with the vector at p+i+at
//	addSums4(from, to)          to[0:4] = from[0:4] + the sums of Q0 to Q3
//	transpose4                  transposes a 4×4 block
//	wLoad wStore wAdd wSub wMul wAtMost   float64, on 4 values or 1 at index j
//	wWiden, wNarrow             load or store Q0 as float64, from or to SIZE bytes

#define KERNEL(name)  TEXT name<>(SB), NOSPLIT|NOFRAME, $0-0
#define get(field, r) iLoad(field, OP, r)
#define K(constant)   ((constant)*32)

#define NEXT          iAddN(asmOp__size, OP); dispatch
#define CONSTANTS     iLoad(asmCall_kernels, ARGS, PF); iLoad(kernelSet_constants, PF, PF)

KERNEL(stop)
	iStore(OP, asmCall_stopped, ARGS)
	leave

#include "math_asm.h"
#include "product_asm.h"
#include "sparse_asm.h"
#include "element_asm.h"
#include "move_asm.h"
#include "slice_asm.h"
#ifdef FLOAT64
#include "curve_asm.h"
#endif

// The table of kernels, which must be in the order of opKind.
#define ENTRY(kind, name) DATA kernels<>+(8*kind)(SB)/8, $name<>(SB)
ENTRY(const_opTile1x1, tile1x1); ENTRY(const_opTile2x1, tile2x1); ENTRY(const_opTile3x1, tile3x1)
ENTRY(const_opTile4x1, tile4x1); ENTRY(const_opTile5x1, tile5x1); ENTRY(const_opTile6x1, tile6x1)
ENTRY(const_opTile1x2, tile1x2); ENTRY(const_opTile2x2, tile2x2); ENTRY(const_opTile3x2, tile3x2)
ENTRY(const_opTile4x2, tile4x2); ENTRY(const_opTile5x2, tile5x2); ENTRY(const_opTile6x2, tile6x2)
ENTRY(const_opTile1x3, tile1x3); ENTRY(const_opTile2x3, tile2x3)
ENTRY(const_opTile3x3, tile3x3); ENTRY(const_opTile4x3, tile4x3)
ENTRY(const_opRow1, row1); ENTRY(const_opRow2, row2); ENTRY(const_opRow3, row3)
ENTRY(const_opRow4, row4); ENTRY(const_opRow6, row6); ENTRY(const_opRow8, row8)
ENTRY(const_opOuter1, outer1); ENTRY(const_opOuter2, outer2); ENTRY(const_opOuter3, outer3)
ENTRY(const_opGather1, gather1); ENTRY(const_opGather2, gather2); ENTRY(const_opGather3, gather3)
ENTRY(const_opGather4, gather4); ENTRY(const_opGather6, gather6); ENTRY(const_opGather8, gather8)
ENTRY(const_opScatter1, scatter1); ENTRY(const_opScatter2, scatter2); ENTRY(const_opScatter3, scatter3)
ENTRY(const_opSparse3, sparse3); ENTRY(const_opSparse4, sparse4); ENTRY(const_opSparse5, sparse5); ENTRY(const_opSparse6, sparse6)
ENTRY(const_opSparseOuter3, sparseOuter3); ENTRY(const_opSparseOuter4, sparseOuter4)
ENTRY(const_opSparseOuter5, sparseOuter5); ENTRY(const_opSparseOuter6, sparseOuter6)
ENTRY(const_opNonzero, nonzero); ENTRY(const_opDots, dots); ENTRY(const_opTranspose, transpose)
ENTRY(const_opSigmoid, sigmoid); ENTRY(const_opTanh, tanh); ENTRY(const_opELU, elu); ENTRY(const_opSiLU, silu); ENTRY(const_opGELU, gelu)
ENTRY(const_opLeaky, leaky); ENTRY(const_opExp, exp); ENTRY(const_opDrop, drop)
ENTRY(const_opShift, shift); ENTRY(const_opNormalize, normalize); ENTRY(const_opLogNormalize, logNormalize); ENTRY(const_opResidual, residual)
ENTRY(const_opSigmoidSlope, sigmoidSlope); ENTRY(const_opTanhSlope, tanhSlope); ENTRY(const_opELUSlope, eluSlope)
ENTRY(const_opSiLUSlope, siluSlope); ENTRY(const_opGELUSlope, geluSlope); ENTRY(const_opLeakySlope, leakySlope)
ENTRY(const_opLoad, load); ENTRY(const_opStore, store)
ENTRY(const_opDot, dot); ENTRY(const_opBound, bound); ENTRY(const_opCombine, combine); ENTRY(const_opMoments, moments)
ENTRY(const_opFlush, flush); ENTRY(const_opSGD, sgd); ENTRY(const_opAdam, adam)
#ifdef FLOAT64
ENTRY(const_opCurve, curve)
#endif
ENTRY(const_opGo, stop)
GLOBL kernels<>(SB), RODATA|NOPTR, $(8*const_opGo+8)
