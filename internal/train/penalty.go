package train

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
)

// penalty returns what the optimiser adds to the loss, and if it selects inputs a group for each.
func (t *trainer[T]) penalty() (p optimize.Penalty[T], inputs []*optimize.Group[T]) {
	switch {
	case t.anchor != nil:
		return optimize.NewAnchoredPenalty(t.decay(), t.anchor), nil
	case !t.FreeBiases:
		return optimize.NewPenalty[T](t.decay()), nil
	case t.SelectsInputs:
		for _, parts := range t.net.InputWeights() {
			inputs = append(inputs, &optimize.Group[T]{Parts: parts})
		}
	}
	biases := &optimize.Group[T]{Parts: t.net.OutputBiases()}
	p = optimize.NewPenalty(t.decay(), append(inputs, biases)...)
	biases.SetFactor(0)
	return p, inputs
}

// selectInputs makes each input's weights pay the more, the smaller they are beside the others'.
// So inputs that tell nothing fade out, as in automatic relevance determination (MacKay, 1994).
func selectInputs[T kernel.Float](params []T, inputs []*optimize.Group[T]) {
	var v kernel.Vectors[T]
	squares := make([]float64, len(inputs))
	for j, input := range inputs {
		for _, part := range input.Parts {
			squares[j] += v.Dot(params[part.From:part.To], params[part.From:])
		}
	}
	const tiny, mostFactor = 1e-30, 30
	mean := kernel.Sum(squares) / float64(len(inputs))
	for j, input := range inputs {
		input.SetFactor(min((mean+tiny)/(squares[j]+tiny), mostFactor))
	}
}
