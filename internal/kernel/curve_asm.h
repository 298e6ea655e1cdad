// The kernel of Curves, for float64 only. See kernel_asm.h for the macros.

// CURVE walks down a column of the table with PE. Q1 is the value within the knees, and Q2 the
// excess. Only a vector that has one takes the logarithm, to which Q5 restores an overflow.
// Q7 is +0 for a finite input, and otherwise NaN.
#define CURVE(from, with, to, bend, clip) \
	from(PA, CJ, Q0); vSub(Q0, Q0, Q7); with(vSub, Q0, PD, CJ, Q0); iAddScaled(S3, BY1, PD, PE); with(vMul, Q0, PE, CJ, Q0); \
	iAdd(S3, PE); from(PE, CJ, Q1); vMax(Q1, Q0, Q1); iAdd(S3, PE); from(PE, CJ, Q2); vMin(Q2, Q1, Q1); iAdd(S3, PE); \
	vSub(Q0, Q1, Q2); vAnd(Q2, Q13, Q3); vXor(Q2, Q3, Q2); vLess(Q6, Q2, Q4); vXor(Q4, Q14, Q4); unlessAll(Q4, bend); JMP clip; \
bend: \
	from(PE, CJ, Q4); vDiv(Q2, Q4, Q5); withK(vAdd, Q5, const_kOne, Q5); withK(vMin, Q5, const_kLogMost, Q2); \
	vLoad(K(const_kInfinity), PF, Q8); vAtMost(Q8, Q5, Q5); vAnd(Q5, Q8, Q5); \
	LOG(Q2); vFMA(Q2, Q4, Q5); vXor(Q5, Q3, Q5); vAdd(Q1, Q5, Q1); \
clip: \
	iAdd(S3, PE); from(PE, CJ, Q2); vMax(Q2, Q1, Q1); iAdd(S3, PE); from(PE, CJ, Q2); vMin(Q2, Q1, Q1); vSub(Q1, Q7, Q0); to(PB, CJ)
#define CURVEN CURVE(wLoadN, wWithN, wStoreN, bendN, clipN)
#define CURVE1 CURVE(wLoad1, wWith1, wStore1, bend1, clip1)

KERNEL(curve)
	MOVE_SETUP; CONSTANTS; iBytes(asmOp_bRow, S3); vZero(Q6); vLoad(K(const_kSign), PF, Q13); vOnes(Q14)
	iLoad(asmCall_ports+8*const_InputPort, ARGS, PA); iLoad(asmCall_ports+8*const_OutputPort, ARGS, PB)
	MOVE_ROW(CURVEN, CURVE1, many, one, moved)
	NEXT
