package engine

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/prepare"
)

// This file changes the scale of one column while the engine is in use. It does so in place,
// since programs point to the encoders and to the kernels' tables.

// Frame implements [Network].
func (e *Engine[T]) Frame() prepare.Frame {
	return prepare.Frame{
		Inputs:  e.sides[kernel.InputPort].Encoder,
		Targets: e.sides[kernel.OutputPort].Encoder,
		IsExp:   e.spec.Output() == kernel.Exp,
	}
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
	if ratio == 1 && shift == 0 { // as for every column, early in a stream
		return
	}
	l, f := &e.layers[0], &e.sides[kernel.InputPort].Fields[j]
	for panel := range l.panels {
		row := func(i int) []T { return e.params[l.at(panel, i):][:l.width] }
		weights, biases := row(1+f.Dense), row(0)
		for i := 0; i < l.width && !e.spec.NoBias; i++ {
			added := shift * float64(weights[i])
			mapWeight(&biases[i], 1, added)
			if f.GapSlot >= 0 { // a gap is 0 under either scale
				mapWeight(&row(l.slotRows().From + f.GapSlot)[i], 1, -added)
			}
		}
		for i := range weights {
			mapWeight(&weights[i], ratio, 0)
		}
	}
	f.MoveKnots(ratio, shift)
}

// MapOutput implements [Network].
func (e *Engine[T]) MapOutput(j int, ratio, shift float64) {
	ratio, shift = e.Frame().OnSums(ratio, shift)
	l := &e.layers[len(e.layers)-1]
	at := func(row int) *T { return &e.params[l.at(j/l.width, row)+j%l.width] }
	if !e.spec.NoBias {
		mapWeight(at(0), ratio, shift)
	}
	for row := 1; row < l.slotRows().To; row++ {
		mapWeight(at(row), ratio, 0)
	}
}

func mapWeight[T kernel.Float](weight *T, ratio, shift float64) {
	if mapped := T(float64(*weight)*ratio + shift); kernel.IsFinite(float64(mapped)) {
		*weight = mapped
	}
}

func (s *side) rescale(j int, c prepare.ColumnScale) {
	s.Rescale(j, c)
	s.Fill(s.table, j, s.lo, s.hi)
}

func (e *Engine[T]) fillUnscale(j int) {
	targets := &e.sides[kernel.OutputPort].Scale
	offset, scale := targets.Affine(j)
	e.unscale.Set(j, offset, scale, targets.Least(), math.Inf(1))
}

// copyScales gives e the scales of src, from which it was cloned.
func (e *Engine[T]) copyScales(src *Engine[T]) {
	byPort := [...]func(int, prepare.ColumnScale){kernel.InputPort: e.RescaleInput, kernel.OutputPort: e.RescaleTarget}
	for port, rescale := range byPort {
		have, want := &e.sides[port].Scale, &src.sides[port].Scale
		for j := range want.Scales {
			if c := want.Column(j); c != have.Column(j) {
				rescale(j, c)
			}
		}
	}
	have, want := &e.sides[kernel.InputPort], &src.sides[kernel.InputPort]
	for j := range want.Scale.Knots {
		have.Fields[j].SetKnots(want.Fields[j].Knots)
	}
}
