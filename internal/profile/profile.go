// Package profile keeps what training has seen of each column, and makes scales of it.
//
// A [Profile] holds a sorted sample and the range of each column of numbers, and the counts of
// each column of categories. Nothing in it joins the cells of one row. A fit adds a table to it
// with [Profile.AddRows], and a single step adds one row with [Profile.AddRow].
package profile

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// A Profile describes the rows that a network has learned from.
type Profile struct {
	Rows       int64
	FittedRows int64 // what Rows was after the last fit

	// IsPartial says that the network has also learned from rows that the profile lacks.
	IsPartial bool

	// Inputs are raw. Shares has them as shares of their row's total if the network takes those,
	// and otherwise no columns. Targets has columns only if their scale could be learned.
	Inputs, Shares, Targets Table

	// The values of Rows at which a row is next sampled, and the scales are next reviewed.
	nextSample, nextReview int64
}

// A Table describes some columns.
type Table struct {
	Columns []Column
	Ranges  []Range // by column; they lie apart because every step reads them all

	// Follows says that the scale of these columns moves with their rows. Unless IsCentred, it
	// leaves zero where it is.
	Follows, IsCentred bool

	passes   int // see findBulk
	size     int // of a full sample
	unfilled int // how many columns of numbers have a smaller one
}

// A Column describes numbers or categories.
type Column struct {
	Gaps int64

	Values   []float64 // a sample of the numbers, in ascending order
	Anchor   Bulk      // where they lay when their scale was last set
	Reviewed Range     // their range when it was last reviewed

	IsTime  bool
	IsLevel bool // the scale of these times stops at the ends of their range; see LevelTimes

	Counts []float64 // nil for numbers; else the rows of each listed category, then of each slot for others
	Grows  bool      // Train chose the number of slots for others, and may raise it
	inUse  int       // the slots for others that have a row
}

func (c *Column) sample() sample { return sample{values: c.Values} }

// A Range is the least and the greatest number seen.
type Range = kernel.Range

// The size of a sample keeps a profile small beside the weights, and a step on many columns quick.
const (
	leastSample, mostSample = 16, 128
	mostValues              = 1 << 15 // in all the samples of a table, unless leastSample asks for more
)

// New returns the profile of no rows, for inputs that e encodes and so many targets.
func New(e *prepare.Encoder, targets int) *Profile {
	p := &Profile{Inputs: newTable(len(e.Fields), inputPasses), Targets: newTable(targets, targetPasses)}
	if e.Scale.Shares {
		p.Shares = newTable(len(e.Fields), inputPasses)
	}
	for j := range e.Fields {
		f := &e.Fields[j]
		p.Inputs.Columns[j].IsTime = f.Time
		if f.IsCategorical() {
			p.Inputs.Columns[j].Counts = make([]float64, f.Levels())
			p.Inputs.unfilled--
		}
	}
	return p
}

func newTable(columns, passes int) Table {
	t := Table{
		Columns:  make([]Column, columns),
		Ranges:   slices.Repeat([]Range{{Min: math.Inf(1), Max: math.Inf(-1)}}, columns),
		size:     min(max(mostValues/max(columns, 1), leastSample), mostSample),
		passes:   passes,
		unfilled: columns,
	}
	// Each sample starts empty, with room for a full one.
	room := make([]float64, len(t.Columns)*t.size)
	for j := range t.Columns {
		t.Columns[j].Values = room[j*t.size : j*t.size : (j+1)*t.size]
	}
	return t
}

func (p *Profile) tables() [3]*Table { return [...]*Table{&p.Inputs, &p.Shares, &p.Targets} }

// scaled returns the table of the values that the inputs' scale takes.
func (p *Profile) scaled() *Table {
	if len(p.Shares.Columns) > 0 {
		return &p.Shares
	}
	return &p.Inputs
}

// CloneInto returns a copy of p, which may be nil. It is made in spare, which is nil or an
// earlier copy.
func (p *Profile) CloneInto(spare *Profile) *Profile {
	if p == nil {
		return nil
	}
	if spare == nil {
		spare = new(Profile)
	}
	spare.Rows, spare.FittedRows, spare.IsPartial = p.Rows, p.FittedRows, p.IsPartial
	spare.nextSample, spare.nextReview = p.nextSample, p.nextReview
	for i, t := range spare.tables() {
		t.copyFrom(p.tables()[i])
	}
	return spare
}

func (t *Table) copyFrom(src *Table) {
	if t.Columns == nil {
		*t = newTable(len(src.Columns), src.passes)
	}
	t.Follows, t.IsCentred, t.unfilled = src.Follows, src.IsCentred, src.unfilled
	copy(t.Ranges, src.Ranges)
	for j, c := range src.Columns {
		c.Values = append(t.Columns[j].Values[:0], c.Values...)
		c.Counts = append(t.Columns[j].Counts[:0], c.Counts...)
		t.Columns[j] = c
	}
}

// recount brings the counts that follow from the others up to date.
func (t *Table) recount(fields []prepare.Field) {
	t.unfilled = 0
	for j := range t.Columns {
		c := &t.Columns[j]
		if c.Counts != nil {
			c.countInUse(&fields[j])
		} else if len(c.Values) < t.size {
			t.unfilled++
		}
	}
}

// Saw reports whether training saw the like of x in input j, which f encodes: a gap, a number
// within the range, a time from the first on, or that category. Where all unlisted categories share one slot, it cannot
// tell them apart, and says no.
func (p *Profile) Saw(j int, f *prepare.Field, x float64) bool {
	c := &p.Inputs.Columns[j]
	switch {
	case math.IsNaN(x):
		return c.Gaps > 0
	case c.IsTime:
		return x >= p.Inputs.Ranges[j].Min
	case c.Counts == nil:
		return p.Inputs.Ranges[j].Holds(x)
	}
	slot := f.Slot(x)
	return c.Counts[slot-f.FirstSlot] > 0 && (slot < f.OtherSlot || f.Hashed > 1)
}

// Unused returns the inputs that e encodes alike in all rows, or in nearly all for want of a slot.
func (p *Profile) Unused(e *prepare.Encoder) (inputs []int) {
	const mostUnlisted = 0.9 // of the rows, that may share the one slot for others
	for j := 0; j < len(e.Fields) && !p.IsPartial; j++ {
		c, f := &p.Inputs.Columns[j], &e.Fields[j]
		var isUnused bool
		if c.Counts == nil {
			seen := p.scaled().Ranges[j]
			isUnused = seen.Min > seen.Max || seen.Min == seen.Max && c.Gaps == 0
		} else {
			named := kernel.Sum(c.Counts)
			isConstant := slices.Max(c.Counts) == named && (c.Gaps == 0 || named == 0)
			isUnused = isConstant || f.Hashed <= 1 && c.Counts[len(f.Categories)] > mostUnlisted*(named+float64(c.Gaps))
		}
		if isUnused {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// Typical returns the centre of the bulk of input j, if that has held any number.
func (p *Profile) Typical(j int) (x float64, ok bool) {
	values := p.Inputs.Columns[j].Values
	if len(values) == 0 {
		return 0, false
	}
	return findBulk(values, inputPasses).Centre, true
}
