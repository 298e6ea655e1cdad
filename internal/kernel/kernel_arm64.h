// The operations that kernel_asm.h is written in, for NEON.
// kernel_asm.h says what each one does. Those that depend on the precision are in
// kernel32_arm64.s and kernel64_arm64.s.

#define OP   R0
#define ARGS R1
#define TMP  R2
#define PA   R3
#define PB   R4
#define PC_  R5
#define PD   R6
#define PE   R7
#define PF   R8
#define S1   R9
#define S2   R10
#define S3   R11
#define CI   R12
#define CJ   R13
#define ADDR R14 // scratch for the macros

#define VECTOR 32

// A vector is a pair of registers, n and n+16. Q(NUMBER) gives n, Q(LOW) names the
// first register, and Q(PAIR) names both.
#define Q0(f)  f(0, F0, F16)
#define Q1(f)  f(1, F1, F17)
#define Q2(f)  f(2, F2, F18)
#define Q3(f)  f(3, F3, F19)
#define Q4(f)  f(4, F4, F20)
#define Q5(f)  f(5, F5, F21)
#define Q6(f)  f(6, F6, F22)
#define Q7(f)  f(7, F7, F23)
#define Q8(f)  f(8, F8, F24)
#define Q9(f)  f(9, F9, F25)
#define Q10(f) f(10, F10, F26)
#define Q11(f) f(11, F11, F27)
#define Q12(f) f(12, F12, F28)
#define Q13(f) f(13, F13, F29)
#define Q14(f) f(14, F14, F30)
#define QX(f)  f(15, F15, F31) // scratch for the macros
#define NUMBER(n, low, high) n
#define LOW(n, low, high)    low
#define PAIR(n, low, high)   (low, high)

// Go's assembler lacks most floating-point vector instructions. These are their
// encodings for four float32 lanes; DOUBLE makes them work on two of float64.
#define DOUBLE (1<<22)
#define xFADD  0x4e20d400
#define xFSUB  0x4ea0d400
#define xFMUL  0x6e20dc00
#define xFDIV  0x6e20fc00
#define xFMAX  0x4e20f400
#define xFMIN  0x4ea0f400
#define xFMLA  0x4e20cc00
#define xFMLS  0x4ea0cc00
#define xFSQRT 0x6ea1f800
#define xFCMEQ 0x4e20e400
#define xFCMGE 0x6e20e400
#define xFCMGT 0x6ea0e400
#define xFACGT 0x6ea0ec00
#define xFADDP 0x6e20d400
#define xFMAXP 0x6e20f400
#define xFMLAByLane0 0x4f801000

// These do not take DOUBLE.
#define xAND    0x4e201c00
#define xBIC    0x4e601c00
#define xORR    0x4ea01c00
#define xEOR    0x6e201c00
#define xCMEQ   0x6ea08c00
#define xCMGT   0x4ea03400
#define xADD    0x4ea08400
#define xADDV   0x4eb1b800
#define xMUL    0x4ea09c00
#define xSHL    0x4f005400 // or'd with (lane bits + shift)<<16
#define xUSHR   0x6f000400 // or'd with (2·lane bits − shift)<<16
#define xDUP    0x4e000400 // of lane 0; or'd with (lane bytes)<<16
#define xFCVTN  0x0e616800
#define xFCVTN2 0x4e616800
#define xFCVTL  0x0e617800
#define xFCVTL2 0x4e617800

#define emit(code, n, m, d)  WORD $((code) | (m)<<16 | (n)<<5 | (d))
#define both(code, a, b, d)  emit(code, a(NUMBER), b(NUMBER), d(NUMBER)); emit(code, a(NUMBER)+16, b(NUMBER)+16, d(NUMBER)+16)
#define unary(code, a, d)    emit(code, a(NUMBER), 0, d(NUMBER)); emit(code, a(NUMBER)+16, 0, d(NUMBER)+16)
#define spread(bytes, v)     emit(xDUP, v(NUMBER), bytes, v(NUMBER)+16); emit(xDUP, v(NUMBER), bytes, v(NUMBER))
#define pairUp(code, n)      emit(code|WIDTH, n, n, n)
#define foldHalves(code, n)  emit(code|WIDTH, n, n+16, n)

#define BY1 0
#define BY2 1
#define BY4 2
#define BY8 3

#define iLoad(at, p, r)     MOVD (at)(p), r
#define iStore(r, at, p)    MOVD r, (at)(p)
#define iBytes(field, r)    MOVD (field)(OP), r; LSL $SHIFT, r
#define iSet(n, r)          MOVD $(n), r
#define iCopy(a, r)         MOVD a, r
#define iAdd(a, r)          ADD a, r
#define iMul(a, r)          MUL a, r
#define iAddN(n, r)         ADD $(n), r
#define iOffset(n, a, r)    ADD $(n), a, r
#define iAddScaled(a, by, b, r) ADD a<<by, b, r
#define iAnd(a, r)          AND a, r
#define iAndN(n, r)         AND $(n), r
#define iShiftIn(n, a, r)   ORR r<<(n), a, r
#define iLowestBit(a, r)    RBIT a, r; CLZ r, r
#define clearLowestBit(r, spare, to) SUB $1, r, spare; ANDS spare, r; BNE to
#define ifLess(a, b, to)    CMP b, a; BLT to
#define ifEqual(a, b, to)   CMP b, a; BEQ to
#define ifLessN(a, n, to)   CMP $(n), a; BLT to
#define ifEqualN(a, n, to)  CMP $(n), a; BEQ to
#define ifZero(a, to)       CBZ a, to
#define unlessZero(a, to)   CBNZ a, to
#define countDown(n, r, to) SUBS $(n), r; BGT to
#define prefetch(p, i)      ADD i<<3, p, ADDR; PRFM (ADDR), PLDL2KEEP
#define dispatch            MOVD (asmOp_entry+entry_code)(OP), TMP; JMP (TMP)
#define leave               RET

#define vLoad(at, p, d)    FLDPQ (at)(p), d(PAIR)
#define vLoadAt(p, i, d)   ADD i, p, ADDR; vLoad(0, ADDR, d)
#define vStore(a, at, p)   FSTPQ a(PAIR), (at)(p)
#define vStoreAt(a, p, i)  ADD i, p, ADDR; vStore(a, 0, ADDR)
#define vSplat(at, p, d)   move1 (at)(p), d(LOW); spread(SIZE, d)
#define vStoreFirst(a, p)  move1 a(LOW), (p)
#define vZero(d)           both(xEOR, d, d, d)
#define vCopy(a, d)        both(xORR, a, a, d)
#define vAdd(a, b, d)      both(xFADD|WIDTH, a, b, d)
#define vSub(a, b, d)      both(xFSUB|WIDTH, a, b, d)
#define vMul(a, b, d)      both(xFMUL|WIDTH, a, b, d)
#define vDiv(a, b, d)      both(xFDIV|WIDTH, a, b, d)
#define vMax(a, b, d)      both(xFMAX|WIDTH, a, b, d)
#define vMin(a, b, d)      both(xFMIN|WIDTH, a, b, d)
#define vSqrt(a, d)        unary(xFSQRT|WIDTH, a, d)
#define vFMA(a, b, d)      both(xFMLA|WIDTH, a, b, d)
#define vFMS(a, b, d)      both(xFMLS|WIDTH, a, b, d)
#define vAnd(a, b, d)      both(xAND, a, b, d)
#define vOr(a, b, d)       both(xORR, a, b, d)
#define vLess(a, b, d)     both(xFCMGT|WIDTH, b, a, d)
#define vAtMost(a, b, d)   both(xFCMGE|WIDTH, b, a, d)
#define vXor(a, b, d)      both(xEOR, a, b, d)
#define vDiffering(a, b, r) \
	both(xFCMEQ|WIDTH, a, b, a); both(xBIC, Q13, a, QX); emit(xORR, 15, 31, 15); emit(xADDV, 15, 0, 15); FMOVS F15, r
#define BITS_SETUP         CONSTANTS; vLoad(K(const_kLaneBits), PF, Q13)
#define vOnes(d)           both(xCMEQ, d, d, d)
#define with(F, a, at, p, d) vLoad(at, p, QX); F(a, QX, d)
#define vHorner(x, at, p, d) vLoad(at, p, QX); vFMA(d, x, QX); vCopy(QX, d)
#define vSumAcross(v)      across(xFADD, xFADDP, v)
#define vMaxAcross(v)      across(xFMAX, xFMAXP, v)
#define vFlush(sign, tiny, v)   both(xFACGT|WIDTH, tiny, v, QX); both(xBIC, v, QX, v)
#define unlessAll(mask, to) \
	emit(xAND, mask(NUMBER), mask(NUMBER)+16, 15); VMOV V15.D[0], TMP; VMOV V15.D[1], ADDR; \
	AND ADDR, TMP; CMN $1, TMP; BNE to

#define uSplat(at, p, d)     FMOVS (at)(p), d(LOW); spread(4, d)
#define uAdd(a, b, d)        both(xADD, a, b, d)
#define uMul(a, b, d)        both(xMUL, a, b, d)
#define uShiftRight(n, a, d) unary(xUSHR|(64-n)<<16, a, d)
#define uLess(a, b, d)       both(xCMGT, b, a, d)

#define scalar(at, p)      move1 (at)(p), F15
#define scalar1(p, i)      move1 (p)(i), F15
#define scalar2(p, i)      ADD i<<1, p, ADDR; move1 (ADDR), F15
#define scalarAt(p, i)     move1 (p)(i<<SHIFT), F15
#define scalarFMA(a, d)    emit(xFMLAByLane0|WIDTH, a(NUMBER), 15, d(NUMBER)); emit(xFMLAByLane0|WIDTH, a(NUMBER)+16, 15, d(NUMBER)+16)
#define scalarFMAFrom(at, p, d) vLoad(at, p, Q14); scalarFMA(Q14, d)
#define scalarFMAAt(at, p, i, d) ADD i, p, ADDR; scalarFMAFrom(at, ADDR, d)

#define wLoadN(p, j, d)    ADD j<<3, p, ADDR; vLoad(0, ADDR, d)
#define wLoad1(p, j, d)    FMOVD (p)(j<<3), d(LOW); spread(8, d)
#define wWithN(F, a, p, j, d) wLoadN(p, j, QX); F(a, QX, d)
#define wWith1(F, a, p, j, d) wLoad1(p, j, QX); F(a, QX, d)
#define wStoreN(p, j)      ADD j<<3, p, ADDR; vStore(Q0, 0, ADDR)
#define wStore1(p, j)      FMOVD F0, (p)(j<<3)
#define wAdd(a, b, d)      both(xFADD|DOUBLE, a, b, d)
#define wSub(a, b, d)      both(xFSUB|DOUBLE, a, b, d)
#define wMul(a, b, d)      both(xFMUL|DOUBLE, a, b, d)
#define wAtMost(a, b, d)   both(xFCMGE|DOUBLE, b, a, d)
