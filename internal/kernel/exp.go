package kernel

import "math"

// The kernels write exp(x) as 2ⁿ·p(r)/p(−r), where x = n·ln 2 + r and p is the numerator
// of a diagonal Padé approximant. For |r| ≤ ½·ln 2 its error is below rounding at degree
// 3 in float32, and at degree 6 in float64. These are the coefficients for degree 6.
const pade1, pade2, pade3, pade4, pade5, pade6 = 1.0 / 2, 5.0 / 44, 1.0 / 66, 1.0 / 792, 1.0 / 15840, 1.0 / 665280

// expMost is where sigmoid and tanh have rounded to 1. No kernel needs a larger x.
const expMost = 40

// expParts returns the parts of exp(x) = power·(even + odd)/(even − odd). Sigmoid and tanh
// then need only one division.
func expParts(x float64) (power, even, odd float64) {
	const (
		bias    = 1023
		rounder = 0x1.8p52 + bias // adding this leaves n + bias in the low bits
		ln2High = 0x1.62e42feep-1 // short, so that its product with n is exact
	)
	if x < -bias*math.Ln2 {
		x = -bias * math.Ln2 // where the power has the bits of zero
	} else if x > expMost {
		x = expMost
	}
	rounded := x*math.Log2E + rounder
	n := rounded - rounder
	r := x - n*ln2High - n*(math.Ln2-ln2High)
	r2 := r * r
	return math.Float64frombits(math.Float64bits(rounded) << 52),
		1 + r2*(pade2+r2*(pade4+r2*pade6)), r * (pade1 + r2*(pade3+r2*pade5))
}

// activate applies an activation to sums; of Softmax, only the exp of sums that are at
// most 0. For LeakyReLU and Identity it does nothing.
func activate[T Float](f Function, values, sums []T) {
	values = values[:len(sums)]
	switch f {
	case Sigmoid:
		for j, z := range sums {
			power, even, odd := expParts(float64(z))
			top := power * (even + odd)
			values[j] = T(top / (top + (even - odd)))
		}
	case Tanh:
		for j, z := range sums {
			power, even, odd := expParts(2 * float64(z))
			values[j] = T(((power-1)*even + (power+1)*odd) / ((power+1)*even + (power-1)*odd))
		}
	case Softmax:
		for j, z := range sums {
			power, even, odd := expParts(float64(z))
			values[j] = T(power * (even + odd) / (even - odd))
		}
	case ReLU:
		for j, z := range sums {
			values[j] = max(z, 0)
		}
	}
}
