package kernel

import "math"

// The kernels write exp(x) as 2ⁿ·p(r)/p(−r), where x = n·ln 2 + r and p is the numerator
// of a diagonal Padé approximant. For |r| ≤ ½·ln 2 its error is below rounding at degree
// 3 in float32, and at degree 6 in float64. These are the coefficients for degree 6.
const pade1, pade2, pade3, pade4, pade5, pade6 = 1.0 / 2, 5.0 / 44, 1.0 / 66, 1.0 / 792, 1.0 / 15840, 1.0 / 665280

// expMost is where sigmoid and tanh have rounded to 1. Only opExp needs a larger x.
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

// exp returns eˣ, from its parts where those reach.
func exp(x float64) float64 {
	if x > expMost {
		return math.Exp(x)
	}
	power, even, odd := expParts(x)
	return power * (even + odd) / (even - odd)
}

// sigmoid takes the parts of exp(z), so that it is small enough to be inlined.
func sigmoid(power, even, odd float64) float64 {
	top := power * (even + odd)
	return top / (top + (even - odd))
}

// The normal distribution's tail beyond a ≥ 0 is exp(−a²/2)·top(a)/bottom(a). These
// coefficients, lowest power first, are a minimax fit to the relative error, which is below
// 6e-17 as far as float64 can hold the tail. All are positive, so nothing cancels.
var (
	tailTop = [...]float64{0.5, 0.7742876366004422, 0.5931901736340321, 0.28871678072139073, 0.09742089934688444,
		0.023536676196684023, 0.004070937278394152, 0.00048773212123345074, 3.700716347140272e-05, 1.3745133986577275e-06}
	tailBottom = [...]float64{1, 2.3464598340037433, 2.558584421363957, 1.7116201720221829, 0.7802929219486916,
		0.2542167688553647, 0.06021337082309676, 0.010297089676947061, 0.0012260085198872162, 9.276320231905808e-05, 3.445394148945567e-06}
)

// normalPeak is the normal density at 0.
const normalPeak = 1 / (math.Sqrt2 * math.SqrtPi)

// tailParts returns the parts of Φ(−size) = bell·ratio, where size is |z|, or expMost if that
// is less: there the tail has rounded to 0.
func tailParts(z float64) (size, bell, ratio float64) {
	a := min(math.Abs(z), expMost)
	square, high := float64(a*a), float64(float32(a)) // the conversion forbids a fused multiply-add
	lost := (high*high - square) + (a-high)*(a+high)  // by rounding the square, which exp would magnify
	p, q, a2 := &tailTop, &tailBottom, square
	top := p[0] + a*p[1] + a2*(p[2]+a*p[3]+a2*(p[4]+a*p[5]+a2*(p[6]+a*p[7]+a2*(p[8]+a*p[9]))))
	bottom := q[0] + a*q[1] + a2*(q[2]+a*q[3]+a2*(q[4]+a*q[5]+a2*(q[6]+a*q[7]+a2*(q[8]+a*q[9]+a2*q[10]))))
	return a, exp(-square/2) * (1 - lost/2), top / bottom
}

// activate applies an activation to sums. For LeakyReLU, Identity and Softmax it does nothing.
func activate[T Float](f Function, values, sums []T) {
	values = values[:len(sums)]
	switch f {
	case Sigmoid:
		for j, z := range sums {
			values[j] = T(sigmoid(expParts(float64(z))))
		}
	case Tanh:
		for j, z := range sums {
			power, even, odd := expParts(2 * float64(z))
			values[j] = T(((power-1)*even + (power+1)*odd) / ((power+1)*even + (power-1)*odd))
		}
	case ELU:
		for j, z := range sums {
			power, even, odd := expParts(min(float64(z), 0))
			values[j] = max(z, T(((power-1)*even+(power+1)*odd)/(even-odd)))
		}
	case SiLU:
		for j, z := range sums {
			values[j] = z * T(sigmoid(expParts(float64(z))))
		}
	case GELU:
		for j, z := range sums {
			size, bell, ratio := tailParts(float64(z))
			values[j] = max(z, 0) - T(size*ratio*bell)
		}
	case Exp:
		for j, z := range sums {
			values[j] = T(exp(float64(z)))
		}
	case ReLU:
		for j, z := range sums {
			values[j] = max(z, 0)
		}
	}
}
