package engine

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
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

// FillUnusedSlots ends the first fit from random weights. In each column of categories, a
// slot that none of the rows used gets the mean of those that they did. So a new category, or
// a first gap, is answered as the average row's would be.
func (e *Engine[T]) FillUnusedSlots(s *Samples) {
	inputs := &e.sides[kernel.InputPort]
	if !e.slotsAreNew || inputs.Dense == len(inputs.Fields) {
		return
	}
	e.slotsAreNew = false
	shares, buffer := make([]float64, inputs.Slots), make([]float64, len(inputs.Fields))
	for _, row := range s.Rows {
		for j, x := range s.Inputs.Row(row, buffer) {
			if f := &inputs.Fields[j]; f.Dense < 0 && !math.IsNaN(x) {
				shares[f.Slot(x)] += s.RowWeight(row) / s.Weight
			} else if f.Dense < 0 && f.Optional {
				shares[f.GapSlot] += s.RowWeight(row) / s.Weight
			}
		}
	}
	e.eachUnit(func(weights []T, width int) {
		for j := range inputs.Fields {
			f, mean := &inputs.Fields[j], 0.0
			for slot := f.FirstSlot; slot < f.EndSlot; slot++ {
				mean += shares[slot] * float64(weights[slot*width])
			}
			for slot := f.FirstSlot; f.Dense < 0 && slot < f.EndSlot; slot++ {
				if shares[slot] == 0 {
					weights[slot*width] = T(mean)
				}
			}
		}
	})
}
