// Functions of one vector. See kernel_asm.h for the macros.

// These need EXP_SETUP, and use Q8 to Q14.
#define EXP_SETUP CONSTANTS; vLoad(K(const_kExpLeast), PF, Q13); vLoad(K(const_kExpMost), PF, Q14)

#define withK(F, a, constant, d) with(F, a, K(constant), PF, d)
#define PADE(power) K(const_kPade1+power-1)

// PADEn sets Q11 and Q12 to the even and the odd terms of the polynomial in r, given r² in Q10.
// Of a long one it sums the low and the high powers side by side, as tiny networks wait for it.
#define PADE32(r) \
	vLoad(PADE(2), PF, Q11); vHorner(Q10, K(const_kOne), PF, Q11); \
	vLoad(PADE(3), PF, Q12); vHorner(Q10, PADE(1), PF, Q12); vMul(Q12, r, Q12)
#define PADE64(r) \
	vLoad(PADE(5), PF, Q9); vHorner(Q10, PADE(3), PF, Q9); with(vMul, r, PADE(1), PF, Q12); vMul(r, Q10, r); vFMA(r, Q9, Q12); \
	vLoad(PADE(6), PF, Q9); vHorner(Q10, PADE(4), PF, Q9); vLoad(PADE(2), PF, Q11); vHorner(Q10, K(const_kOne), PF, Q11); \
	vMul(Q10, Q10, Q10); vFMA(Q10, Q9, Q11)

// EXP_PARTS writes exp(v) as Q8·(Q11 + Q12)/(Q11 − Q12): a power of two, and the even
// and odd terms of a polynomial in r. So sigmoid and tanh need only one division. The
// square of r, in Q10, does not wait for the low part of ln 2, which hardly affects it.
#define EXP_PARTS(v) \
	vMax(Q13, v, v); vMin(Q14, v, v); \
	vLoad(K(const_kRounder), PF, Q8); withK(vFMA, v, const_kLog2E, Q8); withK(vSub, Q8, const_kRounder, Q9); vExponent(Q8, Q8); \
	withK(vFMS, Q9, const_kLn2High, v); vMul(v, v, Q10); withK(vFMS, Q9, const_kLn2Low, v); \
	BY_PRECISION(PADE32(v), PADE64(v))

// EXP_RATIO writes exp(v) as v/Q11, where v is Q8·Q9.
#define EXP_RATIO(v) EXP_PARTS(v); vAdd(Q11, Q12, Q9); vSub(Q11, Q12, Q11); vMul(Q8, Q9, v)

#define EXP(v)     EXP_RATIO(v); vDiv(v, Q11, v)
#define SIGMOID(v) EXP_RATIO(v); vFMA(Q8, Q9, Q11); vDiv(v, Q11, v)

// TANH is (exp(2v) − 1) / (exp(2v) + 1), arranged so that nothing cancels near 0.
#define TANH(v) \
	vAdd(v, v, v); EXP_PARTS(v); withK(vSub, Q8, const_kOne, Q9); withK(vAdd, Q8, const_kOne, Q8); \
	vMul(Q9, Q11, v); vFMA(Q8, Q12, v); vMul(Q8, Q11, Q11); vFMA(Q9, Q12, Q11); vDiv(v, Q11, v)

// ELU is the larger of v and exp(min(v, 0)) − 1, in which nothing cancels. Q7 holds zeros.
#define ELU(v) \
	vMin(Q7, v, Q6); EXP_PARTS(Q6); withK(vSub, Q8, const_kOne, Q9); withK(vAdd, Q8, const_kOne, Q8); \
	vMul(Q9, Q11, Q6); vFMA(Q8, Q12, Q6); vSub(Q11, Q12, Q11); vDiv(Q6, Q11, Q6); vMax(Q6, v, v)

// DEGREEn sets d to a polynomial in x, whose coefficients are the constants from k on.
#define HORNER1(x, k, d)  vHorner(x, K(k), PF, d)
#define HORNER4(x, k, d)  HORNER1(x, k+3, d); HORNER1(x, k+2, d); HORNER1(x, k+1, d); HORNER1(x, k, d)
#define DEGREE2(x, k, d)  vLoad(K(k+2), PF, d); HORNER1(x, k+1, d); HORNER1(x, k, d)
#define DEGREE4(x, k, d)  vLoad(K(k+4), PF, d); HORNER4(x, k, d)
#define DEGREE5(x, k, d)  DEGREE4(x, k+1, d); HORNER1(x, k, d)
#define DEGREE9(x, k, d)  DEGREE5(x, k+4, d); HORNER4(x, k, d)
#define DEGREE10(x, k, d) DEGREE9(x, k+1, d); HORNER1(x, k, d)

// TAIL_PARTS writes the normal distribution's tail beyond Q1 = |z| as Q8·(Q9/Q11)·(Q2/Q3);
// see tailParts. Q4 is the rounding error of the exponent. Q7 holds zeros.
#define TAIL_RATIO32 DEGREE4(Q1, const_kTailTop, Q2); DEGREE5(Q1, const_kTailBottom, Q3)
#define TAIL_RATIO64 DEGREE9(Q1, const_kTailTop, Q2); DEGREE10(Q1, const_kTailBottom, Q3)
#define TAIL_PARTS(z) \
	vSub(Q7, z, Q1); vMax(z, Q1, Q1); vMin(Q14, Q1, Q1); \
	withK(vMul, Q1, const_kMinusHalf, Q2); vMul(Q1, Q2, Q3); vCopy(Q3, Q4); vFMS(Q1, Q2, Q4); \
	EXP_PARTS(Q3); vAdd(Q11, Q12, Q9); vSub(Q11, Q12, Q11); vFMS(Q9, Q4, Q9); BY_PRECISION(TAIL_RATIO32, TAIL_RATIO64)
#define JOIN_TAIL vMul(Q2, Q9, Q2); vMul(Q3, Q11, Q3); vDiv(Q2, Q3, Q2)

// LOG takes a v from 1 to kLogMost as 2ⁿ·m, with m between √½ and √2. Then log(m) = 2·atanh(s),
// where s = (m − 1)/(m + 1) is small enough for a short series, whose even and odd
// terms are summed side by side.
#define LOG_SERIES32 DEGREE2(Q9, const_kLogSeries, Q11); DEGREE2(Q9, const_kLogSeries+5, Q12)
#define LOG_SERIES64 DEGREE4(Q9, const_kLogSeries, Q11); DEGREE4(Q9, const_kLogSeries+5, Q12)
#define LOG(v) \
	withK(vMul, v, const_kSqrt2, Q8); withK(vAnd, Q8, const_kInfinity, Q8); \
	vSub(v, Q8, Q9); vAdd(v, Q8, v); vDiv(Q9, v, v); vMul(v, v, Q10); vMul(Q10, Q10, Q9); \
	BY_PRECISION(LOG_SERIES32, LOG_SERIES64); vMul(v, Q10, Q10); vMul(v, Q11, v); vFMA(Q10, Q12, v); \
	vExponentOf(Q8, Q8); withK(vOr, Q8, const_kUnits, Q8); withK(vSub, Q8, const_kRounder, Q8); withK(vFMA, Q8, const_kLn2High, v)
