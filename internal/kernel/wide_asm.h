// The kernels that only AVX-512 has, and the table of its products. See kernel_asm.h for the macros.

#define TILE1(F) F(ROW0, Q0, Q1, Q16, Q17)
#define TILE2(F) TILE1(F); F(ROW1, Q2, Q3, Q18, Q19)
#define TILE3(F) TILE2(F); F(ROW2, Q4, Q5, Q20, Q21)
#define TILE4(F) TILE3(F); F(ROW3, Q6, Q7, Q22, Q23)
#define TILE5(F) TILE4(F); F(ROW4, Q8, Q9, Q24, Q25)
#define TILE6(F) TILE5(F); F(ROW5, Q10, Q11, Q26, Q27)

// Each part of a row lies in a panel of its own. PF is the distance between those, and PD is three times that.
#define PART0(p) (p)
#define PART1(p) (p)(PF*1)
#define PART2(p) (p)(PF*2)
#define PART3(p) (p)(PD*1)
#define PARTS_APART(field)    iBytes(field, PF); iAddScaled(PF, BY2, PF, PD)
#define loadPart(part, p, d)  VMOVUPS part(p), d
#define storePart(a, part, p) VMOVUPS a, part(p)

// A wide tile of one panel would need as many loads as multiply-adds, and gain nothing.
#define ACROSS(F, w, x, y, z) WIDTH2(F, w, x, y, z)
#define FETCH FETCH2
KERNEL(tile1x4); TILES(1, TILE1)
KERNEL(tile2x4); TILES(2, TILE2)
KERNEL(tile3x4); TILES(3, TILE3)
KERNEL(tile4x4); TILES(4, TILE4)
KERNEL(tile5x4); TILES(5, TILE5)
KERNEL(tile6x4); TILES(6, TILE6)
#undef ACROSS
#undef FETCH

#define ACROSS(F, w, x, y, z) WIDTH3(F, w, x, y, z)
#define FETCH FETCH3
KERNEL(tile1x6); TILES(1, TILE1)
KERNEL(tile2x6); TILES(2, TILE2)
KERNEL(tile3x6); TILES(3, TILE3)
KERNEL(tile4x6); TILES(4, TILE4)
KERNEL(tile5x6); TILES(5, TILE5)
KERNEL(tile6x6); TILES(6, TILE6)
#undef ACROSS
#undef FETCH

#define ACROSS(F, w, x, y, z) WIDTH4(F, w, x, y, z)
#define FETCH FETCH4
KERNEL(tile1x8); TILES(1, TILE1)
KERNEL(tile2x8); TILES(2, TILE2)
KERNEL(tile3x8); TILES(3, TILE3)
KERNEL(tile4x8); TILES(4, TILE4)
KERNEL(tile5x8); TILES(5, TILE5)
KERNEL(tile6x8); TILES(6, TILE6)
KERNEL(outer8); OUTER(64)
KERNEL(scatter8); SCATTER(64)
#undef ACROSS
#undef FETCH

ENTRY(const_opTile1, 4, tile1x4); ENTRY(const_opTile1, 6, tile1x6); ENTRY(const_opTile1, 8, tile1x8)
ENTRY(const_opTile2, 4, tile2x4); ENTRY(const_opTile2, 6, tile2x6); ENTRY(const_opTile2, 8, tile2x8)
ENTRY(const_opTile3, 4, tile3x4); ENTRY(const_opTile3, 6, tile3x6); ENTRY(const_opTile3, 8, tile3x8)
ENTRY(const_opTile4, 4, tile4x4); ENTRY(const_opTile4, 6, tile4x6); ENTRY(const_opTile4, 8, tile4x8)
ENTRY(const_opTile5, 4, tile5x4); ENTRY(const_opTile5, 6, tile5x6); ENTRY(const_opTile5, 8, tile5x8)
ENTRY(const_opTile6, 4, tile6x4); ENTRY(const_opTile6, 6, tile6x6); ENTRY(const_opTile6, 8, tile6x8)
ENTRY(const_opRow, 8, row8)
ENTRY(const_opOuter, 8, outer8)
ENTRY(const_opGather, 8, gather8)
ENTRY(const_opScatter, 8, scatter8)
ENTRY(const_opSparse, 8, sparse8); ENTRY(const_opSparse, 10, sparse10); ENTRY(const_opSparse, 12, sparse12)
ENTRY(const_opSparseOuter, 8, sparseOuter8)
ENTRY(const_opSparseOuter, 10, sparseOuter10); ENTRY(const_opSparseOuter, 12, sparseOuter12)
