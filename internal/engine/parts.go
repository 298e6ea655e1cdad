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
