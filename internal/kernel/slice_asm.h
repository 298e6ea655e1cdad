// The kernels for whole slices. See kernel_asm.h for the macros.

#define SLICES     get(asmOp_a, PA); get(asmOp_b, PB); get(asmOp_c, PC_); get(asmOp_s, PE); iBytes(asmOp_n, S3); iSet(0, CJ)
#define END_SLICES END_COLUMNS(column); NEXT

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

#define FLUSH_SETUP CONSTANTS; vLoad(K(const_kTiny), PF, Q4); vLoad(K(const_kSign), PF, Q5)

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
