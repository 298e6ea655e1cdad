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
	sums := make([]columnSums, cols)
	for j := range sums {
		sums[j].factor = 1
	}
	columns := make([]columnStats, cols)
	// A second pass is needed only if squares overflow or vanish in the first.
	for again := true; again; {
		total, err := sumColumns(sums, x, rowWeights, first)
		if err != nil {
			return nil, err
		}
		again = false
		for j, s := range sums {
			span := s.max - s.min
			if !isFinite(span) || math.IsNaN(s.squares) {
				if err := x.checkFinite("column"); err != nil {
					return nil, err
				}
				return nil, errorf(ErrValue, "column %d runs from %v to %v, too wide a range to scale", j, s.min, s.max)
			}
			mean := s.sum / total
			deviation := math.Sqrt(max(s.squares/total-mean*mean, 0))
			columns[j] = columnStats{s.min, s.max, s.origin + mean/s.factor, deviation / s.factor}
			if size := span * s.factor; !columns[j].isConstant() && (size > 1e100 || size < 1e-100) {
				sums[j].factor, again = 1/span, true
			}
		}
	}
	return columns, nil
}

// columnSums holds the sums of d = (x − origin)·factor and of d². The origin is
// the column's first value, so that a large mean costs no digits.
type columnSums struct {
	origin, factor float64
	sum, squares   float64
	min, max       float64
}

// sumColumns fills in sums, whose factors are set, and returns the total weight
// by which to divide them.
func sumColumns(sums []columnSums, x table, rowWeights []float64, first *Normalizer) (total float64, err error) {
	heaviest := 0.0
	for _, w := range rowWeights {
		heaviest = max(heaviest, w)
	}
	mapped := make([]float64, len(sums))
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
			for j, v := range row {
				sums[j] = columnSums{origin: v, factor: sums[j].factor, min: v, max: v}
			}
		}
		total += weight
		for j, v := range row[:len(sums)] {
			s := &sums[j]
			d := (v - s.origin) * s.factor
			s.sum += weight * d
			s.squares += weight * d * d
			if v < s.min {
				s.min = v
			}
			if v > s.max {
				s.max = v
			}
		}
	}
	return total, nil
}

func checkNotEmpty(what string, x *Matrix) error {
	if x.Rows() == 0 || x.Cols() == 0 {
		return errorf(ErrShape, "%s is empty; it needs at least one row and one column", what)
	}
	return nil
}
