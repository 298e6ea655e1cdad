package backprop

import "math"

// This file answers questions about what training saw.

// noCategory is a category that no text gives, so it counts as new.
var noCategory = Category("\x00")

// gap returns what stands for a missing value in a column: NaN if it is Optional, and
// otherwise what was typical in training.
func (m *model) gap(j int) (float64, error) {
	inputs := m.engine.Frame().Inputs
	column, scale := &inputs.Fields[j], &inputs.Scale
	hasCentre := scale.IsLearned() && !scale.Shares
	switch {
	case column.Optional:
		return math.NaN(), nil
	case column.IsCategorical():
		return noCategory, nil
	case m.profile != nil && (!hasCentre || scale.KeepsUnits): // Train's scale may lag behind its rows
		if x, ok := m.profile.Typical(j); ok {
			return asStandIn(x), nil
		}
	}
	if hasCentre {
		return asStandIn(scale.Raw(j, 0)), nil
	}
	return 0, errorf(ErrValue, "%s has no value, and the network knows no typical one; give it one", describeInput(j, m.cfg.Features))
}

// asStandIn moves a typical value by one bit, and makes −0 of 0. That changes no answer, but lets Outside
// tell a gap that was filled from a row that really has the typical value.
func asStandIn(typical float64) float64 {
	if typical == 0 {
		return math.Copysign(0, -1)
	}
	return math.Nextafter(typical, 0)
}

// fillGaps gives each NaN of a row the value that stands for a gap.
func (m *model) fillGaps(row []float64) (err error) {
	for j, x := range row {
		if math.IsNaN(x) {
			if row[j], err = m.gap(j); err != nil {
				return err
			}
		}
	}
	return nil
}

// isFilled reports whether x is what fillGaps puts in column j.
func (m *model) isFilled(j int, x float64) bool {
	standIn, err := m.gap(j)
	return err == nil && !math.IsNaN(x) && math.Float64bits(x) == math.Float64bits(standIn)
}

// Outside returns the indexes of the inputs of a row that lie outside what training saw: a
// number beyond the least or the greatest, a time before the first, a category that no row had, or a gap where there was
// none, which [Network.Row] has filled. The network still answers such a row, but by guessing. Of
// the categories that are not in Config.Columns, it knows only whether training has used their row
// of weights; see [Column].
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
		if m.profile == nil || !m.profile.Saw(j, &fields[j], x) || m.isFilled(j, x) {
			outside = append(outside, j)
		}
	}
	return outside, nil
}
