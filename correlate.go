package backprop

import "math"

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
	columns, err := describeColumns(d.Inputs, d.RowWeights, nil)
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

// comoments returns the upper triangle of the inputs' covariances, with each
// input in units of its range so that no product overflows.
func (d Dataset) comoments(columns []columnStats) *Matrix {
	const together = 4 // rows added in one pass over the triangle
	n, total := len(columns), d.totalWeight()
	sums, centred := NewMatrix(n, n, nil), NewMatrix(together, n, nil)
	for top := 0; top < d.Inputs.rows; top += together {
		clear(centred.data)
		for i := top; i < min(top+together, d.Inputs.rows); i++ {
			root, row := math.Sqrt(d.weight(i)/total), centred.Row(i-top)
			for j, v := range d.Inputs.Row(i) {
				if c := columns[j]; root > 0 && !c.isConstant() {
					row[j] = root * ((v - c.mean) / (c.max - c.min))
				}
			}
		}
		for j := range n {
			sum := sums.Row(j)[j:]
			a, b, c, e := centred.Row(0)[j:], centred.Row(1)[j:], centred.Row(2)[j:], centred.Row(3)[j:]
			aj, bj, cj, ej := a[0], b[0], c[0], e[0]
			for k := range sum {
				sum[k] += aj*a[k] + bj*b[k] + cj*c[k] + ej*e[k]
			}
		}
	}
	return sums
}
