// The kernels that move rows in and out of float64. See kernel_asm.h for the macros.

// DOUBLES is how many float64 values a vector holds.
#define DOUBLES (VECTOR/8)

// MOVE_SETUP points PD at the offsets and PE at the factors. S1 is n, and S2 bounds the
// indexes at which a whole vector starts.
#define MOVE_SETUP \
	get(asmOp_n, S1); iOffset(1-DOUBLES, S1, S2); get(asmOp_m, CI); get(asmOp_table, PD); iAddScaled(S1, BY8, PD, PE)

// MOVE_ROW moves a vector at a time. The last few values go one by one, or if that takes
// fewer steps, as a vector that overlaps the one before.
#define MOVE_ROW(MANY, ONE, many, one, moved) \
	iSet(0, CJ); ifLessN(S1, DOUBLES, one); \
many: \
	MANY; iAddN(DOUBLES, CJ); ifLess(CJ, S2, many); \
	ifEqual(CJ, S1, moved); iOffset(-1, S1, TMP); ifEqual(CJ, TMP, one); iOffset(-1, S2, CJ); JMP many; \
one: \
	ONE; iAddN(1, CJ); ifLess(CJ, S1, one); \
moved:

// Load and Store each have a loop of their own for a table that scales no column. Their macros take
// IF, which is SCALED or UNSCALED.
#define IF_SCALED(to) iAddScaled(S1, BY2, S1, TMP); iAddScaled(TMP, BY8, PE, TMP); iLoad(0, TMP, TMP); unlessZero(TMP, to)
#define SCALED(code)  code
#define UNSCALED(code)

#define PORT(r) get(asmOp_port, r); iAddScaled(r, BY8, ARGS, r); iLoad(asmCall_ports, r, r)

// LOAD_TABLE puts the ends of the ranges in Q4 and Q5, the offsets in Q3 and the factors in Q7.
#define LOAD_TABLE(IF, from) from(S3, CJ, Q4); from(PB, CJ, Q5); IF(from(PD, CJ, Q3); from(PE, CJ, Q7))
#define LOAD(IF, from, to) \
	from(PA, CJ, Q0); wExpectAtMost(Q4, Q0, Q1); wExpectAtMost(Q0, Q5, Q2); \
	IF(wSub(Q0, Q3, Q0); wMul(Q0, Q7, Q0)); to(PC_, CJ)

#define LOAD_ALONG(IF, from, to) LOAD_TABLE(IF, from); LOAD(IF, from, to)
#define LOAD_ROWS(IF, row, found, many, one, moved) \
	ifZero(PF, found); \
row: \
	PORT(PA); iLoad(0, PF, TMP); iMul(S1, TMP); iAddScaled(TMP, BY8, PA, PA); \
found: \
	MOVE_ROW(LOAD_ALONG(IF, wLoadN, wNarrowN), LOAD_ALONG(IF, wLoad1, wNarrow1), many, one, moved); \
	iAddN(8, PF); iBytes(asmOp_cRow, TMP); iAdd(TMP, PC_); countDown(1, CI, row)

// A loop along a short row would spend more on starting and on the table than on the values. So
// LOAD_DOWN takes one vector of columns down all the rows.
#define LOAD_DOWN(from, to, row) \
	LOAD_TABLE(SCALED, from); PORT(TMP); get(asmOp_order, PF); get(asmOp_c, PC_); get(asmOp_m, CI); \
row: \
	iLoad(0, PF, PA); iMul(S1, PA); iAddScaled(PA, BY8, TMP, PA); LOAD(SCALED, from, to); \
	iAddN(8, PF); iBytes(asmOp_cRow, PA); iAdd(PA, PC_); countDown(1, CI, row)

KERNEL(load)
	PORT(PA); ifZero(PA, absent)
	MOVE_SETUP; get(asmOp_c, PC_); get(asmOp_order, PF)
	iAddScaled(S1, BY8, PE, S3); iAddScaled(S1, BY8, S3, PB); beginCheck
	ifEqualN(CI, 1, along); ifLessN(S1, 4*DOUBLES, down)

along:
	IF_SCALED(scaled)
	LOAD_ROWS(UNSCALED, row, found, many, one, moved); CHECK

absent:
	NEXT

down:
	MOVE_ROW(LOAD_DOWN(wLoadN, wNarrowN, manyDown), LOAD_DOWN(wLoad1, wNarrow1, oneDown), downMany, downOne, downMoved)
	CHECK

scaled:
	LOAD_ROWS(SCALED, scaledRow, scaledFound, scaledMany, scaledOne, scaledMoved); END_CHECK

// Q4 holds all bits but the sign, and Q5 the largest float64. S3 points at the low ends of the ranges.
#define STORE(IF, widen, from, with, to) \
	widen(PA, CJ); IF(with(wMul, Q0, PE, CJ, Q0); with(wAdd, Q0, PD, CJ, Q0)); \
	vAnd(Q0, Q4, Q1); wExpectAtMost(Q1, Q5, Q1); \
	IF(from(S3, CJ, Q1); wAtMost(Q1, Q0, Q1); vAnd(Q0, Q1, Q0)); to(PB, CJ)

#define STORE_ROWS(IF, row, many, one, moved) \
row: \
	MOVE_ROW(STORE(IF, wWidenN, wLoadN, wWithN, wStoreN), STORE(IF, wWiden1, wLoad1, wWith1, wStore1), many, one, moved); \
	iBytes(asmOp_cRow, TMP); iAdd(TMP, PA); iAddScaled(S1, BY8, PB, PB); countDown(1, CI, row)

KERNEL(store)
	MOVE_SETUP; get(asmOp_a, PA); iLoad(asmCall_ports+8*const_OutputPort, ARGS, PB)
	CONSTANTS; vLoad(K(const_kMagnitude64), PF, Q4); vLoad(K(const_kLargest64), PF, Q5); beginCheck; IF_SCALED(scaled)
	STORE_ROWS(UNSCALED, row, many, one, moved); CHECK

scaled:
	iAddScaled(S1, BY8, PE, S3)
	STORE_ROWS(SCALED, scaledRow, scaledMany, scaledOne, scaledMoved); END_CHECK
