// The operations of kernel_asm.h that are particular to AVX2 with FMA.

#define VECTOR 32

#define Q0  Y0
#define Q1  Y1
#define Q2  Y2
#define Q3  Y3
#define Q4  Y4
#define Q5  Y5
#define Q6  Y6
#define Q7  Y7
#define Q8  Y8
#define Q9  Y9
#define Q10 Y10
#define Q11 Y11
#define Q12 Y12
#define Q13 Y13
#define Q14 Y14
#define QX  Y15 // is scratch for the macros

#define vOnes(d)            VPCMPEQD d, d, d
#define vLess(a, b, d)      pCmp LESS, b, a, d
#define vAtMost(a, b, d)    pCmp AT_MOST, b, a, d
#define uLess(a, b, d)      VPCMPGTD a, b, d
#define wAtMost(a, b, d)    VCMPPD AT_MOST, b, a, d
#define vDiffering(a, b, r) pCmp DIFFERS, b, a, a; pSigns a, r
#define unlessAll(mask, to) VMOVMSKPS mask, TMP; CMPL TMP, $0xff; JNE to

#define vStoreFirst(a, p) VMOVAPS a, QX; pMove1 X15, (p)
#define vSumAcross(v)     across(pAdd, v)
#define vMaxAcross(v)     across(pMax, v)

// This converts Q0 to float32, and stores it.
#define storeAsSingles(to) VCVTPD2PSY Q0, X15; VMOVUPS X15, to
