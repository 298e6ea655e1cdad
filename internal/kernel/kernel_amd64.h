// The operations that kernel_asm.h is written in, as far as AVX2 and AVX-512 share them.
// kernel_asm.h says what each one does. The rest are in avx2_amd64.h and avx512_amd64.h,
// and in float32_amd64.h and float64_amd64.h if they depend on the precision.

#define OP   R8
#define ARGS R9
#define TMP  AX
#define PA   SI
#define PB   BX
#define PC_  DI
#define PD   DX
#define PE   R10
#define PF   R11
#define S1   R12
#define S2   R13
#define S3   R14
#define CI   R15
#define CJ   CX

#define BY1 1
#define BY2 2
#define BY4 4
#define BY8 8

#define iLoad(at, p, r)     MOVQ (at)(p), r
#define iStore(r, at, p)    MOVQ r, (at)(p)
#define iBytes(field, r)    IMUL3Q $SIZE, (field)(OP), r
#define iSet(n, r)          MOVQ $(n), r
#define iCopy(a, r)         MOVQ a, r
#define iAdd(a, r)          ADDQ a, r
#define iMul(a, r)          IMULQ a, r
#define iAddN(n, r)         ADDQ $(n), r
#define iOffset(n, a, r)    LEAQ (n)(a), r
#define iAddScaled(a, by, b, r) LEAQ (b)(a*by), r
#define iAnd(a, r)          ANDQ a, r
#define iAndN(n, r)         ANDQ $(n), r
#define iShiftIn(n, a, r)   SHLQ $(n), r; ORQ a, r
#define iLowestBit(a, r)    TZCNTQ a, r // a CPU without BMI1 runs this as BSF, which agrees unless a is 0
#define clearLowestBit(r, spare, to) LEAQ -1(r), spare; ANDQ spare, r; JNZ to
#define ifLess(a, b, to)    CMPQ a, b; JLT to
#define ifEqual(a, b, to)   CMPQ a, b; JEQ to
#define ifLessN(a, n, to)   CMPQ a, $(n); JLT to
#define ifEqualN(a, n, to)  CMPQ a, $(n); JEQ to
#define ifZero(a, to)       TESTQ a, a; JZ to
#define unlessZero(a, to)   TESTQ a, a; JNZ to
#define countDown(n, r, to) SUBQ $(n), r; JGT to
#define prefetch(p, i)      PREFETCHT1 (p)(i*8)
#define dispatch            JMP (asmOp_entry+entry_code)(OP)
#define leave               VZEROUPPER; RET

#define vLoad(at, p, d)    VMOVUPS (at)(p), d
#define vLoadAt(p, i, d)   VMOVUPS (p)(i*1), d
#define vStore(a, at, p)   VMOVUPS a, (at)(p)
#define vStoreAt(a, p, i)  VMOVUPS a, (p)(i*1)
#define vSplat(at, p, d)   pSplat (at)(p), d
#define vZero(d)           VXORPS d, d, d
#define vCopy(a, d)        VMOVAPS a, d
#define vAdd(a, b, d)      pAdd b, a, d
#define vSub(a, b, d)      pSub b, a, d
#define vMul(a, b, d)      pMul b, a, d
#define vDiv(a, b, d)      pDiv b, a, d
#define vMax(a, b, d)      pMax b, a, d
#define vMin(a, b, d)      pMin b, a, d
#define vSqrt(a, d)        pSqrt a, d
#define vFMA(a, b, d)      pFMA b, a, d
#define vFMS(a, b, d)      pFMS b, a, d
#define vAnd(a, b, d)      VANDPS b, a, d
#define vOr(a, b, d)       VORPS b, a, d
#define vXor(a, b, d)      VXORPS b, a, d
#define BITS_SETUP
#define with(F, a, at, p, d) F(a, (at)(p), d)
#define vHorner(x, at, p, d) pPoly (at)(p), x, d
#define vFlush(sign, tiny, v)   VANDNPS v, sign, QX; vLess(QX, tiny, QX); VANDNPS v, QX, v

#define uSplat(at, p, d)     VPBROADCASTD (at)(p), d
#define uAdd(a, b, d)        VPADDD b, a, d
#define uMul(a, b, d)        VPMULLD b, a, d
#define uShiftRight(n, a, d) VPSRLD $(n), a, d

#define scalar(at, p)      pSplat (at)(p), QX
#define scalar1(p, i)      pSplat (p)(i*1), QX
#define scalar2(p, i)      pSplat (p)(i*2), QX
#define scalarAt(p, i)     pSplat (p)(i*SIZE), QX
#define scalarFMA(a, d)    pFMA a, QX, d
#define scalarFMAFrom(at, p, d) pFMA (at)(p), QX, d
#define scalarFMAAt(at, p, i, d) pFMA (at)(p)(i*1), QX, d

#define wLoadN(p, j, d)    VMOVUPD (p)(j*8), d
#define wLoad1(p, j, d)    VBROADCASTSD (p)(j*8), d
#define wWithN(F, a, p, j, d) F(a, (p)(j*8), d)
#define wWith1(F, a, p, j, d) wLoad1(p, j, QX); F(a, QX, d)
#define wStoreN(p, j)      VMOVUPD Q0, (p)(j*8)
#define wStore1(p, j)      VMOVSD X0, (p)(j*8)
#define wAdd(a, b, d)      VADDPD b, a, d
#define wSub(a, b, d)      VSUBPD b, a, d
#define wMul(a, b, d)      VMULPD b, a, d

// These are the predicates of VCMPPS and VCMPPD. A NaN makes only DIFFERS true.
#define LESS    $0x11
#define AT_MOST $0x12
#define DIFFERS $0x04
