// The vector kernels, written once for both precisions and for AVX2, AVX-512 and NEON.
// op.go gives their equations, and portable.go leads to their twins. Each kernel
// ends by jumping to that of the next op, until that is an opGo.
//
// The wide kernels are those of AVX-512, where WIDE is defined. One of their registers
// holds a whole row of a panel, for which the others need two. Each lane gets the same
// arithmetic in the same order, so the bits are those of AVX2. The names of kernels
// count vectors of 32 bytes at either width.
//
// Registers
//	OP, ARGS             the current op, and the asmCall
//	PA PB PC_ PD PE PF   pointers, the first four mostly into a, b, c and d
//	S1 S2 S3             strides, in bytes
//	CI, CJ, TMP          the outer and the inner counter, and a spare
//	Q0 to Q14            vectors of VECTOR bytes; the wide tiles also use Q16 to Q28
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
//	vAdd vSub vMul vDiv vSqrt vAnd vOr vXor vLess vAtMost vSumAcross vMaxAcross
//	vMax(a, b, d), vMin         a NaN in b comes through
//	vFMA(a, b, d), vFMS         d += a·b, d −= a·b
//	with(F, a, at, p, d)        F(a, the vector at p+at, d); wWith likewise
//	vHorner(x, at, p, d)        d = d·x + the vector at p+at
//	vDiffering(a, b, r)         a bit for each lane where a ≠ b; may change a; needs BITS_SETUP, which uses PF and Q13
//	uSplat uAdd uMul uShiftRight uLess   on lanes of 32 bits; uLess takes them as signed
//	vExponent(a, d)             moves the low bits of a into the exponent; vExponentOf moves them back
//	vFlush(sign, tiny, v)       v = 0 where |v| < tiny; sign holds −0
//	scalar scalar1 scalar2 scalarAt   pick the value at p+at, p+i, p+2i or p[i] for the next two
//	scalarFMA, scalarFMAFrom    d += that value · a vector; the second may use Q14
//	scalarFMAAt(at, p, i, d)    likewise, with the vector at p+i+at
//	addSums4(from, to)          to[0:4] = from[0:4] + the sums of Q0 to Q3
//	transpose4                  transposes a 4×4 block
//	wLoad wStore wAdd wSub wMul wAtMost   float64, on a vector (N) or one value (1) at index j
//	wWiden, wNarrow             load or store Q0 as float64, from or to SIZE bytes
//	beginCheck, wExpectAtMost(a, b, spare), unlessPassed(to)   branch if some a ≤ b did not hold

#define KERNEL(name)  TEXT name<>(SB), NOSPLIT|NOFRAME, $0-0
#define get(field, r) iLoad(field, OP, r)
#define K(constant)   ((constant)*VECTOR)
#define LANES         (VECTOR/SIZE)

#define NEXT      iAddN(asmOp__size, OP); dispatch
#define CONSTANTS get(asmOp_entry+entry_constants, PF)

// NARROW holds what the wide kernels leave out, such as the second half of a panel's row.
#ifdef WIDE
#define NARROW(code)
#else
#define NARROW(code) code

// Without mask registers, Q6 marks the lanes that have met every expectation.
#define beginCheck                 vOnes(Q6)
#define wExpectAtMost(a, b, spare) wAtMost(a, b, spare); vAnd(Q6, spare, Q6)
#define unlessPassed(to)           unlessAll(Q6, to)
#endif

// CHECK goes on to the next op if all has passed. END_CHECK is the last of a kernel's.
#define CHECK     unlessPassed(failed); NEXT
#define END_CHECK CHECK; failed: JMP stop<>(SB)

// ENTRY puts a kernel in the kernelTable of asm.go. The assembler needs the entries in order.
#define ENTRY(kind, vectors, name) DATA kernels<>+(8*(kind*const_tableColumns+vectors))(SB)/8, $name<>(SB)

KERNEL(stop)
	iStore(OP, asmCall_stopped, ARGS)
	leave

#include "math_asm.h"
#include "tile_asm.h"
#include "row_asm.h"
#include "sparse_asm.h"
#include "element_asm.h"
#include "move_asm.h"
#include "slice_asm.h"
#ifdef WIDE
#include "wide_asm.h"
#else
#include "narrow_asm.h"
#endif
#include "table_asm.h"
