package prepare

import (
	"math"
	"math/bits"

	"github.com/backprop/backprop/internal/kernel"
)

// A Column says what a raw input holds.
type Column struct {
	Categories []float64 // the numbers of those that have a slot of their own
	Hashed     int       // the slots that all other categories share; see Others
	Optional   bool      // NaN stands for a gap
	Time       bool      // the numbers are Unix seconds

	// Idle marks the cycles of a time that a fit is not to learn. Their weights are zero, so only
	// training can tell.
	Idle [len(Cycles)]bool
}

// IsCategorical reports whether the column holds categories, and not numbers.
func (c *Column) IsCategorical() bool { return len(c.Categories) > 0 || c.Hashed > 0 }

// Others returns how many slots a column of categories has for those that it does not list.
func (c *Column) Others() int { return max(1, c.Hashed) }

// Levels returns how many slots a column has for categories, listed or not.
func (c *Column) Levels() int {
	if !c.IsCategorical() {
		return 0
	}
	return len(c.Categories) + c.Others()
}

// An Encoder turns a raw row into dense inputs and look-ups. A first layer has a row of
// weights for each dense input, and then one for each slot; a look-up adds a slot's row,
// times an amount. So a column costs the same however many slots it has.
//
//   - A number is a dense input: its scaled value, or 0 for a gap.
//   - If it has knots, each has a slot. The two around the scaled value share an amount of
//     1, the nearer taking more, and beyond the ends the last takes all.
//   - A time also has a slot for each step of its [Cycles], and the present one of each has the amount 1.
//   - A category has no dense input. Its own slot has the amount 1, or else the one of
//     the slots for others that its number picks.
//   - An Optional column has a slot for a gap, which then has the amount 1 in place of the
//     column's other slots.
//   - After all the columns, each [Difference] has a slot for each of its knots.
type Encoder struct {
	Scale  Scale        // Fast; what it says of a column of categories is not used
	Fields []Field      // by raw column
	Cycles []FieldCycle // of all fields

	Differences []DifferenceField

	Dense, Slots int // in all
	Lookups      int // in each row, some with the amount 0

	curves  kernel.Curves // Scale, after any shares
	numbers []int         // the raw column of each dense input

	// The fields that have look-ups. Only plain numbers count as withGaps.
	withCategories, withKnots, withGaps []*Field
}

// A Field says where a raw column goes. Its slots are consecutive: categories and others,
// or knots and cycles, and then the gap. A place that it lacks is −1.
type Field struct {
	Column
	Knots  []float64
	Cycles []FieldCycle

	Dense              int
	FirstSlot, EndSlot int
	OtherSlot, GapSlot int // OtherSlot is the first for others

	FirstLookup, EndLookup int // among those of a row

	column int // its place in a raw row
	pieces pieceIndex
	index  []int32 // open addressing: 1 + a place in Categories, or 0
}

// NewEncoder returns the encoder for so many raw columns. columns may be empty.
func NewEncoder(scale Scale, columns []Column, count int) *Encoder {
	e := &Encoder{Scale: scale.Fast(), Fields: make([]Field, count), curves: kernel.NewCurves(count)}
	take := func(counter *int, n int) (first int) {
		*counter += n
		return *counter - n
	}
	for j := range e.Fields {
		f := &e.Fields[j]
		*f = Field{Dense: -1, FirstSlot: e.Slots, OtherSlot: -1, GapSlot: -1, FirstLookup: e.Lookups, column: j}
		if len(columns) > 0 {
			f.Column = columns[j]
		}
		if f.IsCategorical() {
			f.OtherSlot = take(&e.Slots, f.Levels()) + len(f.Categories)
			f.indexCategories()
			e.Lookups, e.withCategories = e.Lookups+1, append(e.withCategories, f)
		} else {
			f.Dense, e.numbers = take(&e.Dense, 1), append(e.numbers, j)
			if scale.Knots != nil && len(scale.Knots[j]) > 0 {
				f.Knots, f.pieces = scale.Knots[j], newPieceIndex(scale.Knots[j])
				e.Slots, e.Lookups, e.withKnots = e.Slots+len(f.Knots), e.Lookups+2, append(e.withKnots, f)
			} else if f.Optional {
				e.Lookups, e.withGaps = e.Lookups+1, append(e.withGaps, f)
			}
			if f.Time {
				e.addCycles(f)
			}
		}
		if f.Optional {
			f.GapSlot = take(&e.Slots, 1)
		}
		f.EndSlot, f.EndLookup = e.Slots, e.Lookups
	}
	e.addDifferences()
	e.setCurves()
	return e
}

func (e *Encoder) setCurves() {
	for _, j := range e.numbers {
		e.curves.Set(j, e.Scale.curve(j))
	}
	for _, f := range e.withCategories {
		e.curves.Set(f.column, kernel.Curve{Width: 1}) // to zero, which needs no logarithm
	}
}

// indexCategories makes a table that is at most a quarter full, so that most look-ups
// take one probe.
func (f *Field) indexCategories() {
	f.index = make([]int32, 4<<bits.Len(uint(len(f.Categories))))
	for place, number := range f.Categories {
		at := f.home(number)
		for f.index[at] != 0 {
			at = (at + 1) & (len(f.index) - 1)
		}
		f.index[at] = int32(1 + place)
	}
}

// home returns where a search starts. A category's number is a hash already.
func (f *Field) home(number float64) int {
	hash := math.Float64bits(number)
	return int(hash^hash>>26) & (len(f.index) - 1)
}

// Slot returns the slot of a category's number, which is OtherSlot or later if it is not listed.
func (f *Field) Slot(number float64) int {
	for at := f.home(number); f.index[at] != 0; at = (at + 1) & (len(f.index) - 1) {
		if place := int(f.index[at] - 1); f.Categories[place] == number {
			return f.FirstSlot + place
		}
	}
	if f.Hashed <= 1 {
		return f.OtherSlot
	}
	return f.OtherSlot + hashedSlot(number, f.Hashed)
}

func hashedSlot(number float64, slots int) int { return int(uint64(int64(number)) % uint64(slots)) }

// MostLookups returns the most look-ups that depend on one column.
func (e *Encoder) MostLookups() (most int) {
	for j := range e.Fields {
		count := e.Fields[j].EndLookup - e.Fields[j].FirstLookup
		for _, d := range e.Differences {
			if d.Uses(j) {
				count += d.Lookups.Len()
			}
		}
		most = max(most, count)
	}
	return most
}

// IsPlain reports whether each column is one number that is scaled on its own.
func (e *Encoder) IsPlain() bool { return e.Lookups == 0 && !e.Scale.Shares }

// Fill writes column j of the kernels' table for a plain encoder. Its range holds raw values that
// need only the offset and the factor, and that scale to between lo and hi.
func (e *Encoder) Fill(table kernel.Affine, j int, lo, hi float64) {
	from, to := e.Scale.LinearRange(j, lo, hi)
	offset, factor := e.Scale.Factor(j)
	table.Set(j, offset, factor, from, to)
}

// Rescale gives column j, which holds numbers, another scale.
func (e *Encoder) Rescale(j int, c ColumnScale) {
	e.Scale.SetColumn(j, c)
	e.curves.Set(j, e.Scale.curve(j))
}
