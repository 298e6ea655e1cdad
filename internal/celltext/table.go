package celltext

import "slices"

// A Table holds at least one row of cells.
type Table struct {
	Rows              int
	Inputs, Targets   []float64 // row after row; classes are one-hot
	Features, Classes []string  // the names of their columns, where those have any
	Columns           []Column  // for each input
	Groups            []int     // by row, or nil
}

// A Column is backprop.Column.
type Column struct {
	Categories []string
	Optional   bool
}

// DropIdentifiers takes out the inputs that only tell the rows apart, unless they are
// to be kept. Such an input would give the target away wherever the rows were sorted.
func (t *Table) DropIdentifiers(keep func(input int) bool) {
	var kept []int
	for j := range t.Columns {
		if t.Features == nil || keep(j) || !isIdentifier(t.Features[j], t.Inputs[j:], len(t.Columns)) {
			kept = append(kept, j)
		}
	}
	if len(kept) < len(t.Columns) {
		cols := len(t.Columns)
		t.Inputs, t.Features, t.Columns = keepColumns(t.Inputs, cols, kept), keepColumns(t.Features, cols, kept), keepColumns(t.Columns, cols, kept)
	}
}

// keepColumns moves the kept columns of each row together, in place.
func keepColumns[T any](values []T, cols int, kept []int) []T {
	rest := values[:0]
	for row := range slices.Chunk(values, cols) {
		for _, j := range kept {
			rest = append(rest, row[j])
		}
	}
	return rest
}
