package backprop

import "math"

// vectors does arithmetic on slices of whole vectors, such as an engine's params.
type vectors[T float] struct {
	op      [2]op[T]
	scalars [3]T
}

func (v *vectors[T]) dot(a, b []T) (total float64) {
	v.scalars[0] = T(math.Inf(1))
	for part := range (span{0, len(a)}).pieces(valuesPerOp) {
		v.run(opDot, v.scalars[2:], a[part.from:part.to], b[part.from:part.to])
		total += float64(v.scalars[2])
	}
	return total
}

// combine sets c = x·a + y·b.
func (v *vectors[T]) combine(c []T, x float64, a []T, y float64, b []T) {
	v.scalars[0], v.scalars[1] = T(x), T(y)
	for part := range (span{0, len(c)}).pieces(valuesPerOp) {
		v.run(opCombine, c[part.from:part.to], a[part.from:part.to], b[part.from:part.to])
	}
}

func (v *vectors[T]) run(kind opKind, c, a, b []T) {
	o := &v.op[0]
	o.kind, o.n, o.a, o.b, o.c, o.s = kind, len(a), a, b, c, v.scalars[:]
	v.op[1].kind = opGo
	run(v.op[:], nil, nil)
}
