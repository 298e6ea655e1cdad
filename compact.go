package backprop

import (
	"math"

	"github.com/backprop/backprop/internal/correlate"
	"github.com/backprop/backprop/internal/dedupe"
	"github.com/backprop/backprop/internal/matmul"
	"github.com/backprop/backprop/internal/parallel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/span"
)

// Compact returns a copy of d without its redundant rows, which slow training and
// pull the answers toward themselves. It drops each row that is near an earlier
// row that was kept: every input and every target differs by at most tolerance
// times the range of its column, and the class, if any, is the same. So rows that
// disagree on the target are both kept. A tolerance of 0 drops exact duplicates,
// and 0.01 rows that agree to 1% of each range. A category is near only itself, and
// a gap only a gap.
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
	numbers, odd := d.partInputs()
	for j, column := range odd {
		if column == nil {
			continue
		}
		// With a reach of zero, these columns part rows unless they are equal.
		exact := NewMatrix(c.Count, 1, nil)
		for i, v := range column.Values {
			if math.IsNaN(v) {
				exact.data[i] = -1
			} else if d.Columns[j].isCategorical() {
				exact.data[i] = v
			}
		}
		sources, c.Span, c.Reach = append(sources, source{exact, 0}), append(c.Span, float64(column.Categories+1)), append(c.Reach, 0)
	}
	for _, m := range []*Matrix{d.Targets, numbers} {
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

// partInputs takes apart the inputs that hold categories or may have gaps. Each has an entry in
// odd, and is harmless among the numbers: 0 for a category, and some value of its column
// for a gap.
func (d Dataset) partInputs() (numbers *Matrix, odd []*correlate.Column) {
	numbers, odd = d.Inputs, make([]*correlate.Column, d.Inputs.cols)
	for j, column := range d.Columns {
		if !column.Optional && !column.isCategorical() {
			continue
		}
		if numbers == d.Inputs {
			numbers = d.Inputs.Clone()
		}
		values, indexes, filler := make([]float64, numbers.rows), map[float64]int{}, 0.0
		for i := range values {
			switch v := numbers.At(i, j); {
			case math.IsNaN(v):
				values[i] = v
			case column.isCategorical():
				if _, seen := indexes[v]; !seen {
					indexes[v] = len(indexes)
				}
				values[i] = float64(indexes[v])
			default:
				if values[i] = v; d.weight(i) > 0 {
					filler = v
				}
			}
		}
		for i, v := range values {
			if math.IsNaN(v) || column.isCategorical() {
				numbers.Set(i, j, filler)
			}
		}
		odd[j] = &correlate.Column{Values: values, Categories: len(indexes)}
	}
	return numbers, odd
}

// maxCorrelated is the most inputs whose correlations are computed; they take 800 MB.
const maxCorrelated = 10_000

// Correlations returns Pearson's correlation between each pair of inputs, from −1
// to 1, with rows weighted by RowWeights. An input that is near ±1 with another
// adds little to it. A constant input has 0 with every other, and 1 with itself.
// More than 10,000 inputs give [ErrShape].
//
// Each pair uses the rows in which neither has a gap. Categories have no order, so
// their figures run from 0 to 1: the correlation ratio with numbers, and Cramér's V
// with other categories. Both are near 1 if most categories have only one row.
func (d Dataset) Correlations() (*Matrix, error) {
	if err := d.checkWithValues(); err != nil {
		return nil, err
	}
	n := d.Inputs.cols
	if n > maxCorrelated {
		return nil, errorf(ErrShape, "there are %d inputs; the limit for correlations is %d", n, maxCorrelated)
	}
	numbers, odd := d.partInputs()
	columns, err := describeColumns(numbers, d.RowWeights)
	if err != nil {
		return nil, err
	}
	r := d.comoments(numbers, columns)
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
	if numbers != d.Inputs {
		d.correlateOdd(r, odd, columns)
	}
	return r, nil
}

// correlateOdd sets the pairs of r in which an input has an entry in odd.
func (d Dataset) correlateOdd(r *Matrix, odd []*correlate.Column, stats []prepare.Stats) {
	weights, total := make([]float64, d.Inputs.rows), d.totalWeight()
	for i := range weights {
		weights[i] = d.weight(i) / total
	}
	columns, transposed := make([]correlate.Column, len(odd)), d.Inputs.Transpose()
	for j, c := range stats {
		if odd[j] != nil && odd[j].Categories > 0 {
			columns[j] = *odd[j]
			continue
		}
		columns[j].Values = transposed.Row(j)
		for i, v := range columns[j].Values {
			if columns[j].Values[i] = (v - c.Mean) / (c.Max - c.Min); c.IsConstant() {
				columns[j].Values[i] = 0
			}
		}
	}
	const workPerRow = 16 // of a pair, in multiply-adds of a vector
	pool := parallel.New(0)
	defer pool.Stop()
	work := int64(len(d.Inputs.data)) * int64(len(columns)) / 2 * workPerRow
	pool.Run(pool.WorkersFor(work, parallel.WorkPerHelper), len(columns), func(_, j int) {
		for k := range j {
			if odd[j] != nil || odd[k] != nil {
				r.Set(j, k, correlate.Pair(columns[j], columns[k], weights))
				r.Set(k, j, r.At(j, k))
			}
		}
	})
}

// comoments returns the inputs' covariances, with each input in units of its range so
// that no product overflows.
func (d Dataset) comoments(numbers *Matrix, columns []prepare.Stats) *Matrix {
	const blockRows = 256
	n, total := len(columns), d.totalWeight()
	sums := NewMatrix(n, n, nil)
	for rows := range span.First(d.Inputs.rows).Pieces(blockRows) {
		centred := NewMatrix(rows.Len(), n, nil)
		for i := range centred.rows {
			root, row := math.Sqrt(d.weight(rows.From+i)/total), centred.Row(i)
			for j, v := range numbers.Row(rows.From + i) {
				if c := columns[j]; root > 0 && !c.IsConstant() {
					row[j] = root * ((v - c.Mean) / (c.Max - c.Min))
				}
			}
		}
		matmul.AddProduct(sums.operand(), centred.Transpose().operand(), centred.operand())
	}
	return sums
}
