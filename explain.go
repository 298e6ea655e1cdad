package backprop

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/profile"
)

// This file looks inside the answer for one row.

// Explain returns what each raw input adds to one output's answer for a row: base plus the sum
// of the effects is what [Network.Query] gives. The base is a typical answer, the same for every
// row. So an effect says how far the input's value has moved the answer, from where its usual
// values would leave it. For a class, these are probabilities.
//
// The effects are near the Shapley values of the network, for inputs that vary independently as they
// did in training. They tell what the network does, which need not be cause and effect. A network
// that does not know its training rows, as after [ReadONNX], compares with the row that scales to zero.
func (n *Network) Explain(input []float64, output int) (base float64, effects []float64, err error) {
	s := n.rlock()
	m := s.model
	answer, err := m.query(s.scratch, input)
	if err == nil {
		m.pin()
		defer m.unpin()
	}
	n.runlock(s)
	if err != nil {
		return 0, nil, err
	}
	if output < 0 || output >= m.cfg.outputs() {
		return 0, nil, errorf(ErrShape, "output is %d, but the network has %d outputs, counted from 0", output, m.cfg.outputs())
	}
	effects = make([]float64, len(input))
	base, ok := m.engine.Explain(effects, input, m.references(), output)
	if !ok {
		return 0, nil, errOverflow
	}

	// The largest effect takes up the rounding.
	most := 0
	for j, effect := range effects {
		if math.Abs(effect) > math.Abs(effects[most]) {
			most = j
		}
	}
	if effects[most] != 0 {
		effects[most] += answer[output] - base - kernel.Sum(effects)
	}
	return base, effects, nil
}

// A referenceSet holds the rows that Explain compares with, while the profile has so many rows.
type referenceSet struct {
	rows  int64
	cells []float64
}

// references returns the rows that Explain compares with.
func (m *model) references() []float64 {
	var rows int64
	if m.profile != nil {
		rows = m.profile.Rows
	}
	known := m.use.references.Load()
	if known == nil || known.rows != rows {
		known = &referenceSet{rows, profile.References(m.profile, m.engine.Frame().Inputs)}
		m.use.references.Store(known)
	}
	return known.cells
}

// Activations returns the values of each hidden layer for one row, in new slices. Those of an
// autoencoder's narrowest layer are the row's code. It refuses what [Network.Query] refuses.
func (n *Network) Activations(input []float64) ([][]float64, error) {
	s := n.rlock()
	defer n.runlock(s)
	if _, err := s.model.query(s.scratch, input); err != nil {
		return nil, err
	}
	return s.scratch.Hidden(), nil
}
