// The operations of kernel_asm.h that are particular to AVX-512. They use its F and DQ sets.

#define WIDE
#define VECTOR 64

#define Q0  Z0
#define Q1  Z1
#define Q2  Z2
#define Q3  Z3
#define Q4  Z4
#define Q5  Z5
#define Q6  Z6
#define Q7  Z7
#define Q8  Z8
#define Q9  Z9
#define Q10 Z10
#define Q11 Z11
#define Q12 Z12
#define Q13 Z13
#define Q14 Z14
#define QX  Z15 // is scratch for the macros
#define Q16 Z16
#define Q17 Z17
#define Q18 Z18
#define Q19 Z19
#define Q20 Z20
#define Q21 Z21
#define Q22 Z22
#define Q23 Z23
#define Q24 Z24
#define Q25 Z25
#define Q26 Z26
#define Q27 Z27
#define Q28 Z28

// A comparison writes a mask register, which these spread over the lanes of a vector.
#define vLess(a, b, d)      pCmp LESS, b, a, K1; pSpread K1, d
#define uLess(a, b, d)      VPCMPGTD a, b, K1; VPMOVM2D K1, d
#define wAtMost(a, b, d)    VCMPPD AT_MOST, b, a, K1; VPMOVM2Q K1, d
#define vDiffering(a, b, r) pCmp DIFFERS, b, a, K1; KMOVW K1, r

// K2 has a bit for each lane that has met every expectation. KORTESTB sets the carry if all have.
#define beginCheck            KXNORB K2, K2, K2
#define wExpectAtMost(a, b, spare) VCMPPD AT_MOST, b, a, K1; KANDB K1, K2, K2
#define unlessPassed(to)      KORTESTB K2, K2; JCC to

// This converts Q0 to float32, and stores it.
#define storeAsSingles(to) VCVTPD2PS Q0, Y15; VMOVUPS Y15, to
