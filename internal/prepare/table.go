package prepare

import (
	"math"
	"slices"
)

// A Table is a row-major matrix of raw values, as a network should see it.
type Table struct {
	Values       []float64
	Rows, Stride int // of Values
	Columns      int // of a row as Row gives it

	// Arrange turns a stored row into the network's columns. Nil means that they agree.
	Arrange func(dst, stored []float64)
}

// NewTable returns the table of some rows as they are stored.
func NewTable(values []float64, rows, columns int) Table {
	return Table{Values: values, Rows: rows, Stride: columns, Columns: columns}
}

// Stored returns row i as it is stored.
func (t *Table) Stored(i int) []float64 {
	end := (i + 1) * t.Stride
	return t.Values[end-t.Stride : end : end]
}

// Row returns row i in the network's columns, using buffer if it must.
func (t *Table) Row(i int, buffer []float64) []float64 {
	if t.Arrange == nil {
		return t.Stored(i)
	}
	t.Arrange(buffer, t.Stored(i))
	return buffer
}

// Packed returns some ascending rows, one after another, in the network's columns. Unless they are
// stored just so, it copies them to a buffer, which it grows.
func (t *Table) Packed(rows []int, buffer *[]float64) []float64 {
	first, end := rows[0], rows[len(rows)-1]+1
	if t.Arrange == nil && end-first == len(rows) {
		return t.Values[first*t.Stride : end*t.Stride]
	}
	values := slices.Grow((*buffer)[:0], len(rows)*t.Columns)[:len(rows)*t.Columns]
	for i, row := range rows {
		dst := values[i*t.Columns:][:t.Columns]
		copy(dst, t.Row(row, dst))
	}
	*buffer = values
	return values
}

// Filling returns t with a value in place of each NaN in some of the network's columns.
func (t Table) Filling(values map[int]float64) Table {
	arrange := t.Arrange
	t.Arrange = func(dst, stored []float64) {
		if arrange == nil {
			copy(dst, stored)
		} else {
			arrange(dst, stored)
		}
		for j, x := range dst {
			if math.IsNaN(x) {
				if v, ok := values[j]; ok {
					dst[j] = v
				}
			}
		}
	}
	return t
}
