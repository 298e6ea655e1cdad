package prepare

import (
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// Data is some rows to learn from.
type Data struct {
	Table
	Rows       []int     // those in use
	RowWeights []float64 // for every row of the table; empty means 1
}

// Pick returns at most count rows, as [random.Spread] chooses them, and their weights.
func (d Data) Pick(count int) (rows []int, weights []float64) {
	rows = random.Spread(d.Rows, count)
	for i := 0; len(d.RowWeights) > 0 && i < len(rows); i++ {
		weights = append(weights, d.RowWeights[rows[i]])
	}
	return rows, weights
}

// Gather returns the values in some rows of some columns.
func (d Data) Gather(rows, columns []int, shares bool) [][]float64 {
	// An odd number of cache lines apart, the columns do not compete for the same ones.
	const line = 8
	stride := (span.CeilDiv(len(rows), line) | 1) * line
	values, room := make([][]float64, len(columns)), make([]float64, len(columns)*stride)
	for k := range values {
		values[k] = room[k*stride:][:len(rows)]
	}
	buffer, first := make([]float64, d.Columns), Scale{Shares: shares}
	for i, at := range rows {
		row := d.Row(at, buffer)
		total, _ := first.Total(row) // describing the table has found any error
		for k, j := range columns {
			values[k][i] = row[j] / total
		}
	}
	return values
}
