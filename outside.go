package backprop

import "math"

// This file answers questions about what training saw.

// gap returns what stands for a missing value in a column: NaN if it is Optional, and
// otherwise what was typical in training.
func (m *model) gap(j int) (float64, error) {
	column, scale := columnAt(m.cfg.Columns, j), m.cfg.settled().InputScale.steps
	hasCentre := scale.IsLearned() && !scale.Shares
	switch {
	case column.Optional:
		return math.NaN(), nil
	case column.isCategorical():
		return Category("\x00"), nil // no text gives this one, so it counts as new
	case m.profile != nil && (!hasCentre || scale.KeepsUnits): // Train's scale may lag behind its rows
		if x, ok := m.profile.Typical(j); ok {
			return x, nil
		}
	}
	if hasCentre {
		return scale.Raw(j, 0), nil
	}
	return 0, errorf(ErrValue, "%s has no value, and the network knows no typical one; give it one", describeInput(j, m.cfg.Features))
}

// Outside returns the indexes of the inputs of a row that lie outside what training saw: a
// number beyond the least or the greatest, a category that no row had, or a gap where there was
// none. The network still answers such a row, but by guessing. Of the categories that are not in
// Config.Columns, it knows only whether training has used their row of weights; see [Column].
//
// It returns [ErrValue] for a row that [Network.Query] would refuse, and for a network that
// does not know its training rows, as after [ReadONNX].
func (n *Network) Outside(input []float64) ([]int, error) {
	s := n.rlock()
	defer n.runlock(s)
	m := s.model
	if err := m.checkLength(input); err != nil {
		return nil, err
	}
	if err := checkCells(input, m.cfg.Columns, m.cfg.Features); err != nil {
		return nil, err
	}
	if m.touched && (m.profile == nil || m.profile.IsPartial) {
		return nil, errorf(ErrValue, "the network was given its weights, so it does not know what training saw; Fit it, or copy a fitted one with Clone")
	}
	var outside []int
	fields := m.engine.Frame().Inputs.Fields
	for j, x := range input {
		if m.profile == nil || !m.profile.Saw(j, &fields[j], x) {
			outside = append(outside, j)
		}
	}
	return outside, nil
}
