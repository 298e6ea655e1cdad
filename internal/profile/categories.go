package profile

import (
	"math"
	"math/bits"

	"github.com/backprop/backprop/internal/prepare"
)

// The room that a stream gets for the categories that a column does not list.
const (
	firstSlots      = 1 << 10 // so that a few new names seldom share one
	slotsPerName    = 16      // the slots double once more than one in so many is in use
	mostSlotWeights = 1 << 22 // of all columns together
)

// count adds a row that has a category.
func (c *Column) count(f *prepare.Field, number float64) {
	slot := f.Slot(number)
	count := &c.Counts[slot-f.FirstSlot]
	if *count == 0 && slot >= f.OtherSlot {
		c.inUse++
	}
	*count++
}

func (c *Column) countInUse(f *prepare.Field) {
	c.inUse = 0
	for _, count := range c.Counts[len(f.Categories):] {
		if count > 0 {
			c.inUse++
		}
	}
}

// Room returns how many slots for others input j should have before a step on the category
// number, or 0 if those that it has will do. The first layer has so many units.
func (p *Profile) Room(e *prepare.Encoder, j int, number float64, units int) int {
	c, f := &p.Inputs.Columns[j], &e.Fields[j]
	wanted := firstSlots
	if f.Hashed > 0 {
		if !c.Grows || c.inUse*slotsPerName <= f.Hashed {
			return 0
		}
		wanted = 2 * f.Hashed
	}
	if f.Slot(number) < f.OtherSlot {
		return 0
	}
	// A multiple of the present number, so that each slot can hand its weights on to those that it splits into.
	allowed := 1 << bits.Len(uint(mostSlotWeights/units/(len(e.Fields)-e.Dense))) >> 1
	if wanted = min(wanted, allowed); wanted <= f.Others() || wanted%f.Others() != 0 {
		return 0
	}
	return wanted
}

// Recode moves the counts from the slots of one encoder to those of another, which has the same
// kinds of column. Where the slots for others have split, it is not known which of them had the
// rows, so they start again from none.
func (p *Profile) Recode(from, to *prepare.Encoder) {
	for j := range to.Fields {
		c, old, f := &p.Inputs.Columns[j], &from.Fields[j], &to.Fields[j]
		c.IsTime = f.Time
		if !f.IsCategorical() {
			continue
		}
		counts := make([]float64, f.Levels())
		for place, number := range old.Categories {
			counts[f.Slot(number)-f.FirstSlot] += c.Counts[place]
		}
		if f.Others() == old.Others() {
			for i, count := range c.Counts[len(old.Categories):] {
				counts[len(f.Categories)+i] += count
			}
		}
		c.Counts = counts
		c.countInUse(f)
	}
}

// priorRows is how many rows' worth of trust a category's first weights get, for each column of
// categories.
const priorRows = 4

// Gains writes, for each look-up of a row that e encodes, the part of the residual that its slot
// should take up. A category's weights learn only from its own rows, which at the network's rate
// may be far too few. So they learn as a running mean does, until that is the slower of the two.
// The columns share the say of a new row, lest each of them explain the same residual.
func (p *Profile) Gains(dst []float64, e *prepare.Encoder, input []float64) {
	for _, c := range e.Cycles {
		dst[c.Lookup] = p.cycleGain(c)
	}
	prior := priorRows * float64(len(e.Fields)-e.Dense)
	for j, x := range input {
		f := &e.Fields[j]
		if f.Dense >= 0 {
			continue
		}
		c := &p.Inputs.Columns[j]
		rows := float64(c.Gaps)
		if !math.IsNaN(x) {
			rows = c.Counts[f.Slot(x)-f.FirstSlot]
		}
		dst[f.FirstLookup] = 1 / (rows + prior)
	}
}
