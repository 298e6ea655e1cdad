// The kernels that only AVX2 and NEON have, and the table of their products. See kernel_asm.h for the macros.

#define TILE1(F) F(ROW0, Q0, Q1, Q8, none)
#define TILE2(F) TILE1(F); F(ROW1, Q2, Q3, Q9, none)
#define TILE3(F) TILE2(F); F(ROW2, Q4, Q5, Q10, none)
#define TILE4(F) TILE3(F); F(ROW3, Q6, Q7, Q11, none)
#define TILE5(F) TILE4(F); F(ROW4, Q8, Q9, none, none)
#define TILE6(F) TILE5(F); F(ROW5, Q10, Q11, none, none)

// The parts of a row lie side by side, in one panel.
#define PART0 0
#define PART1 32
#define PART2 64
#define PARTS_APART(field)
#define loadPart(part, p, d)  vLoad(part, p, d)
#define storePart(a, part, p) vStore(a, part, p)

#define FETCH FETCH1

#define ACROSS(F, w, x, y, z) WIDTH1(F, w, x, y, z)
KERNEL(tile1x1); TILES(1, TILE1)
KERNEL(tile2x1); TILES(2, TILE2)
KERNEL(tile3x1); TILES(3, TILE3)
KERNEL(tile4x1); TILES(4, TILE4)
KERNEL(tile5x1); TILES(5, TILE5)
KERNEL(tile6x1); TILES(6, TILE6)
KERNEL(outer1); OUTER(32)
KERNEL(scatter1); SCATTER(32)
#undef ACROSS

#define ACROSS(F, w, x, y, z) WIDTH2(F, w, x, y, z)
KERNEL(tile1x2); TILES(1, TILE1)
KERNEL(tile2x2); TILES(2, TILE2)
KERNEL(tile3x2); TILES(3, TILE3)
KERNEL(tile4x2); TILES(4, TILE4)
KERNEL(tile5x2); TILES(5, TILE5)
KERNEL(tile6x2); TILES(6, TILE6)
KERNEL(outer2); OUTER(64)
KERNEL(scatter2); SCATTER(64)
#undef ACROSS

#define ACROSS(F, w, x, y, z) WIDTH3(F, w, x, y, z)
KERNEL(tile1x3); TILES(1, TILE1)
KERNEL(tile2x3); TILES(2, TILE2)
KERNEL(tile3x3); TILES(3, TILE3)
KERNEL(tile4x3); TILES(4, TILE4)
KERNEL(outer3); OUTER(96)
KERNEL(scatter3); SCATTER(96)
#undef ACROSS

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
KERNEL(row3); SHORT_ROW(SUMS3, PANELS1)
KERNEL(gather3); GATHER(SUMS3, PANELS1)
#undef PANEL_ROW

#define PANEL_ROW 64
KERNEL(row2); SHORT_ROW(SUMS2, PANELS1)
KERNEL(gather2); GATHER(SUMS2, PANELS1)
KERNEL(row4); SHORT_ROW(SUMS4, PANELS2)
KERNEL(gather4); GATHER(SUMS4, PANELS2)
KERNEL(row6); LONG_ROW(SUMS6, PANELS3)
KERNEL(gather6); GATHER(SUMS6, PANELS3)

KERNEL(sparse6); SPARSE(WALK3)
KERNEL(sparseOuter6); SPARSE_OUTER(WALK3)

#include "across_asm.h"
#ifdef FLOAT64
#include "curve_asm.h"
#endif

ENTRY(const_opTile1, 1, tile1x1); ENTRY(const_opTile1, 2, tile1x2); ENTRY(const_opTile1, 3, tile1x3)
ENTRY(const_opTile2, 1, tile2x1); ENTRY(const_opTile2, 2, tile2x2); ENTRY(const_opTile2, 3, tile2x3)
ENTRY(const_opTile3, 1, tile3x1); ENTRY(const_opTile3, 2, tile3x2); ENTRY(const_opTile3, 3, tile3x3)
ENTRY(const_opTile4, 1, tile4x1); ENTRY(const_opTile4, 2, tile4x2); ENTRY(const_opTile4, 3, tile4x3)
ENTRY(const_opTile5, 1, tile5x1); ENTRY(const_opTile5, 2, tile5x2)
ENTRY(const_opTile6, 1, tile6x1); ENTRY(const_opTile6, 2, tile6x2)
ENTRY(const_opRow, 1, row1); ENTRY(const_opRow, 2, row2); ENTRY(const_opRow, 3, row3)
ENTRY(const_opRow, 4, row4); ENTRY(const_opRow, 6, row6); ENTRY(const_opRow, 8, row8)
ENTRY(const_opOuter, 1, outer1); ENTRY(const_opOuter, 2, outer2); ENTRY(const_opOuter, 3, outer3)
ENTRY(const_opGather, 1, gather1); ENTRY(const_opGather, 2, gather2); ENTRY(const_opGather, 3, gather3)
ENTRY(const_opGather, 4, gather4); ENTRY(const_opGather, 6, gather6); ENTRY(const_opGather, 8, gather8)
ENTRY(const_opScatter, 1, scatter1); ENTRY(const_opScatter, 2, scatter2); ENTRY(const_opScatter, 3, scatter3)
ENTRY(const_opSparse, 6, sparse6); ENTRY(const_opSparse, 8, sparse8)
ENTRY(const_opSparse, 10, sparse10); ENTRY(const_opSparse, 12, sparse12)
ENTRY(const_opSparseOuter, 6, sparseOuter6); ENTRY(const_opSparseOuter, 8, sparseOuter8)
ENTRY(const_opSparseOuter, 10, sparseOuter10); ENTRY(const_opSparseOuter, 12, sparseOuter12)
