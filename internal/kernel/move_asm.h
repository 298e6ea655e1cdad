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

// Load and Store each have a second loop, for a table that scales no column.
#define IF_SCALED(to) iAddScaled(S1, BY2, S1, TMP); iAddScaled(TMP, BY8, PE, TMP); iLoad(0, TMP, TMP); unlessZero(TMP, to)
#define SCALE(with)   with(wSub, Q0, PD, CJ, Q0); with(wMul, Q0, PE, CJ, Q0)
#define UNSCALE(with) with(wMul, Q0, PE, CJ, Q0); with(wAdd, Q0, PD, CJ, Q0)
#define AS_IT_IS(with)

#define PORT(r) get(asmOp_port, r); iAddScaled(r, BY8, ARGS, r); iLoad(asmCall_ports, r, r)

#define LOAD(F, from, with, to) \
	from(PA, CJ, Q0); from(S3, CJ, Q1); wExpectAtMost(Q1, Q0, Q1); with(wExpectAtMost, Q0, PB, CJ, Q2); \
	F(with); to(PC_, CJ)

#define LOAD_ROWS(F, row, found, many, one, moved) \
	ifZero(PF, found); \
row: \
	PORT(PA); iLoad(0, PF, TMP); iMul(S1, TMP); iAddScaled(TMP, BY8, PA, PA); \
found: \
	MOVE_ROW(LOAD(F, wLoadN, wWithN, wNarrowN), LOAD(F, wLoad1, wWith1, wNarrow1), many, one, moved); \
	iAddN(8, PF); iBytes(asmOp_cRow, TMP); iAdd(TMP, PC_); countDown(1, CI, row)

KERNEL(load)
	PORT(PA); ifZero(PA, absent)
	MOVE_SETUP; get(asmOp_c, PC_); get(asmOp_order, PF)
	iAddScaled(S1, BY8, PE, S3); iAddScaled(S1, BY8, S3, PB); beginCheck; IF_SCALED(scaled)
	LOAD_ROWS(AS_IT_IS, row, found, many, one, moved); CHECK

absent:
	NEXT

scaled:
	LOAD_ROWS(SCALE, scaledRow, scaledFound, scaledMany, scaledOne, scaledMoved); END_CHECK

// Q4 holds all bits but the sign, and Q5 the largest float64. S3 points at the low ends of the ranges.
#define STORE(F, G, widen, from, with, to) \
	widen(PA, CJ); F(with); vAnd(Q0, Q4, Q1); wExpectAtMost(Q1, Q5, Q1); G(from); to(PB, CJ)
#define ZERO_BELOW(from) from(S3, CJ, Q1); wAtMost(Q1, Q0, Q1); vAnd(Q0, Q1, Q0)

#define STORE_ROWS(F, G, row, many, one, moved) \
row: \
	MOVE_ROW(STORE(F, G, wWidenN, wLoadN, wWithN, wStoreN), STORE(F, G, wWiden1, wLoad1, wWith1, wStore1), many, one, moved); \
	iBytes(asmOp_cRow, TMP); iAdd(TMP, PA); iAddScaled(S1, BY8, PB, PB); countDown(1, CI, row)

KERNEL(store)
	MOVE_SETUP; get(asmOp_a, PA); iLoad(asmCall_ports+8*const_OutputPort, ARGS, PB)
	CONSTANTS; vLoad(K(const_kMagnitude64), PF, Q4); vLoad(K(const_kLargest64), PF, Q5); beginCheck; IF_SCALED(scaled)
	STORE_ROWS(AS_IT_IS, AS_IT_IS, row, many, one, moved); CHECK

scaled:
	iAddScaled(S1, BY8, PE, S3)
	STORE_ROWS(UNSCALE, ZERO_BELOW, scaledRow, scaledMany, scaledOne, scaledMoved); END_CHECK
