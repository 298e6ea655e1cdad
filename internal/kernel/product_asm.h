// The kernels for products. See kernel_asm.h for the macros.

// ---- Many rows ----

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
#define TILE3(F) TILE2(F); F(ROW2, Q4, Q5, Q10)
#define TILE4(F) TILE3(F); F(ROW3, Q6, Q7, Q11)
#define TILE5(F) TILE4(F); F(ROW4, Q8, Q9, none)
#define TILE6(F) TILE5(F); F(ROW5, Q10, Q11, none)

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
KERNEL(tile1x1); TILES(1, TILE1)
KERNEL(tile2x1); TILES(2, TILE2)
KERNEL(tile3x1); TILES(3, TILE3)
KERNEL(tile4x1); TILES(4, TILE4)
KERNEL(tile5x1); TILES(5, TILE5)
KERNEL(tile6x1); TILES(6, TILE6)
KERNEL(outer1); OUTER(1)
KERNEL(scatter1); SCATTER(1)
#undef ACROSS

#define ACROSS WIDTH2
KERNEL(tile1x2); TILES(1, TILE1)
KERNEL(tile2x2); TILES(2, TILE2)
KERNEL(tile3x2); TILES(3, TILE3)
KERNEL(tile4x2); TILES(4, TILE4)
KERNEL(tile5x2); TILES(5, TILE5)
KERNEL(tile6x2); TILES(6, TILE6)
KERNEL(outer2); OUTER(2)
KERNEL(scatter2); SCATTER(2)
#undef ACROSS

#define ACROSS WIDTH3
KERNEL(tile1x3); TILES(1, TILE1)
KERNEL(tile2x3); TILES(2, TILE2)
KERNEL(tile3x3); TILES(3, TILE3)
KERNEL(tile4x3); TILES(4, TILE4)
KERNEL(outer3); OUTER(3)
KERNEL(scatter3); SCATTER(3)
#undef ACROSS

// ---- One row ----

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

// A single vector of many terms takes them four at a time, and leaves the last few to the pairs.
#define quarter(i, sum) scalar(i*SIZE, PA); scalarFMAFrom(i*32, PB, sum)
KERNEL(row1)
	ROW_BEGIN(SUMS1, PANELS1); ifLessN(CJ, 16, few)
	vZero(Q1); vZero(Q2); vZero(Q3); iAddN(-4, CJ)

four:
	quarter(0, Q0); quarter(1, Q1); quarter(2, Q2); quarter(3, Q3)
	iAddN(4*SIZE, PA); iAddN(4*32, PB); countDown(4, CJ, four)
	vAdd(Q0, Q1, Q0); vAdd(Q2, Q3, Q2); vAdd(Q0, Q2, Q0); iAddN(4, CJ)

few:
	ROW_PAIRS(SUMS1, PANELS1); ROW_END(SUMS1, PANELS1)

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
	get(asmOp_c, PC_); get(asmOp_d, PD); iSet(0, CI); iBytes(asmOp_k, S1)

rows:
	iBytes(asmOp_bRow, PB); iMul(CI, PB); get(asmOp_b, TMP); iAdd(TMP, PB); get(asmOp_a, PA); get(asmOp_panels, S2)
	vZero(Q0); vZero(Q1); vZero(Q2); vZero(Q3)

panel:
	iBytes(asmOp_bRow, TMP); iAddScaled(TMP, BY1, PB, PE); iAddScaled(TMP, BY2, PB, PF); iAddScaled(TMP, BY2, PE, S3); iSet(0, CJ)

term:
	vLoadAt(PA, CJ, Q4)
	dotTerm(PB, Q0); dotTerm(PE, Q1); dotTerm(PF, Q2); dotTerm(S3, Q3)
	iAddN(32, CJ); ifLess(CJ, S1, term)
	iAdd(S1, PA); iBytes(asmOp_bPanel, TMP); iAdd(TMP, PB); countDown(1, S2, panel)
	addSums4(PD, PC_)
	iAddN(4*SIZE, PD); iAddN(4*SIZE, PC_); iAddN(4, CI); get(asmOp_m, TMP); ifLess(CI, TMP, rows)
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
	iAddScaled(S2, BY4, PD, PD); iAddN(4*SIZE, S3); iBytes(asmOp_n, TMP); ifLess(S3, TMP, columns)
	iBytes(asmOp_bPanel, TMP); iAdd(TMP, PA); countDown(1, CI, panel)
	NEXT
