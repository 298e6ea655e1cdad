package profile

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/prepare"
)

// A Sketch is what a file of format version 2 knows of an input.
type Sketch struct {
	Range
	Typical float64
	HasGaps bool
}

// Assume returns a profile for a network that has learned from so many rows, but kept only its
// scales and a sketch of each input. A scale that is to follow the rows stands for a normal
// column, and any other input for its typical value. Later rows replace that guess.
func Assume(frame prepare.Frame, targets int, rows int64, inputs []Sketch, followsInputs, followsTargets bool) *Profile {
	p := New(frame.Inputs, targets)
	p.Rows, p.FittedRows = rows, rows
	anything := Range{Min: -math.MaxFloat64, Max: math.MaxFloat64}
	for j, sketch := range inputs {
		c, f := &p.Inputs.Columns[j], &frame.Inputs.Fields[j]
		if sketch.HasGaps {
			c.Gaps = 1
		}
		for place := range f.Categories {
			c.Counts[place] = max(1, float64(rows/int64(len(f.Categories))))
		}
		if f.IsCategorical() || sketch.Min > sketch.Max {
			continue
		}
		p.Inputs.Ranges[j] = sketch.Range
		p.Inputs.assume(j, rows, sketch.Range, func(float64) float64 { return sketch.Typical })
		if followsInputs {
			limits := sketch.Range
			if frame.Inputs.Scale.Shares {
				limits = Range{Min: 0, Max: 1}
			}
			p.scaled().assume(j, rows, limits, func(z float64) float64 { return frame.Inputs.Scale.Raw(j, z) })
		}
	}
	for j := 0; followsTargets && j < targets; j++ {
		p.Targets.assume(j, rows, anything, func(z float64) float64 { return frame.Targets.Scale.Raw(j, z) })
	}
	p.scaled().Follows, p.Targets.Follows = followsInputs, followsTargets
	for _, t := range p.tables() {
		t.recount(frame.Inputs.Fields)
	}
	return p
}

// assume fills the sample of column j with what raw makes of normal quantiles.
func (t *Table) assume(j int, rows int64, limits Range, raw func(z float64) float64) {
	c := &t.Columns[j]
	c.Values = c.Values[:min(rows, int64(t.size))]
	for i := range c.Values {
		z := math.Sqrt2 * math.Erfinv(float64(2*i+1)/float64(len(c.Values))-1)
		c.Values[i] = min(max(raw(z), limits.Min), limits.Max)
	}
	slices.Sort(c.Values)
	t.Ranges[j] = t.Ranges[j].Join(Range{Min: c.Values[0], Max: c.Values[len(c.Values)-1]})
}

// Anchor takes the present scales to suit the samples, and says which are centred.
func (p *Profile) Anchor(frame prepare.Frame, centresInputs, centresTargets bool) {
	p.scaled().anchor(centresInputs)
	p.Targets.anchor(centresTargets)
	for j := range p.Inputs.Columns {
		if frame.Inputs.Scale.Ignores(j) {
			p.scaled().Columns[j].Anchor = Bulk{}
		}
	}
}
