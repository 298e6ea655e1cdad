package prepare

import (
	"context"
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
	Gaps            int     // if there are some, the rest is of the other values, and Deviation is too low
}

// IsConstant reports whether the column varies by no more than rounding.
func (c Stats) IsConstant() bool {
	const rounding, tiniest = 0x1p-51, 1e-290
	return c.Max-c.Min <= max(rounding*math.Abs(c.Max), tiniest)
}

// Describe describes the columns of a table that is not empty, as first maps them. Rows of
// weight zero are left out; nil weights count every row once.
func Describe(x Table, rowWeights []float64, first Scale) ([]Stats, error) {
	return describe(context.Background(), x, rowWeights, first)
}

// rowsPerCheck is how many rows a pass takes between looks at its context.
const rowsPerCheck = 1 << 10

func describe(ctx context.Context, x Table, rowWeights []float64, first Scale) ([]Stats, error) {
	stride := span.RoundUp(x.Columns, kernel.Lanes[float64]())
	sums := NewTable(make([]float64, kernel.MomentRows*stride), kernel.MomentRows, stride)
	factors := sums.Stored(kernel.MomentFactor)
	for j := range factors {
		factors[j] = 1
	}
	columns := make([]Stats, x.Columns)
	// A second pass is needed only if squares overflow or vanish in the first.
	for again := true; again; {
		total, err := sumColumns(ctx, sums, x, rowWeights, first)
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

// DescribeWithGaps is Describe for inputs, of which the Optional ones may hold NaN. A
// column of only gaps has a Min above its Max.
func DescribeWithGaps(ctx context.Context, d Data, columns []Column, shares bool) ([]Stats, error) {
	type tally struct {
		column                int
		min, max, mean, total float64
		gaps                  int
	}
	var tallies []tally
	for j, c := range columns {
		if c.Optional {
			tallies = append(tallies, tally{column: j, min: math.Inf(1), max: math.Inf(-1)})
		}
	}
	if tallies == nil {
		return describe(ctx, d.Table, d.RowWeights, Scale{Shares: shares})
	}
	buffer := make([]float64, d.Columns)
	for done, at := range d.Rows {
		if done%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row, weight := d.Row(at, buffer), 1.0
		if len(d.RowWeights) > 0 {
			weight = d.RowWeights[at]
		}
		for i := range tallies {
			if t, x := &tallies[i], row[tallies[i].column]; math.IsNaN(x) {
				t.gaps++
			} else {
				t.min, t.max, t.total = min(t.min, x), max(t.max, x), t.total+weight
				t.mean += weight / t.total * (x - t.mean)
			}
		}
	}
	filled := d.Table
	filled.Arrange = func(dst, stored []float64) {
		if copy(dst, stored); d.Arrange != nil {
			d.Arrange(dst, stored)
		}
		for _, t := range tallies {
			if math.IsNaN(dst[t.column]) {
				dst[t.column] = t.mean
			}
		}
	}
	stats, err := describe(ctx, filled, d.RowWeights, Scale{Shares: shares})
	for i := 0; err == nil && i < len(tallies); i++ {
		t := &tallies[i]
		stats[t.column].Min, stats[t.column].Max, stats[t.column].Gaps = t.min, t.max, t.gaps
	}
	return stats, err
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
func sumColumns(ctx context.Context, sums, x Table, rowWeights []float64, first Scale) (total float64, err error) {
	var v kernel.Vectors[float64]
	heaviest := 0.0
	if len(rowWeights) > 0 {
		heaviest = slices.Max(rowWeights)
	}
	mapped := make([]float64, x.Columns)
	for i := range x.Rows {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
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
