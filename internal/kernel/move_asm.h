// The kernels that move rows in and out of float64. See kernel_asm.h for the macros.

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
