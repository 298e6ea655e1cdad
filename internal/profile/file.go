package profile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// This file lays out a profile in a saved network, as docs/format.md describes. Every field is
// one word of 8 bytes. A change here needs a new name for the section.

var errDamaged = errors.New("its profile of the columns is none that training can leave")

// AppendTo appends the bytes of p to data.
func (p *Profile) AppendTo(data []byte) []byte {
	integer := func(v int64) { data = binary.LittleEndian.AppendUint64(data, uint64(v)) }
	flag := func(v bool) {
		integer(0)
		if v {
			data[len(data)-8] = 1
		}
	}
	numbers := func(values ...float64) {
		for _, v := range values {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		}
	}
	integer(p.Rows)
	integer(p.FittedRows)
	integer(p.nextSample)
	integer(p.nextReview)
	flag(p.IsPartial)
	for _, t := range p.tables() {
		data = slices.Grow(data, 8*len(t.Columns)*(t.size+8))
		flag(t.Follows)
		flag(t.IsCentred)
		for j, c := range t.Columns {
			integer(c.Gaps)
			if c.Counts != nil {
				flag(c.Grows)
				numbers(c.Counts...)
				continue
			}
			if c.IsTime {
				flag(c.IsLevel)
			}
			numbers(t.Ranges[j].Min, t.Ranges[j].Max, c.Anchor.Centre, c.Anchor.Spread, c.Reviewed.Min, c.Reviewed.Max)
			integer(int64(len(c.Values)))
			numbers(c.Values...)
		}
	}
	return data
}

// A decoder takes words from the front of data. After a fault it gives zeros.
type decoder struct {
	data      []byte
	isDamaged bool
}

func (d *decoder) require(isSound bool) { d.isDamaged = d.isDamaged || !isSound }

func (d *decoder) word() uint64 {
	d.require(len(d.data) >= 8)
	if d.isDamaged {
		return 0
	}
	word := binary.LittleEndian.Uint64(d.data)
	d.data = d.data[8:]
	return word
}

func (d *decoder) integer(most int64) int64 {
	word := d.word()
	d.require(word <= uint64(most))
	return int64(min(word, uint64(most)))
}

func (d *decoder) flag() bool      { return d.integer(1) == 1 }
func (d *decoder) number() float64 { return math.Float64frombits(d.word()) }

// Decode reads what AppendTo wrote for a network of this frame and so many profiled targets.
func Decode(data []byte, frame prepare.Frame, targets int) (*Profile, error) {
	const mostRows = 1 << 62 // so that no count overflows
	p, d := New(frame.Inputs, targets), &decoder{data: data}
	p.Rows = d.integer(mostRows)
	p.FittedRows = d.integer(p.Rows)
	p.nextSample = d.integer(mostRows + 2*memory)
	p.nextReview = d.integer(mostRows + 2*memory)
	p.IsPartial = d.flag()
	for _, t := range p.tables() {
		t.Follows = d.flag()
		t.IsCentred = d.flag()
		for j := range t.Columns {
			d.column(t, j, p.Rows)
		}
		t.recount(frame.Inputs.Fields)
	}
	d.require(len(d.data) == 0)
	d.require(!p.scaled().Follows || frame.Inputs.Scale.IsLearned())
	d.require(!p.Targets.Follows || frame.Targets.Scale.Scales != nil)
	if d.isDamaged {
		return nil, errDamaged
	}
	return p, nil
}

func (d *decoder) column(t *Table, j int, rows int64) {
	c := &t.Columns[j]
	c.Gaps = d.integer(rows)
	if c.Counts != nil {
		c.Grows = d.flag()
		for i := range c.Counts {
			c.Counts[i] = d.number()
			d.require(c.Counts[i] >= 0 && kernel.IsFinite(c.Counts[i]))
		}
		return
	}
	if c.IsTime {
		c.IsLevel = d.flag()
	}
	seen := Range{Min: d.number(), Max: d.number()}
	c.Anchor = Bulk{d.number(), d.number()}
	c.Reviewed = Range{Min: d.number(), Max: d.number()} // any numbers are harmless here
	for range d.integer(int64(t.size)) {
		c.Values = append(c.Values, d.number())
	}
	d.require(kernel.IsFinite(c.Anchor.Centre) && (c.Anchor.Spread == 0 || isUsable(0, c.Anchor.Spread)))
	if len(c.Values) == 0 {
		d.require(seen == t.Ranges[j])
		return
	}
	// Sorting puts NaN first, and no range holds that.
	d.require(slices.IsSorted(c.Values) && seen.Holds(c.Values[0]) && seen.Holds(c.Values[len(c.Values)-1]))
	d.require(kernel.IsFinite(seen.Min) && kernel.IsFinite(seen.Max))
	t.Ranges[j] = seen
}
