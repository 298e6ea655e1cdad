// The kernels that go element by element through a block. See kernel_asm.h for the macros.

// Between ROWS and END_ROWS, the current row lies at offsets S2 to S3 of each
// operand. Between COLUMNS and END_COLUMNS, CJ walks that row.
#define ROWS \
	get(asmOp_c, PC_); get(asmOp_m, CI); iBytes(asmOp_cRow, S1); iSet(0, S2); iBytes(asmOp_n, S3); \
row:
#define END_ROWS           iAdd(S1, S2); iAdd(S1, S3); countDown(1, CI, row); NEXT
#define COLUMNS(label)     iCopy(S2, CJ); label:
#define END_COLUMNS(label) iAddN(VECTOR, CJ); ifLess(CJ, S3, label)

// Between MAP and END_MAP, Q0 goes from a vector of a to one of c.
#define MAP     get(asmOp_a, PA); ROWS; COLUMNS(column); vLoadAt(PA, CJ, Q0)
#define END_MAP vStoreAt(Q0, PC_, CJ); END_COLUMNS(column); END_ROWS

KERNEL(exp); EXP_SETUP; vLoad(K(const_kExpInfinite), PF, Q14); MAP; EXP(Q0); END_MAP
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

// Q7 holds the key plus the position, for each of the row's first values, and Q6 for those in Q0.
KERNEL(drop)
	CONSTANTS; get(asmOp_s, PE); vSplat(0, PE, Q5); uSplat(asmOp_threshold, OP, Q4); uSplat(asmOp_cRow, OP, Q8)
	get(asmOp_key, PE); uSplat(0, PE, Q7); uSplat(asmOp_position, OP, Q0); uAdd(Q7, Q0, Q7); withK(uAdd, Q7, const_kLaneNumbers, Q7)
	vLoad(K(const_kLanes), PF, Q9); vLoad(K(const_kMix1), PF, Q10); vLoad(K(const_kMix2), PF, Q11); get(asmOp_a, PA)
	ROWS
	vCopy(Q7, Q6); uAdd(Q7, Q8, Q7)
	COLUMNS(column)
	uShiftRight(16, Q6, Q1); vXor(Q6, Q1, Q1); uMul(Q1, Q10, Q1); uShiftRight(13, Q1, Q2); vXor(Q1, Q2, Q1); uMul(Q1, Q11, Q1)
	uLess(Q4, Q1, Q1); vAnd(Q1, Q5, Q1); vLoadAt(PA, CJ, Q0); vMul(Q0, Q1, Q0); uAdd(Q6, Q9, Q6)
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
	get(asmOp_s, PE); vSplat(0, PE, Q4); vSplat(SIZE, PE, Q6); vZero(Q5)
	SLOPE
	vLess(Q5, Q1, Q3); vAnd(Q3, Q6, Q3); vMax(Q3, Q4, Q3); vMul(Q0, Q3, Q0)
	END_MAP
