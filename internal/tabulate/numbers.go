package tabulate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/backprop/backprop/internal/celltext"
)

// A doubt is about a column such as 1,200 and 950, whose values depend on the decimal mark.
type doubt struct {
	byComma *reading // the reading that holds the doubt is that by the point
	cell    string   // the first on which the two differ
	row     int
}

// numbers reads amounts with one decimal mark and one unit. If no mark is given, it tries both.
func (a *attempt) numbers(mark byte) *reading {
	if mark != 0 {
		return a.numbersBy(mark)
	}
	byPoint := a.numbersBy('.')
	if byPoint != nil && byPoint.format.Decimal == 0 { // No cell has a mark.
		return byPoint
	}
	byComma := a.numbersBy(',')
	if byPoint == nil || byComma == nil {
		return cmp.Or(byPoint, byComma)
	}
	for row, cell := range a.column.Texts() {
		if v := byPoint.cells[row]; v != byComma.cells[row] && !math.IsNaN(v) {
			byPoint.doubt = &doubt{byComma, cell, row}
			break
		}
	}
	return byPoint
}

func (a *attempt) numbersBy(mark byte) *reading {
	var format celltext.Format
	hasBare := false // A bare zero does not count, since it is the same in any unit.
	takesBare := a.column.Input != nil
	cells := a.cellsBy(celltext.Numbers, func(cell string) (float64, bool) {
		v, ok := celltext.ParsePlain(cell, mark)
		amount := celltext.Amount{Digits: cell}
		if !ok {
			amount, ok = celltext.SplitAmount(cell)
			if ok {
				v, ok = amount.Value(mark)
			}
			if !ok {
				return 0, false
			}
			format.IsGrouped = format.IsGrouped || strings.IndexByte(amount.Digits, celltext.OtherMark(mark)) >= 0
		}
		if format.Decimal == 0 && (format.IsGrouped || hasByte(amount.Digits, mark)) {
			format.Decimal = mark
		}
		if amount.Unit == "" {
			hasBare = hasBare || v != 0
			return v, takesBare || v == 0 || format.Unit == ""
		}
		if format.Unit == "" {
			format.Unit = strings.Clone(amount.Unit)
		}
		return v, celltext.SameUnit(amount.Unit, format.Unit) && (takesBare || !hasBare)
	})
	if cells == nil {
		return nil
	}
	return &reading{column: a.column, kind: celltext.Numbers, cells: cells, format: format}
}

// hasByte is quicker than strings.IndexByte on the few bytes of a number.
func hasByte(text string, c byte) bool {
	for i := range len(text) {
		if text[i] == c {
			return true
		}
	}
	return false
}

// checkNumbers notes where any doubt lies, and holds numbers to what a network knows of their column.
func (b *builder) checkNumbers(r *reading) {
	c := r.column
	if r.doubt != nil {
		r.doubt.row = b.firstCount(r.doubt.row)
	}
	if c.Input == nil {
		return
	}
	known := c.Input.Format
	if r.format.Unit != "" && !celltext.SameUnit(r.format.Unit, known.Unit) {
		for row, cell := range c.Texts() {
			if a, ok := celltext.SplitAmount(cell); ok && a.Unit != "" {
				b.refuse(c, row, StrayForm, "%v", celltext.ErrOtherUnit(cell, known.Unit))
				break
			}
		}
	}
	if !known.IsDate {
		return
	}
	if row := slices.IndexFunc(r.cells, func(v float64) bool { return !math.IsNaN(v) && !known.Takes(v) }); row >= 0 {
		b.refuse(c, row, StrayWord, "%.40q is not a date", c.textAt(row))
	}
}

// settleMarks picks the decimal mark of each column that could have either. That is the mark of the
// other columns and the one that a network knows, if they agree. Without those, it is the usual one.
func (b *builder) settleMarks(readings []*reading) {
	var shown []byte
	for _, r := range readings {
		if r.doubt == nil && r.format.Decimal != 0 && !slices.Contains(shown, r.format.Decimal) {
			shown = append(shown, r.format.Decimal)
		}
	}
	for _, r := range readings {
		if r.doubt == nil {
			continue
		}
		amount, _ := celltext.SplitAmount(r.doubt.cell)
		marks := slices.Clone(shown)
		if input := r.column.Input; input != nil && input.Format.MarkFor(amount) != 0 {
			marks = slices.Compact(append(marks, input.Format.MarkFor(amount)))
		}
		if len(marks) == 0 && !b.IsCommaUsual {
			marks = []byte{amount.UsualMark()}
		}
		switch string(marks) {
		case ".":
			r.doubt = nil
		case ",":
			*r = *r.doubt.byComma
		default:
			b.record(Problem{r.column, r.doubt.row, DoubtfulMark, celltext.ErrDoubtfulMark(r.doubt.cell).Error()})
		}
	}
}
