// The vector kernels, written once for both precisions and both architectures.
// op.go gives their equations, and portable.go their twins. Each kernel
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
//	iLoad iStore iSet iCopy iAdd iMul iAddN iOffset           integers
//	iAddScaled(a, BYn, b, r)    r = a·n + b
//	iBytes(field, r)            r = a field of the op, times SIZE
//	ifLess ifEqual ifLessN ifEqualN ifZero unlessZero unlessAll   branches
//	countDown(n, r, to)         r −= n, and branch if r > 0
//	prefetch(p, i)              of the float64 at index i
//	dispatch, leave             jump to the kernel of OP; return to Go
//	vLoad vStore (At: indexed) vSplat vStoreFirst vZero vOnes vCopy
//	vAdd vSub vMul vDiv vSqrt vAnd vOr vLess vAtMost vSumAcross vMaxAcross
//	vMax(a, b, d), vMin         a NaN in b comes through
//	vFMA(a, b, d), vFMS         d += a·b, d −= a·b
//	with(F, a, at, p, d)        F(a, the vector at p+at, d); wWith likewise
//	vHorner(x, at, p, d)        d = d·x + the vector at p+at
//	vExponent(a, d)             moves the low bits of a into the exponent; vExponentOf moves them back
//	vFlush(sign, tiny, v)       v = 0 where |v| < tiny; sign holds −0
//	scalar scalar1 scalar2      pick the value at p+at, p+i or p+2i for the next two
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

// ---- Activations of one vector ----

// These need EXP_SETUP, and use Q8 to Q14.
#define EXP_SETUP CONSTANTS; vLoad(K(const_kExpLeast), PF, Q13); vLoad(K(const_kExpMost), PF, Q14)

#define withK(F, a, constant, d) with(F, a, K(constant), PF, d)
#define PADE(power) K(const_kPade1+power-1)
#define PADE_HIGH32 vLoad(PADE(2), PF, Q11); vLoad(PADE(3), PF, Q12)
#define PADE_HIGH64 \
	vLoad(PADE(6), PF, Q11); vHorner(Q10, PADE(4), PF, Q11); vHorner(Q10, PADE(2), PF, Q11); \
	vLoad(PADE(5), PF, Q12); vHorner(Q10, PADE(3), PF, Q12)

// EXP_PARTS writes exp(v) as Q8·(Q11 + Q12)/(Q11 − Q12): a power of two, and the even
// and odd terms of a polynomial in r. So sigmoid and tanh need only one division. The
// square of r, in Q10, does not wait for the low part of ln 2, which hardly affects it.
#define EXP_PARTS(v) \
	vMax(Q13, v, v); vMin(Q14, v, v); \
	vLoad(K(const_kRounder), PF, Q8); withK(vFMA, v, const_kLog2E, Q8); withK(vSub, Q8, const_kRounder, Q9); vExponent(Q8, Q8); \
	withK(vFMS, Q9, const_kLn2High, v); vMul(v, v, Q10); withK(vFMS, Q9, const_kLn2Low, v); \
	BY_PRECISION(PADE_HIGH32, PADE_HIGH64); vHorner(Q10, K(const_kOne), PF, Q11); vHorner(Q10, PADE(1), PF, Q12); vMul(Q12, v, Q12)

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

// LOG takes a finite v ≥ 1 as 2ⁿ·m, with m between √½ and √2. Then log(m) = 2·atanh(s),
// where s = (m − 1)/(m + 1) is small enough for a short series.
#define LOG_SERIES32 DEGREE4(Q10, const_kLogSeries, Q11)
#define LOG_SERIES64 DEGREE9(Q10, const_kLogSeries, Q11)
#define LOG(v) \
	withK(vMul, v, const_kSqrt2, Q8); withK(vAnd, Q8, const_kInfinity, Q8); \
	vSub(v, Q8, Q9); vAdd(v, Q8, v); vDiv(Q9, v, v); vMul(v, v, Q10); BY_PRECISION(LOG_SERIES32, LOG_SERIES64); vMul(v, Q11, v); \
	vExponentOf(Q8, Q8); withK(vOr, Q8, const_kUnits, Q8); withK(vSub, Q8, const_kRounder, Q8); withK(vFMA, Q8, const_kLn2High, v)

// ---- Products of many rows ----

// A tile applies F to each of its rows: how to pick the row's value of a, then the
// row's sums. PA walks the first three rows of a, and PE the next three.
#define ROW0 scalar(0, PA)
#define ROW1 scalar1(PA, S1)
#define ROW2 scalar2(PA, S1)
#define ROW3 scalar(0, PE)
#define ROW4 scalar1(PE, S1)
#define ROW5 scalar2(PE, S1)

#define TILE1(F) F(ROW0, Q0, Q1, Q8)
#define TILE2(F) TILE1(F); F(ROW1, Q2, Q3, Q9)
#define TILE4(F) TILE2(F); F(ROW2, Q4, Q5, Q10); F(ROW3, Q6, Q7, Q11)
#define TILE6(F) TILE4(F); F(ROW4, Q8, Q9, none); F(ROW5, Q10, Q11, none)

// WIDTHn applies F to the first n vectors of a row: the byte offset, the sum, and
// the register that holds that part of b.
#define WIDTH1(F, x, y, z) F(0, x, Q12)
#define WIDTH2(F, x, y, z) WIDTH1(F, x, y, z); F(32, y, Q13)
#define WIDTH3(F, x, y, z) WIDTH2(F, x, y, z); F(64, z, Q14)

#define fromD(at, sum, b)   vLoad(at, PD, sum)
#define fromB(at, sum, b)   vLoad(at, PB, b)
#define addTerm(at, sum, b) scalarFMA(b, sum)
#define rectify(at, sum, b) vMax(Q14, sum, sum)
#define toC(at, sum, b)     vStore(sum, at, PC_)

#define beginRow(pick, x, y, z)   ACROSS(fromD, x, y, z); iAdd(TMP, PD)
#define stepRow(pick, x, y, z)    pick; ACROSS(addTerm, x, y, z)
#define rectifyRow(pick, x, y, z) ACROSS(rectify, x, y, z)
#define endRow(pick, x, y, z)     ACROSS(toC, x, y, z); iAdd(TMP, PC_)

#define TERM(TILE) ACROSS(fromB, none, none, none); TILE(stepRow); iAdd(S2, PA); iAdd(S2, PE); iAdd(S3, PB)

#define TILES(rows, TILE) \
	get(asmOp_a, PF); get(asmOp_c, PC_); get(asmOp_d, PD); get(asmOp_m, CI); \
	iBytes(asmOp_aRow, S1); iBytes(asmOp_aCol, S2); iBytes(asmOp_bRow, S3); \
tile: \
	iBytes(asmOp_dRow, TMP); TILE(beginRow); \
	iCopy(PF, PA); iAddScaled(S1, BY2, PF, PE); iAdd(S1, PE); get(asmOp_b, PB); get(asmOp_k, CJ); \
	get(asmOp_ahead, TMP); ifZero(TMP, plain); \
	iAddScaled(CI, BY8, TMP, TMP); iLoad(-8*rows, TMP, TMP); \
	PCALIGN $32; \
fetchingTerm: \
	prefetch(TMP, CJ); TERM(TILE); countDown(1, CJ, fetchingTerm); JMP summed; \
plain: \
	countDown(3, CJ, fourTerms); JMP rest; \
	PCALIGN $32; \
fourTerms: \
	TERM(TILE); TERM(TILE); TERM(TILE); TERM(TILE); countDown(4, CJ, fourTerms); \
rest: \
	countDown(-3, CJ, term); JMP summed; \
term: \
	TERM(TILE); countDown(1, CJ, term); \
summed: \
	get(asmOp_then, TMP); ifZero(TMP, store); \
	vZero(Q14); TILE(rectifyRow); \
store: \
	iBytes(asmOp_cRow, TMP); TILE(endRow); \
	iSet(rows, TMP); iMul(S1, TMP); iAdd(TMP, PF); countDown(rows, CI, tile); \
	NEXT

// OUTER adds a[i]·b to each row of c.
#define addOuter(at, sum, b) vLoad(at, PC_, sum); scalarFMA(b, sum); vStore(sum, at, PC_)
#define OUTER(vectors) \
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PC_); get(asmOp_m, CI); \
	ACROSS(fromB, none, none, none); \
row: \
	scalar(0, PA); ACROSS(addOuter, Q0, Q1, Q2); \
	iAddN(SIZE, PA); iAddN(32*vectors, PC_); countDown(1, CI, row); \
	NEXT

// SCATTER adds each row of b, times each of its amounts, to the rows of c that order names.
#define SCATTER(vectors) \
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PD); get(asmOp_order, S1); get(asmOp_m, CI); \
	iSet(32*vectors, S2); iBytes(asmOp_bRow, S3); \
row: \
	ACROSS(fromB, none, none, none); get(asmOp_k, CJ); \
term: \
	iLoad(0, S1, PC_); iMul(S2, PC_); iAdd(PD, PC_); scalar(0, PA); ACROSS(addOuter, Q0, Q1, Q2); \
	iAddN(SIZE, PA); iAddN(8, S1); countDown(1, CJ, term); \
	iAdd(S3, PB); countDown(1, CI, row); \
	NEXT

#define ACROSS WIDTH1
KERNEL(tile6x1); TILES(6, TILE6)
KERNEL(tile4x1); TILES(4, TILE4)
KERNEL(tile1x1); TILES(1, TILE1)
KERNEL(outer1); OUTER(1)
KERNEL(scatter1); SCATTER(1)
#undef ACROSS

#define ACROSS WIDTH2
KERNEL(tile6x2); TILES(6, TILE6)
KERNEL(tile4x2); TILES(4, TILE4)
KERNEL(tile2x2); TILES(2, TILE2)
KERNEL(tile1x2); TILES(1, TILE1)
KERNEL(outer2); OUTER(2)
KERNEL(scatter2); SCATTER(2)
#undef ACROSS

#define ACROSS WIDTH3
KERNEL(tile4x3); TILES(4, TILE4)
KERNEL(tile1x3); TILES(1, TILE1)
KERNEL(outer3); OUTER(3)
KERNEL(scatter3); SCATTER(3)
#undef ACROSS

// ---- Products of one row ----

// SUMSn applies F to n sums: the offset in c, the panel and the offset in it, the
// sum, and a second sum that takes every other term.
#define SUMS1(F) F(0, PB, 0, Q0, Q4)
#define SUMS2(F) SUMS1(F); F(32, PB, 32, Q1, Q5)
#define SUMS3(F) SUMS2(F); F(64, PB, 64, Q2, Q6)
#define SUMS4(F) SUMS2(F); F(64, PD, 0, Q2, Q6); F(96, PD, 32, Q3, Q7)
#define SUMS6(F) SUMS4(F); F(128, PE, 0, Q4, none); F(160, PE, 32, Q5, none)
#define SUMS8(F) SUMS6(F); F(192, PF, 0, Q6, none); F(224, PF, 32, Q7, none)

// PANELSn applies F to each panel's pointer, and to the one before it.
#define PANELS1(F, G) F(PB)
#define PANELS2(F, G) F(PB); G(PB, PD)
#define PANELS3(F, G) PANELS2(F, G); G(PD, PE)
#define PANELS4(F, G) PANELS3(F, G); G(PE, PF)

#define firstOfD(p)        get(asmOp_d, p)
#define firstOfB(p)        get(asmOp_b, p)
#define nextOfD(before, p) iBytes(asmOp_dPanel, p); iAdd(before, p)
#define nextOfB(before, p) iBytes(asmOp_bPanel, p); iAdd(before, p)
#define down1(p)           iAddN(PANEL_ROW, p)
#define down2(p)           iAddN(2*PANEL_ROW, p)
#define alsoDown1(before, p) down1(p)
#define alsoDown2(before, p) down2(p)

#define beginSum(to, p, at, sum, other)   vLoad(at, p, sum)
#define beginOther(to, p, at, sum, other) vZero(other)
#define evenTerm(to, p, at, sum, other)   scalarFMAFrom(at, p, sum)
#define oddTerm(to, p, at, sum, other)    scalarFMAFrom(PANEL_ROW+at, p, other)
#define joinSums(to, p, at, sum, other)   vAdd(sum, other, sum)
#define rectifySum(to, p, at, sum, other) vMax(Q14, sum, sum)
#define endSum(to, p, at, sum, other)     vStore(sum, to, PC_)
#define sigmoidSum(to, p, at, sum, other) SIGMOID(sum); vStore(sum, to, PC_)
#define tanhSum(to, p, at, sum, other)    TANH(sum); vStore(sum, to, PC_)

#define ROW_BEGIN(SUMS, PANELS) \
	PANELS(firstOfD, nextOfD); SUMS(beginSum); \
	PANELS(firstOfB, nextOfB); get(asmOp_a, PA); get(asmOp_k, CJ)

// A narrow row would wait on its own sums, so it takes terms two at a time.
#define ROW_PAIRS(SUMS, PANELS) \
	countDown(1, CJ, pairs); JMP term; \
pairs: \
	SUMS(beginOther); \
pair: \
	scalar(0, PA); SUMS(evenTerm); scalar(SIZE, PA); SUMS(oddTerm); \
	iAddN(2*SIZE, PA); PANELS(down2, alsoDown2); countDown(2, CJ, pair); \
	SUMS(joinSums); ifLessN(CJ, 0, summed)

#define ROW_END(SUMS, PANELS) \
term: \
	scalar(0, PA); SUMS(evenTerm); \
	iAddN(SIZE, PA); PANELS(down1, alsoDown1); countDown(1, CJ, term); \
summed: \
	get(asmOp_c, PC_); get(asmOp_then, TMP); ifEqualN(TMP, const_Sigmoid, sigmoid); ifEqualN(TMP, const_Tanh, tanh); ifZero(TMP, store); \
	vZero(Q14); SUMS(rectifySum); \
store: \
	SUMS(endSum); NEXT; \
sigmoid: \
	EXP_SETUP; SUMS(sigmoidSum); NEXT; \
tanh: \
	EXP_SETUP; SUMS(tanhSum); NEXT

#define NARROW_ROW(SUMS, PANELS) ROW_BEGIN(SUMS, PANELS); ROW_PAIRS(SUMS, PANELS); ROW_END(SUMS, PANELS)
#define WIDE_ROW(SUMS, PANELS)   ROW_BEGIN(SUMS, PANELS); ROW_END(SUMS, PANELS)

// GATHER is a row's product with the rows of b that order names, for each of many rows.
#define namedTerm(to, p, at, sum, other) scalarFMAAt(at, p, TMP, sum)
#define GATHER(SUMS, PANELS) \
	get(asmOp_a, PA); get(asmOp_c, PC_); get(asmOp_order, S1); get(asmOp_m, CI); iSet(PANEL_ROW, S2); iBytes(asmOp_cRow, S3); \
row: \
	PANELS(firstOfD, nextOfD); SUMS(beginSum); PANELS(firstOfB, nextOfB); get(asmOp_k, CJ); \
term: \
	iLoad(0, S1, TMP); iMul(S2, TMP); scalar(0, PA); SUMS(namedTerm); \
	iAddN(SIZE, PA); iAddN(8, S1); countDown(1, CJ, term); \
	SUMS(endSum); iAdd(S3, PC_); countDown(1, CI, row); \
	NEXT

#define PANEL_ROW 32
KERNEL(row1); NARROW_ROW(SUMS1, PANELS1)
KERNEL(gather1); GATHER(SUMS1, PANELS1)
#undef PANEL_ROW

#define PANEL_ROW 96
KERNEL(row3); NARROW_ROW(SUMS3, PANELS1)
KERNEL(gather3); GATHER(SUMS3, PANELS1)
#undef PANEL_ROW

#define PANEL_ROW 64
KERNEL(row2); NARROW_ROW(SUMS2, PANELS1)
KERNEL(gather2); GATHER(SUMS2, PANELS1)
KERNEL(row4); NARROW_ROW(SUMS4, PANELS2)
KERNEL(gather4); GATHER(SUMS4, PANELS2)
KERNEL(row6); WIDE_ROW(SUMS6, PANELS3)
KERNEL(gather6); GATHER(SUMS6, PANELS3)
KERNEL(row8); WIDE_ROW(SUMS8, PANELS4)
KERNEL(gather8); GATHER(SUMS8, PANELS4)

#define dotTerm(p, sum) vLoadAt(p, CJ, Q5); vFMA(Q4, Q5, sum)
KERNEL(dots)
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PC_); get(asmOp_d, PD); get(asmOp_m, CI)
	iBytes(asmOp_bRow, S1); iBytes(asmOp_n, S2)

rows:
	iAddScaled(S1, BY1, PB, PE); iAddScaled(S1, BY2, PB, PF); iAddScaled(S1, BY2, PE, S3)
	vZero(Q0); vZero(Q1); vZero(Q2); vZero(Q3)
	iSet(0, CJ)

term:
	vLoadAt(PA, CJ, Q4)
	dotTerm(PB, Q0); dotTerm(PE, Q1); dotTerm(PF, Q2); dotTerm(S3, Q3)
	iAddN(32, CJ); ifLess(CJ, S2, term)
	addSums4(PD, PC_)
	iAddScaled(S1, BY4, PB, PB); iAddN(4*SIZE, PD); iAddN(4*SIZE, PC_); countDown(4, CI, rows)
	NEXT

KERNEL(transpose)
	get(asmOp_b, PA); get(asmOp_c, PD); get(asmOp_panels, CI)
	iBytes(asmOp_bRow, S1); iBytes(asmOp_cRow, S2)

panel:
	iSet(0, S3) // the offset of four columns in the panel

columns:
	iAddScaled(S3, BY1, PA, PB); iCopy(PD, PC_); get(asmOp_m, CJ)

block:
	transpose4(PB, S1, PC_, S2)
	iAddScaled(S1, BY4, PB, PB); iAddN(4*SIZE, PC_); countDown(4, CJ, block)
	iAddScaled(S2, BY4, PD, PD); iAddN(4*SIZE, S3); ifLess(S3, S1, columns)
	iBytes(asmOp_bPanel, TMP); iAdd(TMP, PA); countDown(1, CI, panel)
	NEXT

// ---- Element by element ----

// Between ROWS and END_ROWS, the current row lies at offsets S2 to S3 of each
// operand. Between COLUMNS and END_COLUMNS, CJ walks that row.
#define ROWS \
	get(asmOp_c, PC_); get(asmOp_m, CI); iBytes(asmOp_cRow, S1); iSet(0, S2); iBytes(asmOp_n, S3); \
row:
#define END_ROWS           iAdd(S1, S2); iAdd(S1, S3); countDown(1, CI, row); NEXT
#define COLUMNS(label)     iCopy(S2, CJ); label:
#define END_COLUMNS(label) iAddN(32, CJ); ifLess(CJ, S3, label)

// Between MAP and END_MAP, Q0 goes from a vector of a to one of c.
#define MAP     get(asmOp_a, PA); ROWS; COLUMNS(column); vLoadAt(PA, CJ, Q0)
#define END_MAP vStoreAt(Q0, PC_, CJ); END_COLUMNS(column); END_ROWS

KERNEL(exp); EXP_SETUP; MAP; EXP(Q0); END_MAP
KERNEL(sigmoid); EXP_SETUP; MAP; SIGMOID(Q0); END_MAP
KERNEL(tanh); EXP_SETUP; MAP; TANH(Q0); END_MAP
KERNEL(elu); EXP_SETUP; vZero(Q7); MAP; ELU(Q0); END_MAP
KERNEL(silu); EXP_SETUP; MAP; vCopy(Q0, Q1); SIGMOID(Q1); vMul(Q0, Q1, Q0); END_MAP

KERNEL(gelu)
	EXP_SETUP; vZero(Q7)
	MAP
	TAIL_PARTS(Q0); vMul(Q2, Q1, Q2); JOIN_TAIL; vMax(Q7, Q0, Q0); vFMS(Q2, Q8, Q0)
	END_MAP

KERNEL(leaky)
	get(asmOp_s, PE); vSplat(0, PE, Q2)
	MAP
	vMul(Q0, Q2, Q1); vMax(Q1, Q0, Q0)
	END_MAP

KERNEL(shift)
	get(asmOp_b, PB)
	ROWS
	vLoadAt(PC_, S2, Q1); vLoad(0, PB, Q2); vAdd(Q1, Q2, Q1); iCopy(PB, PD)
	COLUMNS(scan)
	vLoadAt(PC_, CJ, Q0); vLoad(0, PD, Q2); vAdd(Q0, Q2, Q0); vStoreAt(Q0, PC_, CJ)
	vMax(Q0, Q1, Q1); iAddN(32, PD)
	END_COLUMNS(scan)
	vMaxAcross(Q1)
	COLUMNS(lower)
	vLoadAt(PC_, CJ, Q0); vSub(Q0, Q1, Q0); vStoreAt(Q0, PC_, CJ)
	END_COLUMNS(lower)
	END_ROWS

// ROW_SUM fills Q1 with the sum of the current row of an operand.
#define ROW_SUM(p) vZero(Q1); COLUMNS(add); vLoadAt(p, CJ, Q0); vAdd(Q1, Q0, Q1); END_COLUMNS(add); vSumAcross(Q1)

KERNEL(normalize)
	get(asmOp_s, PE)
	ROWS
	ROW_SUM(PC_); vStoreFirst(Q1, PE); iAddN(SIZE, PE)
	COLUMNS(divide)
	vLoadAt(PC_, CJ, Q0); vDiv(Q0, Q1, Q0); vStoreAt(Q0, PC_, CJ)
	END_COLUMNS(divide)
	END_ROWS

KERNEL(logNormalize)
	EXP_SETUP
	ROWS
	vZero(Q1); COLUMNS(add); vLoadAt(PC_, CJ, Q0); EXP(Q0); vAdd(Q1, Q0, Q1); END_COLUMNS(add)
	vSumAcross(Q1); LOG(Q1)
	COLUMNS(lower)
	vLoadAt(PC_, CJ, Q0); vSub(Q0, Q1, Q0); vStoreAt(Q0, PC_, CJ)
	END_COLUMNS(lower)
	END_ROWS

#define FLUSH_SETUP CONSTANTS; vLoad(K(const_kTiny), PF, Q4); vLoad(K(const_kSign), PF, Q5)

KERNEL(residual)
	FLUSH_SETUP; vLoad(K(const_kOne), PF, Q1); vCopy(Q1, Q7); get(asmOp_form, PF)
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_s, PE); iOffset(-const_SoftmaxResidual, PF, PD); iAddN(-const_SigmoidResidual, PF)
	ROWS
	unlessZero(PD, weigh)
	ROW_SUM(PB)

weigh:
	vSplat(0, PE, Q3); iAddN(SIZE, PE)
	COLUMNS(column)
	vLoadAt(PA, CJ, Q6); vLoadAt(PB, CJ, Q0); vFMS(Q6, Q1, Q0); vFlush(Q5, Q4, Q0)
	vCopy(Q3, Q2); unlessZero(PF, scale)
	vSub(Q7, Q6, Q8); vMul(Q6, Q3, Q2); vMul(Q2, Q8, Q2)

scale:
	vMul(Q0, Q2, Q0)
	END_MAP

// After SLOPE, Q1 is a vector of b, and Q2 holds ones.
#define SLOPE CONSTANTS; vLoad(K(const_kOne), PF, Q2); get(asmOp_b, PB); MAP; vLoadAt(PB, CJ, Q1)

KERNEL(sigmoidSlope)
	SLOPE
	vSub(Q2, Q1, Q3); vMul(Q1, Q3, Q3); vMul(Q0, Q3, Q0)
	END_MAP

KERNEL(tanhSlope)
	SLOPE
	vCopy(Q2, Q3); vFMS(Q1, Q1, Q3); vMul(Q0, Q3, Q0)
	END_MAP

KERNEL(eluSlope)
	SLOPE
	vAdd(Q1, Q2, Q1); vMin(Q2, Q1, Q1); vMul(Q0, Q1, Q0)
	END_MAP

KERNEL(siluSlope)
	EXP_SETUP
	SLOPE
	vCopy(Q1, Q3); SIGMOID(Q3); vSub(Q2, Q3, Q4); vCopy(Q2, Q5); vFMA(Q1, Q4, Q5); vMul(Q3, Q5, Q3); vMul(Q0, Q3, Q0)
	END_MAP

// The slope at −|z| is Q2, and that at |z| is 1 − Q2.
KERNEL(geluSlope)
	EXP_SETUP; vZero(Q7); get(asmOp_b, PB)
	MAP
	vLoadAt(PB, CJ, Q5); TAIL_PARTS(Q5); withK(vMul, Q1, const_kNormalPeak, Q1); vFMS(Q1, Q3, Q2); JOIN_TAIL; vMul(Q2, Q8, Q2)
	vLoad(K(const_kOne), PF, Q3); vSub(Q3, Q2, Q3); vSub(Q3, Q2, Q3); vLess(Q7, Q5, Q5); vAnd(Q5, Q3, Q3); vAdd(Q2, Q3, Q2)
	vMul(Q0, Q2, Q0)
	END_MAP

KERNEL(leakySlope)
	get(asmOp_s, PE); vSplat(0, PE, Q4); vZero(Q5)
	SLOPE
	vLess(Q5, Q1, Q3); vAnd(Q3, Q2, Q3); vMax(Q3, Q4, Q3); vMul(Q0, Q3, Q0)
	END_MAP

// ---- In and out of float64 ----

// MOVE_SETUP points PD at the offsets and PE at the factors. S1 is n, and S2 bounds the
// indexes at which four values start.
#define MOVE_SETUP get(asmOp_n, S1); iOffset(-3, S1, S2); get(asmOp_m, CI); get(asmOp_table, PD); iAddScaled(S1, BY8, PD, PE)

// MOVE_ROW moves four values at a time. The last few go one by one, or if that takes
// fewer steps, as four that overlap those before.
#define MOVE_ROW(FOUR, ONE) \
	iSet(0, CJ); ifLessN(S1, 4, one); \
four: \
	FOUR; iAddN(4, CJ); ifLess(CJ, S2, four); \
	ifEqual(CJ, S1, moved); iOffset(2, S2, TMP); ifEqual(CJ, TMP, one); iOffset(-1, S2, CJ); JMP four; \
one: \
	ONE; iAddN(1, CJ); ifLess(CJ, S1, one); \
moved:

// END_CHECK fails unless every bit of Q6 is set.
#define END_CHECK unlessAll(Q6, failed); NEXT; failed: JMP stop<>(SB)

#define LOAD(from, with, to) \
	from(PA, CJ, Q0); from(S3, CJ, Q1); wAtMost(Q1, Q0, Q1); with(wAtMost, Q0, PB, CJ, Q2); vAnd(Q1, Q2, Q1); vAnd(Q6, Q1, Q6); \
	with(wSub, Q0, PD, CJ, Q0); with(wMul, Q0, PE, CJ, Q0); to(PC_, CJ)
#define LOAD4 LOAD(wLoad4, wWith4, wNarrow4)
#define LOAD1 LOAD(wLoad1, wWith1, wNarrow1)

#define PORT(r) get(asmOp_port, r); iAddScaled(r, BY8, ARGS, r); iLoad(asmCall_ports, r, r)

KERNEL(load)
	PORT(PA); unlessZero(PA, given); NEXT

given:
	MOVE_SETUP; get(asmOp_c, PC_); get(asmOp_order, PF)
	iAddScaled(S1, BY8, PE, S3); iAddScaled(S1, BY8, S3, PB); vOnes(Q6)
	ifZero(PF, found)

row:
	PORT(PA); iLoad(0, PF, TMP); iMul(S1, TMP); iAddScaled(TMP, BY8, PA, PA)

found:
	MOVE_ROW(LOAD4, LOAD1)
	iAddN(8, PF); iBytes(asmOp_cRow, TMP); iAdd(TMP, PC_); countDown(1, CI, row)
	END_CHECK

// A value less itself is +0 if it is finite, and otherwise NaN. Q6 gathers those bits.
#define STORE(widen, with, to) \
	widen(PA, CJ); with(wMul, Q0, PE, CJ, Q0); with(wAdd, Q0, PD, CJ, Q0); to(PB, CJ); wSub(Q0, Q0, Q0); vOr(Q6, Q0, Q6)
#define STORE4 STORE(wWiden4, wWith4, wStore4)
#define STORE1 STORE(wWiden1, wWith1, wStore1)

KERNEL(store)
	MOVE_SETUP; get(asmOp_a, PA); iLoad(asmCall_ports+8*const_OutputPort, ARGS, PB); vZero(Q6)

row:
	MOVE_ROW(STORE4, STORE1)
	iBytes(asmOp_cRow, TMP); iAdd(TMP, PA); iAddScaled(S1, BY8, PB, PB); countDown(1, CI, row)
	wAtMost(Q6, Q6, Q6)
	END_CHECK

// ---- Whole slices ----

#define SLICES     get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PC_); get(asmOp_s, PE); iBytes(asmOp_n, S3); iSet(0, CJ)
#define END_SLICES END_COLUMNS(column); NEXT

#define product(at, sum) vLoad(at, PA, Q4); vLoad(at, PB, Q5); vFMA(Q4, Q5, sum)
KERNEL(dot)
	SLICES; vZero(Q0); vZero(Q1); vZero(Q2); vZero(Q3)
	countDown(96, S3, four); JMP rest

four:
	product(0, Q0); product(32, Q1); product(64, Q2); product(96, Q3)
	iAddN(128, PA); iAddN(128, PB); countDown(128, S3, four)

rest:
	countDown(-96, S3, one); JMP summed

one:
	product(0, Q0)
	iAddN(32, PA); iAddN(32, PB); countDown(32, S3, one)

summed:
	vAdd(Q2, Q3, Q2); vAdd(Q1, Q2, Q1); vAdd(Q0, Q1, Q0); vSumAcross(Q0); vStoreFirst(Q0, PC_)
	NEXT

#define square(at, sum) vLoad(at, PA, Q4); vFMA(Q4, Q4, sum)
KERNEL(bound)
	get(asmOp_a, PA); get(asmOp_n, CJ); get(asmOp_s, PE); vSplat(0, PE, Q2); vZero(Q0); vZero(Q1)

four:
	square(0, Q0); square(32, Q1); square(64, Q0); square(96, Q1)
	iAddN(128, PA); countDown(128/SIZE, CJ, four)
	vAdd(Q0, Q1, Q0); vAtMost(Q0, Q2, Q6)
	END_CHECK

KERNEL(combine)
	SLICES; vSplat(0, PE, Q2); vSplat(SIZE, PE, Q3)

column:
	vLoadAt(PA, CJ, Q0); vLoadAt(PB, CJ, Q1); vMul(Q0, Q2, Q0); vFMA(Q1, Q3, Q0); vStoreAt(Q0, PC_, CJ)
	END_SLICES

KERNEL(moments)
	SLICES; vSplat(0, PE, Q5); iBytes(asmOp_cRow, S1)
	iAddScaled(S1, BY1, PC_, PB); iAddScaled(S1, BY1, PB, PD); iAddScaled(S1, BY1, PD, PE); iAddScaled(S1, BY1, PE, PF); iAddScaled(S1, BY1, PF, S2)

column:
	vLoadAt(PA, CJ, Q0); vLoadAt(PC_, CJ, Q1); vSub(Q0, Q1, Q1); vLoadAt(PB, CJ, Q2); vMul(Q1, Q2, Q1); vMul(Q1, Q5, Q2)
	vLoadAt(PD, CJ, Q3); vAdd(Q3, Q2, Q3); vStoreAt(Q3, PD, CJ)
	vLoadAt(PE, CJ, Q3); vFMA(Q1, Q2, Q3); vStoreAt(Q3, PE, CJ)
	vLoadAt(PF, CJ, Q3); vMin(Q0, Q3, Q3); vStoreAt(Q3, PF, CJ)
	vLoadAt(S2, CJ, Q3); vMax(Q0, Q3, Q3); vStoreAt(Q3, S2, CJ)
	END_SLICES

KERNEL(flush)
	SLICES; FLUSH_SETUP

column:
	vLoadAt(PC_, CJ, Q0); vFlush(Q5, Q4, Q0); vStoreAt(Q0, PC_, CJ)
	END_SLICES

#define STEP_SETUP SLICES; vSplat(const_StepRate*SIZE, PE, Q13); vSplat(const_StepDecay*SIZE, PE, Q12); vSplat(const_StepMomentum*SIZE, PE, Q11)

// Between STEP and END_STEP, Q0 holds weights, Q1 their gradient, and Q2 is from b.
#define STEP     column: vLoadAt(PC_, CJ, Q0); vLoadAt(PA, CJ, Q1); vLoadAt(PB, CJ, Q2); vFMA(Q12, Q0, Q1)
#define END_STEP vStoreAt(Q0, PC_, CJ); END_SLICES

KERNEL(sgd)
	STEP_SETUP
	STEP
	vMul(Q1, Q13, Q1); vSub(Q0, Q1, Q0)
	vFMA(Q11, Q2, Q1); vStoreAt(Q1, PB, CJ)
	vFMS(Q11, Q1, Q0)
	END_STEP

KERNEL(adam)
	STEP_SETUP; get(asmOp_d, PD)
	vSplat(const_StepBeta2*SIZE, PE, Q10); vSplat(const_StepEpsilon*SIZE, PE, Q9)
	CONSTANTS; vLoad(K(const_kOne), PF, Q7); vSub(Q7, Q11, Q8); vSub(Q7, Q10, Q7) // 1 − β₁, 1 − β₂
	STEP
	vLoadAt(PD, CJ, Q3); vMul(Q3, Q10, Q3); vMul(Q7, Q1, Q4); vFMA(Q4, Q1, Q3); vStoreAt(Q3, PD, CJ)
	vMul(Q2, Q11, Q2); vFMA(Q8, Q1, Q2); vStoreAt(Q2, PB, CJ)
	vSqrt(Q3, Q3); vAdd(Q3, Q9, Q3); vDiv(Q2, Q3, Q2); vFMS(Q13, Q2, Q0)
	END_STEP

#define ENTRY(kind, name) DATA kernels<>+(8*kind)(SB)/8, $name<>(SB)
ENTRY(const_opTile6x1, tile6x1); ENTRY(const_opTile4x1, tile4x1); ENTRY(const_opTile1x1, tile1x1)
ENTRY(const_opTile6x2, tile6x2); ENTRY(const_opTile4x2, tile4x2); ENTRY(const_opTile2x2, tile2x2); ENTRY(const_opTile1x2, tile1x2)
ENTRY(const_opTile4x3, tile4x3); ENTRY(const_opTile1x3, tile1x3)
ENTRY(const_opRow1, row1); ENTRY(const_opRow2, row2); ENTRY(const_opRow3, row3)
ENTRY(const_opRow4, row4); ENTRY(const_opRow6, row6); ENTRY(const_opRow8, row8)
ENTRY(const_opOuter1, outer1); ENTRY(const_opOuter2, outer2); ENTRY(const_opOuter3, outer3)
ENTRY(const_opGather1, gather1); ENTRY(const_opGather2, gather2); ENTRY(const_opGather3, gather3)
ENTRY(const_opGather4, gather4); ENTRY(const_opGather6, gather6); ENTRY(const_opGather8, gather8)
ENTRY(const_opScatter1, scatter1); ENTRY(const_opScatter2, scatter2); ENTRY(const_opScatter3, scatter3)
ENTRY(const_opDots, dots); ENTRY(const_opTranspose, transpose)
ENTRY(const_opSigmoid, sigmoid); ENTRY(const_opTanh, tanh); ENTRY(const_opELU, elu); ENTRY(const_opSiLU, silu); ENTRY(const_opGELU, gelu)
ENTRY(const_opLeaky, leaky); ENTRY(const_opExp, exp)
ENTRY(const_opShift, shift); ENTRY(const_opNormalize, normalize); ENTRY(const_opLogNormalize, logNormalize); ENTRY(const_opResidual, residual)
ENTRY(const_opSigmoidSlope, sigmoidSlope); ENTRY(const_opTanhSlope, tanhSlope); ENTRY(const_opELUSlope, eluSlope)
ENTRY(const_opSiLUSlope, siluSlope); ENTRY(const_opGELUSlope, geluSlope); ENTRY(const_opLeakySlope, leakySlope)
ENTRY(const_opLoad, load); ENTRY(const_opStore, store)
ENTRY(const_opDot, dot); ENTRY(const_opBound, bound); ENTRY(const_opCombine, combine); ENTRY(const_opMoments, moments)
ENTRY(const_opFlush, flush); ENTRY(const_opSGD, sgd); ENTRY(const_opAdam, adam)
ENTRY(const_opGo, stop)
GLOBL kernels<>(SB), RODATA|NOPTR, $(8*const_opGo+8)
