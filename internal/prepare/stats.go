package prepare

import (
	"fmt"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// Stats describes one column of a table.
type Stats struct {
	Min, Max        float64
	Mean, Deviation float64 // weighted by row; the population's deviation
}

// IsConstant reports whether the column varies by no more than rounding.
func (c Stats) IsConstant() bool {
	const rounding, tiniest = 0x1p-51, 1e-290
	return c.Max-c.Min <= max(rounding*math.Abs(c.Max), tiniest)
}

// Describe describes the columns of a table that is not empty, as first maps them. Rows of
// weight zero are left out; nil weights count every row once.
func Describe(x Table, rowWeights []float64, first Scale) ([]Stats, error) {
	stride := span.RoundUp(x.Columns, kernel.Lanes[float64]())
	sums := NewTable(make([]float64, kernel.MomentRows*stride), kernel.MomentRows, stride)
	factors := sums.Stored(kernel.MomentFactor)
	for j := range factors {
		factors[j] = 1
	}
	columns := make([]Stats, x.Columns)
	// A second pass is needed only if squares overflow or vanish in the first.
	for again := true; again; {
		total, err := sumColumns(sums, x, rowWeights, first)
		if err != nil {
			return nil, err
		}
		again = false
		for j := range columns {
			sum := func(moment int) float64 { return sums.Stored(moment)[j] }
			c, squares := &columns[j], sum(kernel.MomentSquares)
			c.Min, c.Max = sum(kernel.MomentLeast), sum(kernel.MomentMost)
			width := c.Max - c.Min
			if !kernel.IsFinite(width) || math.IsNaN(squares) {
				return nil, x.explain(j, *c)
			}
			mean := sum(kernel.MomentSum) / total
			c.Mean = sum(kernel.MomentOrigin) + mean/factors[j]
			c.Deviation = math.Sqrt(max(squares/total-mean*mean, 0)) / factors[j]
			if size := width * factors[j]; !c.IsConstant() && (size > 1e100 || size < 1e-100) {
				factors[j], again = 1/width, true
			}
		}
	}
	return columns, nil
}

// explain says why a column has no finite statistics.
func (t *Table) explain(column int, c Stats) error {
	for i := range t.Rows {
		if err := CheckFinite("column", t.Stored(i)); err != nil {
			return InRow(err, i)
		}
	}
	return fmt.Errorf("column %d runs from %v to %v, too wide a range to scale", column, c.Min, c.Max)
}

// sumColumns fills in the sums of AddMoments, whose factors are set, and returns the total
// weight by which to divide them. The origin is the first row, so that a large mean costs
// no digits.
func sumColumns(sums, x Table, rowWeights []float64, first Scale) (total float64, err error) {
	var v kernel.Vectors[float64]
	heaviest := 0.0
	if len(rowWeights) > 0 {
		heaviest = slices.Max(rowWeights)
	}
	mapped := make([]float64, x.Columns)
	for i := range x.Rows {
		row, weight := x.Row(i, mapped), 1.0
		if heaviest > 0 {
			weight = rowWeights[i] / heaviest
		}
		if weight == 0 {
			continue
		}
		if !first.IsIdentity() {
			if err := first.Apply(mapped, row); err != nil {
				return 0, InRow(err, i)
			}
			row = mapped
		}
		if total == 0 {
			clear(sums.Stored(kernel.MomentSum))
			clear(sums.Stored(kernel.MomentSquares))
			for _, moment := range []int{kernel.MomentOrigin, kernel.MomentLeast, kernel.MomentMost} {
				copy(sums.Stored(moment), row)
			}
		}
		total += weight
		v.AddMoments(sums.Values, row, sums.Stride, weight)
	}
	return total, nil
}
