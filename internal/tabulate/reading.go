package tabulate

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/celltext"
)

// A reading is a column whose kind is settled.
type reading struct {
	column *Column
	kind   celltext.Kind
	cells  []float64 // by row, with NaN for a gap
	format celltext.Format

	// The cells of Words are places in the tally, until they become categories or classes.
	tally      *tally
	categories []string

	doubt *doubt // if the other decimal mark reads the column too
}

func (r *reading) field() Field {
	return Field{r.column.Name, r.categories, slices.ContainsFunc(r.cells, math.IsNaN), r.format}
}

func (r *reading) drop(isDropped []bool) {
	r.cells = without(r.cells, isDropped)
	if r.tally != nil {
		r.tally = r.tally.recount(r.cells)
	}
	if r.doubt != nil {
		r.doubt.byComma.drop(isDropped)
	}
}

// read returns the reading of a column, or else records its problem and returns nil. The column holds
// numbers, booleans or dates if all its cells are those, written in one way. Otherwise it holds
// categories, unless they would hide a fault in a column of measurements.
func (b *builder) read(c *Column) *reading {
	switch {
	case c.Input != nil && c.Input.Known != nil:
		return readKnown(c)
	case c.Holds == Names:
		return b.readWords(c, c.tally())
	case c.numbers != nil && c.hasValue && c.areTimes:
		return &reading{column: c, kind: celltext.Dates, cells: c.numbers, format: celltext.Format{IsDate: true}}
	case c.numbers != nil:
		return &reading{column: c, kind: celltext.Numbers, cells: c.numbers}
	case c.Holds == ValuesOrGaps:
		c.clearWords()
	}

	attempt := newAttempt(c)
	r := attempt.numbers(b.Decimal)
	if r != nil && c.Holds == Anything && c.holdsCodes(r) {
		return b.readWords(c, c.tally())
	}
	if r != nil {
		b.checkNumbers(r)
		return r
	}
	if r := attempt.booleans(); r != nil {
		return r
	}
	if readings := attempt.dates(); readings != nil {
		return b.settleOrder(readings)
	}

	t := c.tally()
	census := takeCensus(t)
	if c.Holds == Anything && census.holdsCategories() {
		return b.readWords(c, t)
	}
	b.refuseStray(c, census, attempt)
	return nil
}

// An attempt tries ways to read a column. Each ends at the first cell that it cannot read.
type attempt struct {
	column  *Column
	first   string                  // the first cell that is no gap, if there is one
	spare   []float64               // the memory of a way that failed
	reached [celltext.Words + 1]int // by kind, the furthest row at which a way failed
}

func newAttempt(c *Column) *attempt {
	a := &attempt{column: c}
	for row, cell := range c.Texts() {
		if !celltext.IsMissingValue(cell) {
			a.first = cell
			for kind := range a.reached {
				a.reached[kind] = row
			}
			break
		}
	}
	return a
}

// cellsBy returns the value of every cell, with NaN for a gap, or else nil.
func (a *attempt) cellsBy(kind celltext.Kind, read func(cell string) (float64, bool)) []float64 {
	if _, ok := read(a.first); !ok && a.first != "" { // Most ways fail here, however many gaps lie above.
		return nil
	}
	cells := a.spare
	for row, cell := range a.column.Texts() {
		v, ok := read(cell)
		if !ok && !celltext.IsMissingValue(cell) {
			a.spare, a.reached[kind] = cells, max(a.reached[kind], row)
			return nil
		}
		if !ok {
			v = math.NaN()
		}
		if cells == nil {
			cells = make([]float64, a.column.Len())
		}
		cells[row] = v
	}
	a.spare = nil
	return cells
}

// booleans reads true and false, among which 1 and 0 may stand.
func (a *attempt) booleans() *reading {
	cells := a.cellsBy(celltext.Booleans, func(cell string) (float64, bool) {
		if v, ok := celltext.ParseBoolean(cell); ok {
			return v, true
		}
		v, ok := celltext.ParsePlain(cell, '.')
		return v, ok && (v == 0 || v == 1)
	})
	if cells == nil {
		return nil
	}
	return &reading{column: a.column, kind: celltext.Booleans, cells: cells}
}

// readKnown reads a column whose categories a network has.
func readKnown(c *Column) *reading {
	r := &reading{column: c, kind: celltext.Words, cells: make([]float64, c.Len())}
	for row, cell := range c.Texts() {
		r.cells[row] = c.Input.Known.Read(cell)
	}
	return r
}

// clearWords makes a gap of each cell that is not of the column's usual kind.
func (c *Column) clearWords() {
	usual := takeCensus(c.tally()).usual
	var cleared textList
	for _, cell := range c.Texts() {
		if celltext.KindOf(cell) != usual {
			cell = ""
		}
		cleared.add(cell)
	}
	c.texts = cleared
}

// refuseStray names the cell that keeps a column of numbers, booleans or dates from being read.
func (b *builder) refuseStray(c *Column, census *census, attempt *attempt) {
	if len(census.words) > 0 {
		word := census.words[0]
		noun := [...]string{celltext.Numbers: "a number", celltext.Booleans: "true or false", celltext.Dates: "a date"}[census.usual]
		b.refuse(c, word.firstRow, StrayWord, "%.40q is not %s%s", word.text, noun, inSoManyRows(census.wordRows))
		return
	}
	if other := census.firstOtherUnit; other != nil {
		b.refuse(c, other.firstRow, StrayForm, "%v", celltext.ErrOtherUnit(other.text, census.unit))
		return
	}
	row := attempt.reached[census.usual]
	cell := c.textAt(row)
	a, isAmount := celltext.SplitAmount(cell)
	_, byPoint := a.Value('.')
	_, byComma := a.Value(',')
	switch {
	case census.usual == celltext.Dates && row == census.firstRow:
		b.refuse(c, row, StrayForm, "%.40q is not a date in a known form, such as 2024-12-31 or 2024-12-31T23:59:00+01:00", cell)
	case census.usual == celltext.Dates:
		b.refuse(c, row, StrayForm, "%.40q is not a date in the form of those above it", cell)
	case isAmount && (byPoint || byComma):
		b.refuse(c, row, StrayForm, "%.40q does not have the column's decimal mark", cell)
	default:
		b.refuse(c, row, StrayForm, "%.40q is not a finite number in a known form, such as -1234.5", cell)
	}
}
