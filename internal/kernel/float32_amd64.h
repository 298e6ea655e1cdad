// The operations of kernel_asm.h that are particular to float32.

#define BY_PRECISION(single, double) single
#define SIZE 4

#define pAdd    VADDPS
#define pSub    VSUBPS
#define pMul    VMULPS
#define pDiv    VDIVPS
#define pMax    VMAXPS
#define pMin    VMINPS
#define pSqrt   VSQRTPS
#define pCmp    VCMPPS
#define pFMA    VFMADD231PS
#define pFMS    VFNMADD231PS
#define pPoly   VFMADD213PS
#define pSplat  VBROADCASTSS
#define pSigns  VMOVMSKPS
#define pSpread VPMOVM2D
#define pMove1  VMOVSS

#define vExponent(a, d) VPSLLD $23, a, d
#define vExponentOf(a, d) VPSRLD $23, a, d

// These three are for AVX2 alone.
#define across(F, v) \
	VPERM2F128 $1, v, v, Y15; F Y15, v, v; \
	VSHUFPS $0x4e, v, v, Y15; F Y15, v, v; \
	VSHUFPS $0xb1, v, v, Y15; F Y15, v, v
#define addSums4(from, to) \
	VHADDPS Y1, Y0, Y0; VHADDPS Y3, Y2, Y2; VHADDPS Y2, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; VADDPS (from), X0, X0; VADDPS X1, X0, X0; VMOVUPS X0, (to)
#define transpose4(from, fromRow, to, toRow) \
	LEAQ (from)(fromRow*2), TMP; \
	VMOVUPS (from), X0; VMOVUPS (from)(fromRow*1), X1; VMOVUPS (TMP), X2; VMOVUPS (TMP)(fromRow*1), X3; \
	VUNPCKLPS X1, X0, X4; VUNPCKHPS X1, X0, X5; VUNPCKLPS X3, X2, X6; VUNPCKHPS X3, X2, X7; \
	VUNPCKLPD X6, X4, X0; VUNPCKHPD X6, X4, X1; VUNPCKLPD X7, X5, X2; VUNPCKHPD X7, X5, X3; \
	LEAQ (to)(toRow*2), TMP; \
	VMOVUPS X0, (to); VMOVUPS X1, (to)(toRow*1); VMOVUPS X2, (TMP); VMOVUPS X3, (TMP)(toRow*1)

#define wWidenN(p, j)  VCVTPS2PD (p)(j*4), Q0
#define wWiden1(p, j)  VBROADCASTSS (p)(j*4), X0; VCVTPS2PD X0, Y0
#define wNarrowN(p, j) storeAsSingles((p)(j*4))
#define wNarrow1(p, j) VCVTPD2PSX X0, X15; VMOVSS X15, (p)(j*4)
