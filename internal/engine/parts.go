package engine

import "github.com/backprop/backprop/internal/span"

// InputWeights returns, for each dense input, where its weights lie in Params.
func (e *Engine[T]) InputWeights() [][]span.Range {
	inputs := make([][]span.Range, e.layers[0].inputs)
	for j := range inputs {
		inputs[j] = e.layers[0].row(1 + j)
	}
	return inputs
}

// OutputBiases returns where the last layer's biases lie in Params.
func (e *Engine[T]) OutputBiases() []span.Range { return e.layers[len(e.layers)-1].row(0) }

// SlotWeights returns where the weights of the slots lie in Params, and where all others do.
func (e *Engine[T]) SlotWeights() (slots, others []span.Range) {
	l, from := &e.layers[0], 0
	for panel := 0; panel < l.panels && l.slots > 0; panel++ {
		part := span.Of(l.at(panel, l.slotRows().From), l.at(panel, l.slotRows().To))
		slots = append(slots, part)
		others = append(others, span.Of(from, part.From))
		from = part.To
	}
	return slots, append(others, span.Of(from, len(e.params)))
}

// row returns a row of every panel.
func (l *layer) row(row int) []span.Range {
	parts := make([]span.Range, l.panels)
	for panel := range parts {
		parts[panel] = span.Of(l.at(panel, row), l.at(panel, row+1))
	}
	return parts
}

// Adjust changes the Weights in place. Unlike after SetWeights, random ones still count as new.
func (e *Engine[T]) Adjust(change func(weights []float64)) {
	weights, areNew := e.Weights(), e.slotsAreNew
	change(weights)
	e.SetWeights(weights)
	e.slotsAreNew = areNew
}
