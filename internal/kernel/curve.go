package kernel

import (
	"math"

	"github.com/backprop/backprop/internal/span"
)

// A Curve takes x to z = (x − Offset)·Factor, bends that beyond the knees, and clips it.
type Curve struct {
	Offset, Factor    float64
	LowKnee, HighKnee float64 // finite
	Width             float64 // above zero; see Bend
	Lo, Hi            float64
}

const curveFields = 7

// Bend leaves z as it is between two knees. Beyond one, an excess e becomes
// width·log(1 + e/width), which joins on without a kink.
func Bend(z, low, high, width float64) float64 {
	if z >= low && z <= high {
		return z
	}
	knee := min(max(z, low), high)
	return knee + math.Copysign(width*math.Log(1+math.Abs(z-knee)/width), z-knee)
}

// Curves holds a Curve for each column of a row. Goroutines may share one while none calls Set.
type Curves struct {
	table []float64          // a row for each field of a Curve
	parts []Program[float64] // each for valuesPerOp columns
}

// NewCurves returns room for so many columns.
func NewCurves(columns int) Curves {
	c := Curves{table: Aligned[float64](curveFields * columns)}
	for part := range span.First(columns).Pieces(valuesPerOp) {
		var p Program[float64]
		p.add(op[float64]{kind: opCurve, n: part.Len(), table: c.table[part.From:], bRow: columns}, 0)
		c.parts = append(c.parts, p)
	}
	return c
}

// Set gives column j its curve.
func (c Curves) Set(j int, curve Curve) {
	for field, v := range [curveFields]float64{curve.Offset, curve.Factor, curve.LowKnee, curve.HighKnee, curve.Width, curve.Lo, curve.Hi} {
		c.table[field*len(c.table)/curveFields+j] = v
	}
}

// Apply writes each value of a row, after its curve, to dst, which may not overlap it. A value
// that is not finite gives NaN. Between the knees, the bits are those that Load gives.
func (c Curves) Apply(dst, row []float64) {
	for i := range c.parts {
		ops, from := c.parts[i].ops, i*valuesPerOp
		run(ops, row[from:from+ops[0].n], dst[from:from+ops[0].n])
	}
}

// curve is the portable twin.
func (o *op[T]) curve(dst, row []float64) {
	field := func(i int) []float64 { return o.table[i*o.bRow:][:o.n] }
	offsets, factors, lowKnees, highKnees, widths, lo, hi := field(0), field(1), field(2), field(3), field(4), field(5), field(6)
	for j, x := range row[:o.n] {
		v := float64((x - offsets[j]) * factors[j]) // the conversion forbids a fused multiply-add
		if !(v >= lowKnees[j] && v <= highKnees[j]) {
			v = Bend(v, lowKnees[j], highKnees[j], widths[j])
		}
		if !(v >= lo[j] && v <= hi[j]) {
			v = min(max(v, lo[j]), hi[j])
		}
		if dst[j] = v; !IsFinite(x) {
			dst[j] = math.NaN()
		}
	}
}
