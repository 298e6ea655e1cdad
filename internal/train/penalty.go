package train

import (
	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/optimize"
)

// A Penalty says how L2 falls on the weights.
type Penalty uint8

// The penalties.
const (
	// OnAll is ½·L2·Σ w², over all weights and biases.
	OnAll Penalty = iota

	// SparingOutputs leaves out the outputs' biases, so that no penalty makes a fit worse than a
	// constant.
	SparingOutputs

	// SelectingInputs does so too, and has SGD and Adam put more on the inputs that matter less.
	SelectingInputs

	// OnChange is on the distance of the weights from where they began.
	OnChange
)

// newPenalty returns what the optimiser adds to the mean loss of some rows, and if it selects
// inputs a group for each.
func newPenalty[T kernel.Float](net *engine.Engine[T], s Settings, rows *engine.Samples) (optimize.Penalty[T], []*optimize.Group[T]) {
	var inputs []*optimize.Group[T]
	decay := s.L2 / rows.Weight
	switch s.Penalty {
	case OnAll:
		return optimize.NewPenalty[T](decay), nil
	case OnChange:
		return optimize.NewAnchoredPenalty(decay, kernel.Clone(nil, net.Params())), nil
	case SelectingInputs:
		for _, parts := range net.InputWeights() {
			inputs = append(inputs, &optimize.Group[T]{Parts: parts})
		}
	}
	biases := &optimize.Group[T]{Parts: net.OutputBiases()}
	p := optimize.NewPenalty(decay, append(inputs, biases)...)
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
