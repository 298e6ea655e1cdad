// The kernels that keep a row of b in registers: tiles and outer products. See kernel_asm.h for the macros.

// A tile applies F to each of its rows: how to pick the row's value of a, then the
// row's sums. PA walks the first three rows of a, and PE the next three.
#define ROW0 scalar(0, PA)
#define ROW1 scalar1(PA, S1)
#define ROW2 scalar2(PA, S1)
#define ROW3 scalar(0, PE)
#define ROW4 scalar1(PE, S1)
#define ROW5 scalar2(PE, S1)

// WIDTHn applies F to the first n parts of a row: the part, its sum, and the register
// that holds that part of b. narrow_asm.h and wide_asm.h say where the parts lie, and
// give each tile its registers.
#define WIDTH1(F, w, x, y, z) F(PART0, w, Q12)
#define WIDTH2(F, w, x, y, z) WIDTH1(F, w, x, y, z); F(PART1, x, Q13)
#define WIDTH3(F, w, x, y, z) WIDTH2(F, w, x, y, z); F(PART2, y, Q14)
#define WIDTH4(F, w, x, y, z) WIDTH3(F, w, x, y, z); F(PART3, z, Q28)

#define fromB(part, sum, b)   loadPart(part, PB, b)
#define fromC(part, sum, b)   loadPart(part, PC_, sum)
#define addTerm(part, sum, b) scalarFMA(b, sum)
#define rectify(part, sum, b) vMax(Q14, sum, sum)
#define toC(part, sum, b)     storePart(sum, part, PC_)

#define beginRow(pick, w, x, y, z)   ACROSS(fromC, w, x, y, z); iAdd(TMP, PC_)
#define stepRow(pick, w, x, y, z)    pick; ACROSS(addTerm, w, x, y, z)
#define rectifyRow(pick, w, x, y, z) ACROSS(rectify, w, x, y, z)
#define endRow(pick, w, x, y, z)     ACROSS(toC, w, x, y, z); iAdd(TMP, PC_)

#define ROW_OF_B   ACROSS(fromB, none, none, none, none)
#define TERM(TILE) ROW_OF_B; TILE(stepRow); iAdd(S2, PA); iAdd(S2, PE); iAdd(S3, PB)
#define FOUR_TERMS(TILE) TERM(TILE); TERM(TILE); TERM(TILE); TERM(TILE)

// FIND_ROW points p at row CI of an operand. It uses PE.
#define FIND_ROW(operand, stride, p) iCopy(CI, p); iMul(stride, p); get(operand, PE); iAdd(PE, p)

// A tile prefetches one row for each panel that it spans. TMP points at their addresses.
#define fetchRow(i) iLoad(8*i, TMP, PC_); prefetch(PC_, CJ)
#define FETCH1 fetchRow(0)
#define FETCH2 FETCH1; fetchRow(1)
#define FETCH3 FETCH2; fetchRow(2)
#define FETCH4 FETCH3; fetchRow(3)

#define TILES(rows, TILE) \
	iSet(0, CI); iBytes(asmOp_aRow, S1); iBytes(asmOp_aCol, S2); iBytes(asmOp_bRow, S3); \
tile: \
	iBytes(asmOp_dRow, TMP); FIND_ROW(asmOp_d, TMP, PC_); PARTS_APART(asmOp_dPanel); TILE(beginRow); \
	FIND_ROW(asmOp_a, S1, PA); iAddScaled(S1, BY2, PA, PE); iAdd(S1, PE); \
	get(asmOp_b, PB); PARTS_APART(asmOp_bPanel); get(asmOp_k, CJ); \
	countDown(3, CJ, many); JMP rest; \
many: \
	get(asmOp_ahead, TMP); ifZero(TMP, fourTerms); \
	get(asmOp_aheadStep, PC_); iMul(CI, PC_); iAndN(-8, PC_); iAdd(PC_, TMP); \
	PCALIGN $32; \
fetching: \
	FETCH; FOUR_TERMS(TILE); countDown(4, CJ, fetching); JMP rest; \
	PCALIGN $32; \
fourTerms: \
	FOUR_TERMS(TILE); countDown(4, CJ, fourTerms); \
rest: \
	countDown(-3, CJ, term); JMP summed; \
term: \
	TERM(TILE); countDown(1, CJ, term); \
summed: \
	get(asmOp_then, TMP); ifZero(TMP, store); \
	vZero(Q14); TILE(rectifyRow); \
store: \
	iBytes(asmOp_cRow, TMP); FIND_ROW(asmOp_c, TMP, PC_); PARTS_APART(asmOp_cPanel); TILE(endRow); \
	iAddN(rows, CI); get(asmOp_m, TMP); ifLess(CI, TMP, tile); \
	NEXT

// ADD_TO_ROW adds the picked value times the row of b to the row at PC_.
#define addOuter(part, sum, b) fromC(part, sum, b); addTerm(part, sum, b); toC(part, sum, b)
#define ADD_TO_ROW             ACROSS(addOuter, Q0, Q1, Q2, Q3)

// OUTER adds a[i]·b to each row of c. Those rows are so many bytes apart.
#define OUTER(bytes) \
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PC_); get(asmOp_m, CI); \
	PARTS_APART(asmOp_cRow); ROW_OF_B; PARTS_APART(asmOp_cPanel); \
row: \
	scalar(0, PA); ADD_TO_ROW; \
	iAddN(SIZE, PA); iAddN(bytes, PC_); countDown(1, CI, row); \
	NEXT

// SCATTER adds each row of b, times each of its amounts, to the rows of c that order names.
#define SCATTER(bytes) \
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PE); get(asmOp_order, S1); get(asmOp_m, CI); \
	iSet(bytes, S2); iBytes(asmOp_bRow, S3); \
row: \
	PARTS_APART(asmOp_cRow); ROW_OF_B; PARTS_APART(asmOp_cPanel); get(asmOp_k, CJ); \
term: \
	iLoad(0, S1, PC_); iMul(S2, PC_); iAdd(PE, PC_); scalar(0, PA); ADD_TO_ROW; \
	iAddN(SIZE, PA); iAddN(8, S1); countDown(1, CJ, term); \
	iAdd(S3, PB); countDown(1, CI, row); \
	NEXT
