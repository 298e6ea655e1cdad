// The kernels for products of one row, and for look-ups. See kernel_asm.h for the macros.

// SUMSn applies F to n sums: the offset in c, the panel and the offset in it, the
// sum, and a second sum that takes every other term.
#define SUMS1(F) F(0, PB, 0, Q0, Q4)
#define SUMS2(F) SUMS1(F); NARROW(F(32, PB, 32, Q1, Q5))
#define SUMS3(F) SUMS2(F); F(64, PB, 64, Q2, Q6)
#define SUMS4(F) SUMS2(F); F(64, PD, 0, Q2, Q6); NARROW(F(96, PD, 32, Q3, Q7))
#define SUMS6(F) SUMS4(F); F(128, PE, 0, Q4, none); NARROW(F(160, PE, 32, Q5, none))
#define SUMS8(F) SUMS6(F); F(192, PF, 0, Q6, none); NARROW(F(224, PF, 32, Q7, none))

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

// A short row would wait on its own sums, so it takes terms two at a time.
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

// The loop of a long row is some 6% slower if it straddles one more cache line than it must.
#define SHORT_ROW(SUMS, PANELS) ROW_BEGIN(SUMS, PANELS); ROW_PAIRS(SUMS, PANELS); ROW_END(SUMS, PANELS)
#define LONG_ROW(SUMS, PANELS)  ROW_BEGIN(SUMS, PANELS); PCALIGN $64; ROW_END(SUMS, PANELS)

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

// Both widths have these. With fewer panels, a wide kernel would wait on its sums for as long as a narrow one works.
#define PANEL_ROW 64
KERNEL(row8); LONG_ROW(SUMS8, PANELS4)
KERNEL(gather8); GATHER(SUMS8, PANELS4)
#undef PANEL_ROW
