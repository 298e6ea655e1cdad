package backprop

import (
	"math"

	"github.com/backprop/backprop/internal/dedupe"
	"github.com/backprop/backprop/internal/matmul"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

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
		columns, err := describeColumns(m, d.RowWeights)
		if err != nil {
			return c, err
		}
		for j, column := range columns {
			if width := column.Max - column.Min; tolerance*width < width {
				sources, c.Span, c.Reach = append(sources, source{m, j}), append(c.Span, width), append(c.Reach, tolerance*width)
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

// maxCorrelated is the most inputs whose correlations are computed; they take 800 MB.
const maxCorrelated = 10_000

// Correlations returns Pearson's correlation between each pair of inputs, from −1
// to 1, with rows weighted by RowWeights. An input that is near ±1 with another
// adds little to it. A constant input has 0 with every other, and 1 with itself.
// More than 10,000 inputs give [ErrShape].
func (d Dataset) Correlations() (*Matrix, error) {
	if err := d.checkWithValues(); err != nil {
		return nil, err
	}
	n := d.Inputs.cols
	if n > maxCorrelated {
		return nil, errorf(ErrShape, "there are %d inputs; the limit for correlations is %d", n, maxCorrelated)
	}
	columns, err := describeColumns(d.Inputs, d.RowWeights)
	if err != nil {
		return nil, err
	}
	r := d.comoments(columns)
	deviations := make([]float64, n)
	for j := range deviations {
		deviations[j] = math.Sqrt(r.At(j, j))
	}
	for j := range n {
		r.Set(j, j, 1)
		for k := j + 1; k < n; k++ {
			correlation := 0.0
			if deviations[j] > 0 && deviations[k] > 0 {
				correlation = min(max(r.At(j, k)/deviations[j]/deviations[k], -1), 1)
			}
			r.Set(j, k, correlation)
			r.Set(k, j, correlation)
		}
	}
	return r, nil
}

// comoments returns the inputs' covariances, with each input in units of its range so
// that no product overflows.
func (d Dataset) comoments(columns []prepare.Stats) *Matrix {
	const blockRows = 256
	n, total := len(columns), d.totalWeight()
	sums := NewMatrix(n, n, nil)
	for rows := range span.First(d.Inputs.rows).Pieces(blockRows) {
		centred := NewMatrix(rows.Len(), n, nil)
		for i := range centred.rows {
			root, row := math.Sqrt(d.weight(rows.From+i)/total), centred.Row(i)
			for j, v := range d.Inputs.Row(rows.From + i) {
				if c := columns[j]; root > 0 && !c.IsConstant() {
					row[j] = root * ((v - c.Mean) / (c.Max - c.Min))
				}
			}
		}
		matmul.AddProduct(sums.operand(), centred.Transpose().operand(), centred.operand())
	}
	return sums
}
