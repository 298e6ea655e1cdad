// The operations of kernel_asm.h that are particular to float64.

#define BY_PRECISION(single, double) double
#define SIZE 8
#define FLOAT64

#define pAdd    VADDPD
#define pSub    VSUBPD
#define pMul    VMULPD
#define pDiv    VDIVPD
#define pMax    VMAXPD
#define pMin    VMINPD
#define pSqrt   VSQRTPD
#define pCmp    VCMPPD
#define pFMA    VFMADD231PD
#define pFMS    VFNMADD231PD
#define pPoly   VFMADD213PD
#define pSplat  VBROADCASTSD
#define pSigns  VMOVMSKPD
#define pSpread VPMOVM2Q
#define pMove1  VMOVSD

#define vExponent(a, d) VPSLLQ $52, a, d
#define vExponentOf(a, d) VPSRLQ $52, a, d

// These three are for AVX2 alone.
#define across(F, v) \
	VPERM2F128 $1, v, v, Y15; F Y15, v, v; \
	VSHUFPD $5, v, v, Y15; F Y15, v, v
#define addSums4(from, to) \
	VHADDPD Y1, Y0, Y0; VHADDPD Y3, Y2, Y2; VPERM2F128 $0x21, Y2, Y0, Y1; VBLENDPD $12, Y2, Y0, Y0; \
	VADDPD (from), Y0, Y0; VADDPD Y1, Y0, Y0; VMOVUPD Y0, (to)
#define transpose4(from, fromRow, to, toRow) \
	LEAQ (from)(fromRow*2), TMP; \
	VMOVUPD (from), Y0; VMOVUPD (from)(fromRow*1), Y1; VMOVUPD (TMP), Y2; VMOVUPD (TMP)(fromRow*1), Y3; \
	VUNPCKLPD Y1, Y0, Y4; VUNPCKHPD Y1, Y0, Y5; VUNPCKLPD Y3, Y2, Y6; VUNPCKHPD Y3, Y2, Y7; \
	VPERM2F128 $0x20, Y6, Y4, Y0; VPERM2F128 $0x20, Y7, Y5, Y1; VPERM2F128 $0x31, Y6, Y4, Y2; VPERM2F128 $0x31, Y7, Y5, Y3; \
	LEAQ (to)(toRow*2), TMP; \
	VMOVUPD Y0, (to); VMOVUPD Y1, (to)(toRow*1); VMOVUPD Y2, (TMP); VMOVUPD Y3, (TMP)(toRow*1)

#define wWidenN(p, j)  wLoadN(p, j, Q0)
#define wWiden1(p, j)  wLoad1(p, j, Q0)
#define wNarrowN(p, j) wStoreN(p, j)
#define wNarrow1(p, j) wStore1(p, j)
