package tabulate

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
)

// dates returns a reading for each layout that reads every cell.
func (a *attempt) dates() (readings []*reading) {
	layouts := celltext.Layouts[:]
	if input := a.column.Input; input != nil {
		layouts = input.Format.Layouts()
	}
	for i := range layouts {
		layout := &layouts[i]
		if cells := a.cellsBy(celltext.Dates, layout.Read); cells != nil {
			format := celltext.Format{IsDate: true, Order: layout.Order}
			readings = append(readings, &reading{column: a.column, kind: celltext.Dates, cells: cells, format: format})
		}
	}
	return readings
}

// settleOrder picks one reading of a column of dates, or else records its problem.
func (b *builder) settleOrder(readings []*reading) *reading {
	first := readings[0]
	c, order := first.column, b.Order
	if order == 0 && c.Input != nil {
		order = c.Input.Format.Order
	}
	if i := slices.IndexFunc(readings, func(r *reading) bool { return r.format.Order == order }); i >= 0 {
		return readings[i]
	}
	for _, other := range readings[1:] {
		// Nearly any date such as 31/12/24 could also start with its year. Few writers mean that, so it
		// counts only if the dates would then lie closer together.
		if other.format.Order == celltext.YearFirst && spread(other.cells) >= spread(first.cells) {
			continue
		}
		for row, v := range first.cells {
			if v != other.cells[row] && !math.IsNaN(v) {
				b.refuse(c, row, DoubtfulOrder, "%.40q could be %v or %v, and so could every date of the column", c.textAt(row), first.format, other.format)
				return nil
			}
		}
		first.format.Order = 0 // Dates such as 01/01/2024 say nothing of later ones.
	}
	return first
}

// spread returns the distance between the least and the greatest of some cells.
func spread(cells []float64) float64 {
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, v := range cells {
		if !math.IsNaN(v) {
			least, greatest = min(least, v), max(greatest, v)
		}
	}
	return greatest - least
}
