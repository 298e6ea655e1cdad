package engine

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
	"github.com/backprop/backprop/internal/random"
	"github.com/backprop/backprop/internal/span"
)

// eachUnit calls f with each first-layer unit's weights for the slots, which lie a width apart.
func (e *Engine[T]) eachUnit(f func(weights []T, width int)) {
	l := &e.layers[0]
	for unit := range l.units {
		f(e.params[l.at(unit/l.width, l.slotRows().From)+unit%l.width:], l.width)
	}
}

// startSlots follows Randomize. Only categories need random weights, to tell units apart;
// noise in a slot that is seldom used would stay there.
func (e *Engine[T]) startSlots() {
	inputs := &e.sides[kernel.InputPort]
	if e.slotsAreNew = inputs.Slots > 0; !e.slotsAreNew {
		return
	}
	e.eachUnit(func(weights []T, width int) {
		for j := range inputs.Fields {
			f := &inputs.Fields[j]
			for slot := f.FirstSlot + len(f.Categories); slot < f.EndSlot; slot++ {
				weights[slot*width] = 0
			}
		}
	})
}

// slotShares returns the share of the rows' weight that uses each slot of the columns of
// categories and of the cycles. It returns nil if there are none, or if the weights are not random ones.
func (e *Engine[T]) slotShares(s *Samples) []float64 {
	inputs := &e.sides[kernel.InputPort]
	if !e.slotsAreNew || inputs.Dense == len(inputs.Fields) && inputs.Cycles == nil {
		return nil
	}
	shares, buffer := make([]float64, inputs.Slots), make([]float64, len(inputs.Fields))
	for _, row := range s.Rows {
		cells := s.Inputs.Row(row, buffer)
		for _, c := range inputs.Cycles {
			if time := cells[c.Column]; !math.IsNaN(time) {
				shares[c.Slots.From+c.Step(time)] += s.RowWeight(row) / s.Weight
			}
		}
		for j, x := range cells {
			if f := &inputs.Fields[j]; f.Dense < 0 && !math.IsNaN(x) {
				shares[f.Slot(x)] += s.RowWeight(row) / s.Weight
			} else if f.Dense < 0 && f.Optional {
				shares[f.GapSlot] += s.RowWeight(row) / s.Weight
			}
		}
	}
	return shares
}

// StartHashedSlots begins the first fit from random weights. A hashed slot that the rows use
// stands for a category, and so needs random weights too. With none, no gradient leads to XOR.
func (e *Engine[T]) StartHashedSlots(s *Samples, seed uint64) {
	fields := e.sides[kernel.InputPort].Fields
	if !slices.ContainsFunc(fields, func(f prepare.Field) bool { return f.Hashed > 1 }) {
		return
	}
	shares, r, bound := e.slotShares(s), random.Weights.New(seed), e.glorotBound(0)
	for j := 0; shares != nil && j < len(fields); j++ {
		f := &fields[j]
		for slot := f.OtherSlot; f.Hashed > 1 && slot < f.OtherSlot+f.Hashed; slot++ {
			if shares[slot] > 0 {
				e.eachUnit(func(weights []T, width int) { weights[slot*width] = T(uniform(r, bound)) })
			}
		}
	}
}

// FillUnusedSlots ends the first fit from random weights. In each column of categories and in each
// cycle, a slot that none of the rows used gets the mean of those that they did. So a new category, a
// first gap or a first Sunday is answered as the average row's would be.
func (e *Engine[T]) FillUnusedSlots(s *Samples) {
	inputs, shares := &e.sides[kernel.InputPort], e.slotShares(s)
	if shares == nil {
		return
	}
	e.slotsAreNew = false
	var groups []span.Range
	for j := range inputs.Fields {
		if f := &inputs.Fields[j]; f.Dense < 0 {
			groups = append(groups, span.Of(f.FirstSlot, f.EndSlot))
		}
	}
	for c := range inputs.ActiveCycles() {
		groups = append(groups, c.Slots)
	}
	e.eachUnit(func(weights []T, width int) {
		for _, slots := range groups {
			mean, total := 0.0, math.SmallestNonzeroFloat64
			for slot := slots.From; slot < slots.To; slot++ {
				mean += shares[slot] * float64(weights[slot*width])
				total += shares[slot]
			}
			for slot := slots.From; slot < slots.To; slot++ {
				if shares[slot] == 0 {
					weights[slot*width] = T(mean / total)
				}
			}
		}
	})
}
