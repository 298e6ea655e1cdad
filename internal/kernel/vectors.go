package kernel

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/span"
)

// Vectors does arithmetic at once, on slices of whole vectors. It is the room for one op,
// so that no call allocates.
type Vectors[T Float] struct {
	op      [2]op[T]
	scalars [2]T
}

// Dot returns Σ a·b.
func (v *Vectors[T]) Dot(a, b []T) (total float64) {
	if len(a) <= 12 { // a call of the kernel would cost more
		return float64(Dot(a, b))
	}
	for part := range span.First(len(a)).Pieces(valuesPerOp) {
		v.run(opDot, v.scalars[:], a[part.From:part.To], b[part.From:part.To])
		total += float64(v.scalars[0])
	}
	return total
}

// Combine sets c = x·a + y·b.
func (v *Vectors[T]) Combine(c []T, x float64, a []T, y float64, b []T) {
	v.scalars[0], v.scalars[1] = T(x), T(y)
	for part := range span.First(len(c)).Pieces(valuesPerOp) {
		v.run(opCombine, c[part.From:part.To], a[part.From:part.To], b[part.From:part.To])
	}
}

// Flush zeroes the tiny values of c.
func (v *Vectors[T]) Flush(c []T) {
	for part := range slices.Chunk(c, valuesPerOp) {
		v.run(opFlush, part, part, nil)
	}
}

// AddMoments adds a row of any length to sums, which has MomentRows rows, stride apart.
func (v *Vectors[T]) AddMoments(sums, row []T, stride int, weight T) {
	whole := len(row) / Lanes[T]() * Lanes[T]()
	v.op[0].cRow, v.scalars[0] = stride, weight
	for part := range span.First(whole).Pieces(valuesPerOp) {
		v.run(opMoments, sums[part.From:][:(MomentRows-1)*stride+part.Len()], row[part.From:part.To], nil)
	}
	addMoments(sums[whole:], row[whole:], stride, weight)
}

// Load is [Program.Load] for one row, of any length.
func (v *Vectors[T]) Load(dst []T, row []float64, table Affine) bool {
	o := &v.op[0]
	o.kind, o.m, o.n, o.c, o.table = opLoad, 1, len(row), dst[:len(row)], table[:4*len(row)+1]
	return v.runOp(row)
}

// runOp runs the op as it has been set up.
func (v *Vectors[T]) runOp(input []float64) bool {
	if v.op[1].kind != opGo {
		v.op[1].kind = opGo
		v.op[1].bind()
	}
	v.op[0].bind()
	return run(v.op[:], input, nil)
}

// run takes operands that its callers have sliced to their extents.
func (v *Vectors[T]) run(kind opKind, c, a, b []T) {
	if len(a)%Lanes[T]() != 0 {
		panic("backprop: a slice is not of whole vectors")
	}
	o := &v.op[0]
	o.kind, o.n, o.a, o.b, o.c, o.s = kind, len(a), a, b, c, v.scalars[:]
	v.runOp(nil)
}

// LargestMagnitude returns the largest absolute value, or NaN if there is one.
func LargestMagnitude[T Float](values []T) (most float64) {
	for _, v := range values {
		if size := math.Abs(float64(v)); !(size <= most) {
			if most = size; math.IsNaN(size) {
				break
			}
		}
	}
	return most
}

// IsFinite reports whether v is neither NaN nor infinite.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
