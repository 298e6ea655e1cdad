package backprop

import "math"

// columnStats describes one column of a matrix.
type columnStats struct {
	min, max        float64
	mean, deviation float64 // weighted by row; the population's deviation
}

// isConstant reports whether the column varies by no more than rounding.
func (c columnStats) isConstant() bool {
	const rounding, tiniest = 0x1p-51, 1e-290
	return c.max-c.min <= max(rounding*math.Abs(c.max), tiniest)
}

// describeColumns describes the columns of x, as mapped by first if that is not
// nil. Rows of weight zero are left out; nil weights count every row once.
func describeColumns(x *Matrix, rowWeights []float64, first *Normalizer) ([]columnStats, error) {
	return describeTable(table{Matrix: x}, x.Cols(), rowWeights, first)
}

// describeTable is describeColumns for a table that is arranged into so many columns.
func describeTable(x table, cols int, rowWeights []float64, first *Normalizer) ([]columnStats, error) {
	if err := checkNotEmpty("the matrix", x.Matrix); err != nil {
		return nil, err
	}
	sums := NewMatrix(momentRows, roundUp(cols, lanes[float64]()), nil)
	factors := sums.Row(momentFactor)
	for j := range factors {
		factors[j] = 1
	}
	columns := make([]columnStats, cols)
	// A second pass is needed only if squares overflow or vanish in the first.
	for again := true; again; {
		total, err := sumColumns(sums, x, cols, rowWeights, first)
		if err != nil {
			return nil, err
		}
		again = false
		for j := range columns {
			c, squares := &columns[j], sums.At(momentSquares, j)
			c.min, c.max = sums.At(momentLeast, j), sums.At(momentMost, j)
			span := c.max - c.min
			if !isFinite(span) || math.IsNaN(squares) {
				if err := x.checkFinite("column"); err != nil {
					return nil, err
				}
				return nil, errorf(ErrValue, "column %d runs from %v to %v, too wide a range to scale", j, c.min, c.max)
			}
			mean := sums.At(momentSum, j) / total
			c.mean = sums.At(momentOrigin, j) + mean/factors[j]
			c.deviation = math.Sqrt(max(squares/total-mean*mean, 0)) / factors[j]
			if size := span * factors[j]; !c.isConstant() && (size > 1e100 || size < 1e-100) {
				factors[j], again = 1/span, true
			}
		}
	}
	return columns, nil
}

// sumColumns fills in the sums of opMoments, whose factors are set, and returns the total
// weight by which to divide them. The origin is the first row, so that a large mean costs
// no digits.
func sumColumns(sums *Matrix, x table, cols int, rowWeights []float64, first *Normalizer) (total float64, err error) {
	var v vectors[float64]
	heaviest := 0.0
	for _, w := range rowWeights {
		heaviest = max(heaviest, w)
	}
	mapped := make([]float64, cols)
	for i := range x.rows {
		row, weight := x.row(i, mapped), 1.0
		if heaviest > 0 {
			weight = rowWeights[i] / heaviest
		}
		if weight == 0 {
			continue
		}
		if first != nil {
			if err := first.transform(mapped, row); err != nil {
				return 0, inRow(err, i)
			}
			row = mapped
		}
		if total == 0 {
			clear(sums.Row(momentSum))
			clear(sums.Row(momentSquares))
			for _, moment := range []int{momentOrigin, momentLeast, momentMost} {
				copy(sums.Row(moment), row)
			}
		}
		total += weight
		v.addMoments(sums.data, row, sums.cols, weight)
	}
	return total, nil
}

func checkNotEmpty(what string, x *Matrix) error {
	if x.Rows() == 0 || x.Cols() == 0 {
		return errorf(ErrShape, "%s is empty; it needs at least one row and one column", what)
	}
	return nil
}
