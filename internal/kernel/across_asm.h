// The kernels that add or move values across the lanes of a vector. They have no wide form, which
// would add in another order. See kernel_asm.h for the macros.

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

KERNEL(match)
	get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_s, PE); vZero(Q5)
	ROWS
	vZero(Q1); vZero(Q2); iCopy(PB, PD)
	COLUMNS(add)
	vLoad(0, PD, Q4); vAtMost(Q5, Q4, Q4); vLoadAt(PC_, CJ, Q3); vAnd(Q3, Q4, Q3); iAddN(VECTOR, PD)
	vLoadAt(PA, CJ, Q0); vAdd(Q1, Q0, Q1); vFMA(Q0, Q3, Q2)
	END_COLUMNS(add)
	vSumAcross(Q1); vStoreFirst(Q1, PE); iAddN(SIZE, PE)
	vSumAcross(Q2); vStoreFirst(Q2, PE); iAddN(SIZE, PE)
	END_ROWS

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

#define SQUARES(at, sum, again) \
	iLoad(at, PB, CJ); vCopy(Q5, sum); \
again: \
	vLoad(0, PA, Q4); vFMA(Q4, Q4, sum); iAddN(32, PA); countDown(32/SIZE, CJ, again)

// Q0 holds E and Q2 holds Δ, each spread over its lanes. Q3 holds what is added to X.
KERNEL(bound)
	CONSTANTS; vLoad(K(const_kTiny), PF, Q5); get(asmOp_a, PA); get(asmOp_order, PB); get(asmOp_s, PE); get(asmOp_m, CI)
	vZero(Q0); vSplat(const_BoundExtra*SIZE, PE, Q3)

layer:
	SQUARES(0, Q1, inputs); vSumAcross(Q1); vAdd(Q1, Q3, Q1); vZero(Q3)
	SQUARES(8, Q2, deltas); vFMA(Q1, Q2, Q0)
	iAddN(16, PB); countDown(1, CI, layer)

	vSumAcross(Q2); vSumAcross(Q0); vSqrt(Q2, Q1)
	vSplat(const_BoundLast*SIZE, PE, Q3); vLess(Q2, Q3, Q6)
	vSplat(const_BoundSensitivity*SIZE, PE, Q3); vMul(Q2, Q3, Q2)
	vSplat(const_BoundMove*SIZE, PE, Q3); vMul(Q1, Q3, Q1)
	vMin(Q1, Q2, Q1); vLess(Q0, Q1, Q0); vAnd(Q6, Q0, Q6)
	END_CHECK

#define dotTerm(p, sum) vLoadAt(p, CJ, Q5); vFMA(Q4, Q5, sum)
KERNEL(dots)
	get(asmOp_live, TMP); ifZero(TMP, live); iLoad(0, TMP, TMP); unlessZero(TMP, live)
	NEXT

live:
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
