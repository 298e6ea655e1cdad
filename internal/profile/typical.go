package profile

import (
	"math"

	"github.com/backprop/backprop/internal/category"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// References returns rows, one after another, whose columns are distributed as in p. Where p knows nothing of
// a column it has the cell that scales to zero, and if p is nil there is one such row.
func References(p *Profile, e *prepare.Encoder) []float64 {
	count, width := 1, len(e.Fields)
	if p != nil {
		count = StrataCount
	}
	cells := make([]float64, count*width)
	for j := range e.Fields {
		var strata []float64
		if p != nil {
			strata = p.strata(j, &e.Fields[j])
		}
		for i := range count {
			switch {
			case strata != nil:
				cells[i*width+j] = strata[i]
			case e.Fields[j].IsCategorical():
				cells[i*width+j] = category.WithRemainder(0, 1)
			default:
				cells[i*width+j] = e.Scale.Raw(j, 0)
			}
		}
	}
	for i := range count {
		row := cells[i*width:][:width]
		e.Relate(row, func(difference int) float64 {
			if p == nil {
				return 0.5
			}
			return (float64(orderOf(width + difference)[i]) + 0.5) / StrataCount
		})
		if _, err := e.Scale.Total(row); err != nil { // it has no shares, so it gets even ones
			for j := range row {
				row[j] = 1
			}
		}
	}
	return cells
}

// strata returns StrataCount cells of input j, which f encodes, that each stand for an equal share of the rows.
// Their order is another for each input. It returns nil if no row is known.
func (p *Profile) strata(j int, f *prepare.Field) []float64 {
	c := &p.Inputs.Columns[j]
	total := kernel.Sum(c.Counts) + float64(c.Gaps)
	if total == 0 && len(c.Values) == 0 {
		return nil
	}
	cells := make([]float64, StrataCount)
	level, below := 0, 0.0
	for i := range cells {
		share := (float64(i) + 0.5) / StrataCount
		if c.Counts == nil {
			cells[i] = p.Quantile(j, share)
			continue
		}
		for ; level < len(c.Counts) && below+c.Counts[level] < share*total; level++ {
			below += c.Counts[level]
		}
		cells[i] = Cell(f, level)
	}
	return inOrder((*[StrataCount]float64)(cells), orderOf(j))
}

// Cell returns a cell of a column of categories, given its place among the slots. For a slot that unlisted
// categories share, it makes one up. The place after those is that of a gap.
func Cell(f *prepare.Field, level int) float64 {
	switch {
	case level < len(f.Categories):
		return f.Categories[level]
	case level == f.Levels():
		return math.NaN()
	}
	return category.WithRemainder(level-len(f.Categories), f.Others())
}
