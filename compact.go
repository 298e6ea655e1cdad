package backprop

import "github.com/backprop/backprop/internal/dedupe"

// Compact returns a copy of d without its redundant rows, which slow training and
// pull the answers toward themselves. It drops each row that is near an earlier
// row that was kept: every input and every target differs by at most tolerance
// times the range of its column, and the class, if any, is the same. So rows that
// disagree on the target are both kept. A tolerance of 0 drops exact duplicates,
// and 0.01 rows that agree to 1% of each range.
//
// The rows that remain keep their order and their own weights. Rows of weight
// zero stay, and take no part.
func (d Dataset) Compact(tolerance float64) (Dataset, error) {
	if err := d.checkWithValues(); err != nil {
		return Dataset{}, err
	}
	if err := checkNonNegative("the tolerance", tolerance); err != nil {
		return Dataset{}, err
	}
	points, err := d.points(tolerance)
	if err != nil {
		return Dataset{}, err
	}
	return d.subset(rowsWhere(points.Drop(d.rowsInUse()), false)), nil
}

// points returns the rows as points: class, targets and inputs, less the columns that
// never part two rows.
func (d Dataset) points(tolerance float64) (dedupe.Points, error) {
	type source struct {
		matrix *Matrix
		column int
	}
	var sources []source
	c := dedupe.Points{Count: d.Inputs.rows}
	if classOf, count := d.strata().Classes(); count > 1 {
		classes := NewMatrix(len(classOf), 1, nil)
		for i, class := range classOf {
			classes.data[i] = float64(class)
		}
		sources, c.Span, c.Reach = []source{{classes, 0}}, []float64{float64(count - 1)}, []float64{0}
	}
	for _, m := range []*Matrix{d.Targets, d.Inputs} {
		columns, err := describeColumns(m, d.RowWeights, nil)
		if err != nil {
			return c, err
		}
		for j, column := range columns {
			if span := column.max - column.min; tolerance*span < span {
				sources, c.Span, c.Reach = append(sources, source{m, j}), append(c.Span, span), append(c.Reach, tolerance*span)
			}
		}
	}
	c.Values = make([]float64, 0, c.Count*len(sources))
	for i := range c.Count {
		for _, s := range sources {
			c.Values = append(c.Values, s.matrix.data[i*s.matrix.cols+s.column])
		}
	}
	return c, nil
}
