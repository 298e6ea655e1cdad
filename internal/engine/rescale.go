package engine

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// This file changes the scale of one column while the engine is in use. It does so in place,
// since programs point to the encoders and to the kernels' tables.

// Frame implements [Network].
func (e *Engine[T]) Frame() prepare.Frame {
	return prepare.Frame{Inputs: e.sides[kernel.InputPort].Encoder, Targets: e.sides[kernel.OutputPort].Encoder}
}

// RescaleInput implements [Network].
func (e *Engine[T]) RescaleInput(j int, c prepare.ColumnScale) {
	e.sides[kernel.InputPort].rescale(j, c)
}

// RescaleTarget implements [Network].
func (e *Engine[T]) RescaleTarget(j int, c prepare.ColumnScale) {
	e.sides[kernel.OutputPort].rescale(j, c)
	e.fillUnscale(j)
}

// MapInput implements [Network].
func (e *Engine[T]) MapInput(j int, ratio, shift float64) {
	l, f := &e.layers[0], &e.sides[kernel.InputPort].Fields[j]
	for panel := range l.panels {
		weights := e.params[l.at(panel, 1+f.Dense):][:l.width]
		if !e.spec.NoBias {
			addTimes(e.params[l.at(panel, 0):], shift, weights)
			if f.GapSlot >= 0 { // a gap is 0 under either scale
				addTimes(e.params[l.at(panel, l.slotRows().From+f.GapSlot):], -shift, weights)
			}
		}
		for i := range weights {
			weights[i] *= T(ratio)
		}
	}
}

// addTimes adds factor·src to dst, except where that would overflow.
func addTimes[T kernel.Float](dst []T, factor float64, src []T) {
	for i, v := range src {
		if sum := dst[i] + T(factor)*v; kernel.IsFinite(float64(sum)) {
			dst[i] = sum
		}
	}
}

// MapOutput implements [Network].
func (e *Engine[T]) MapOutput(j int, ratio, shift float64) {
	l := &e.layers[len(e.layers)-1]
	panel, column := j/l.width, j%l.width
	for row := range l.slotRows().To {
		e.params[l.at(panel, row)+column] *= T(ratio)
	}
	if !e.spec.NoBias {
		addTimes(e.params[l.at(panel, 0)+column:], shift, []T{1})
	}
}

func (s *side) rescale(j int, c prepare.ColumnScale) {
	s.Rescale(j, c)
	s.Fill(s.table, j, s.lo, s.hi)
}

func (e *Engine[T]) fillUnscale(j int) {
	offset, scale := e.sides[kernel.OutputPort].Scale.Affine(j)
	e.unscale.Set(j, offset, scale, 0, 0)
}

// copyScales gives e the scales of src, from which it was cloned.
func (e *Engine[T]) copyScales(src *Engine[T]) {
	for port, rescale := range [...]func(int, prepare.ColumnScale){kernel.InputPort: e.RescaleInput, kernel.OutputPort: e.RescaleTarget} {
		have, want := &e.sides[port].Scale, &src.sides[port].Scale
		for j := range want.Scales {
			if c := want.Column(j); c != have.Column(j) {
				rescale(j, c)
			}
		}
	}
}
