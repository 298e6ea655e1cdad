// The kernels that skip zeros. See kernel_asm.h for the macros, and sparse.go for the masks.

// This takes the vectors of a word from the last to the first, shifting in their bits.
KERNEL(nonzero)
	BITS_SETUP; vZero(Q1); get(asmOp_a, PE); get(asmOp_masks, PF); get(asmOp_m, CI); iBytes(asmOp_aRow, S1)

row:
	iCopy(PE, PA); get(asmOp_k, S3)

word:
	iSet(64*SIZE, CJ); iSet(0, PD); ifLessN(S3, 64, short)

#define shiftIn(at) vLoad(at*VECTOR, PB, Q0); vDiffering(Q0, Q1, TMP); iShiftIn(LANES, TMP, PD)
four:
	iAddN(-4*VECTOR, CJ); iAddScaled(CJ, BY1, PA, PB); shiftIn(3); shiftIn(2); shiftIn(1); shiftIn(0); unlessZero(CJ, four)
	iStore(PD, 0, PF); iAddN(8, PF); iAddN(64*SIZE, PA); countDown(64, S3, word); JMP next

short:
	iOffset(LANES-1, S3, CJ); iAndN(-LANES, CJ); iSet(SIZE, TMP); iMul(TMP, CJ)

one:
	iAddN(-VECTOR, CJ); iAddScaled(CJ, BY1, PA, PB); shiftIn(0); unlessZero(CJ, one)
	get(asmOp_lastMask, TMP); iAnd(TMP, PD); iStore(PD, 0, PF); iAddN(8, PF)

next:
	iAdd(S1, PE); countDown(1, CI, row)
	NEXT

// WALKn applies F to the vectors of a row in each of n panels: the offset from CJ, and the
// register. CJ moves on by step from one panel to the next.
#define PANEL(F, x, y) F(0, x); NARROW(F(32, y))
#define WALK3(F, step) PANEL(F, Q0, Q1); iAdd(step, CJ); PANEL(F, Q2, Q3); iAdd(step, CJ); PANEL(F, Q4, Q5)
#define WALK4(F, step) WALK3(F, step); iAdd(step, CJ); PANEL(F, Q6, Q7)
#define WALK5(F, step) WALK4(F, step); iAdd(step, CJ); PANEL(F, Q8, Q9)
#define WALK6(F, step) WALK5(F, step); iAdd(step, CJ); PANEL(F, Q10, Q11)

#define walkLoad(at, v)    vLoad(at, CJ, v)
#define walkStore(at, v)   vStore(v, at, CJ)
#define walkRectify(at, v) vMax(Q14, v, v)
#define walkTerm(at, v)    scalarFMAFrom(at, CJ, v)
#define walkOuter(at, v)   vLoad(at, CJ, Q12); scalarFMA(v, Q12); vStore(Q12, at, CJ)

// EACH_NONZERO picks each value at PA that both the masks at PF and the op's live ones mark, and
// walks over the row of that number in the panels at PB. Those rows are S1 apart, and the panels S2.
#define EACH_NONZERO(WALK, F) \
	iSet(0, S3); \
word: \
	get(asmOp_live, CJ); iAddScaled(S3, BY8, CJ, CJ); iLoad(0, CJ, CJ); iLoad(0, PF, TMP); iAnd(CJ, TMP); iAddN(8, PF); ifZero(TMP, walked); \
	PCALIGN $32; \
term: \
	iLowestBit(TMP, CJ); scalarAt(PA, CJ); iMul(S1, CJ); iAdd(PB, CJ); WALK(F, S2); \
	clearLowestBit(TMP, CJ, term); \
walked: \
	iAddN(64*SIZE, PA); iSet(64, TMP); iMul(S1, TMP); iAdd(TMP, PB); \
	iAddN(1, S3); get(asmOp_words, TMP); ifLess(S3, TMP, word)

#define SPARSE(WALK) \
	get(asmOp_a, PE); get(asmOp_c, PC_); get(asmOp_d, PD); get(asmOp_masks, PF); get(asmOp_m, CI); \
	iBytes(asmOp_bRow, S1); iBytes(asmOp_bPanel, S2); \
row: \
	iCopy(PD, CJ); iBytes(asmOp_dPanel, TMP); WALK(walkLoad, TMP); \
	iCopy(PE, PA); get(asmOp_b, PB); EACH_NONZERO(WALK, walkTerm); \
	get(asmOp_then, TMP); ifZero(TMP, store); \
	vZero(Q14); WALK(walkRectify, TMP); \
store: \
	iCopy(PC_, CJ); iBytes(asmOp_cPanel, TMP); WALK(walkStore, TMP); \
	iBytes(asmOp_aRow, TMP); iAdd(TMP, PE); iBytes(asmOp_cRow, TMP); iAdd(TMP, PC_); iBytes(asmOp_dRow, TMP); iAdd(TMP, PD); \
	countDown(1, CI, row); \
	NEXT

#define SPARSE_OUTER(WALK) \
	get(asmOp_b, CJ); iSet(64, TMP); WALK(walkLoad, TMP); \
	get(asmOp_a, PA); get(asmOp_c, PB); get(asmOp_masks, PF); iSet(64, S1); iBytes(asmOp_cPanel, S2); \
	EACH_NONZERO(WALK, walkOuter); \
	NEXT

// Both widths have these. Three panels are too few for a wide kernel, as they are for one row.
KERNEL(sparse8); SPARSE(WALK4)
KERNEL(sparseOuter8); SPARSE_OUTER(WALK4)
KERNEL(sparse10); SPARSE(WALK5)
KERNEL(sparseOuter10); SPARSE_OUTER(WALK5)
KERNEL(sparse12); SPARSE(WALK6)
KERNEL(sparseOuter12); SPARSE_OUTER(WALK6)
