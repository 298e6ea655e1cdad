package backprop

import (
	"math"
	"slices"
)

// vectors does arithmetic on slices of whole vectors, such as an engine's params.
type vectors[T float] struct {
	op      [2]op[T]
	scalars [2]T
}

func (v *vectors[T]) dot(a, b []T) (total float64) {
	for part := range (span{0, len(a)}).pieces(valuesPerOp) {
		v.run(opDot, v.scalars[:], a[part.from:part.to], b[part.from:part.to])
		total += float64(v.scalars[0])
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

// flush zeroes the tiny values of c.
func (v *vectors[T]) flush(c []T) {
	for part := range slices.Chunk(c, valuesPerOp) {
		v.run(opFlush, part, part, nil)
	}
}

// addMoments adds a row of any length to sums, whose rows are stride apart.
func (v *vectors[T]) addMoments(sums, row []T, stride int, weight T) {
	whole := len(row) / lanes[T]() * lanes[T]()
	v.op[0].cRow, v.scalars[0] = stride, weight
	for part := range (span{0, whole}).pieces(valuesPerOp) {
		v.run(opMoments, sums[part.from:], row[part.from:part.to], nil)
	}
	addMoments(sums[whole:], row[whole:], stride, weight)
}

func (v *vectors[T]) run(kind opKind, c, a, b []T) {
	o := &v.op[0]
	o.kind, o.n, o.a, o.b, o.c, o.s = kind, len(a), a, b, c, v.scalars[:]
	v.op[1].kind = opGo
	run(v.op[:], nil, nil)
}

// largestMagnitude returns the largest absolute value, or NaN if there is one.
func largestMagnitude[T float](values []T) (most float64) {
	for _, v := range values {
		if size := math.Abs(float64(v)); !(size <= most) {
			if most = size; math.IsNaN(size) {
				break
			}
		}
	}
	return most
}
