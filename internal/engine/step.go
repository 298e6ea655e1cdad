package engine

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// This file takes a gradient step on one row.

// Step takes one gradient step, or reports false and changes nothing.
func (s *Scratch) Step(n Network, input, target []float64, rule *Rule) bool {
	switch r := s.runner.(type) {
	case *rowRunner[float32]:
		return r.step(input, target, rule)
	case *rowRunner[float64]:
		return r.step(input, target, rule)
	}
	n.initScratch(s)
	return s.Step(n, input, target, rule)
}

// Expect has TryStep take the rows that lie within some ranges, by the rule of the last Step. The
// ranges of the targets may be left out. It lasts only while the scales stay as they are.
func (s *Scratch) Expect(inputs, targets []kernel.Range) {
	switch r := s.runner.(type) {
	case *rowRunner[float32]:
		r.expectRows(s, inputs, targets)
	case *rowRunner[float64]:
		r.expectRows(s, inputs, targets)
	}
}

// ExpectNothing undoes Expect.
func (s *Scratch) ExpectNothing() { s.directStep = kernel.Direct{} }

// TryStep is Step in one call of the kernels, for a row that is expected. For any other, and on a
// network that takes several calls, it reports false and changes nothing.
func (s *Scratch) TryStep(input, target []float64) bool {
	if !s.directStep.Fits(input, target) {
		return false
	}
	reached := s.directStep.Reach(&input[0], &target[0])
	return reached == s.atEnd || reached == s.atBound && s.finishStep()
}

// A stepState is what a rowRunner needs for steps.
type stepState[T kernel.Float] struct {
	rule    Rule
	scalars []T // of the bound; nil before the first step
	vectors kernel.Vectors[T]

	// wasEncoded says that the last row needed more than the Load kernel. Then the next may well too.
	wasEncoded bool

	// A step is deltas, then bound to see whether it needs shortening, then update.
	deltas, bound, update kernel.Program[T]

	// whole is all three, with the tables narrowed to the rows that are expected.
	whole          kernel.Program[T]
	narrowed       [2]kernel.Affine
	direct         kernel.Direct
	atBound, atEnd kernel.Mark
	finish         func() bool
}

// writeStep waits for the first step, as most runners never take one.
func (r *rowRunner[T]) writeStep() {
	r.startLearning()
	r.scalars = make([]T, kernel.BoundScalars)
	r.writeDeltas(&r.deltas, span.First(1), nil)
	r.writeBound(&r.bound)
	r.addGradient(&r.update, 1, r.params)
	if !r.loaders[kernel.InputPort].IsPlain() {
		return
	}

	r.narrowed = [2]kernel.Affine{kernel.NewAffine(r.spec.inputs()), kernel.NewAffine(r.spec.outputs())}
	r.tables = r.narrowed
	r.writeDeltas(&r.whole, span.First(1), nil)
	r.writeBound(&r.whole)
	boundAt := r.whole.Len() - 1
	r.addGradient(&r.whole, 1, r.params)
	r.direct = r.whole.Direct(r.spec.inputs(), r.spec.outputs())
	r.atBound, r.atEnd = r.whole.Mark(boundAt), r.whole.Mark(r.whole.Len())
	r.finish = r.takeShortened
}

func (r *rowRunner[T]) expectRows(s *Scratch, inputs, targets []kernel.Range) {
	if r.direct == (kernel.Direct{}) || r.wasEncoded {
		return
	}
	r.narrowed[kernel.InputPort].Narrow(r.sides[kernel.InputPort].table, inputs)
	r.narrowed[kernel.OutputPort].Narrow(r.sides[kernel.OutputPort].table, targets)
	s.directStep, s.atBound, s.atEnd, s.finishStep = r.direct, r.atBound, r.atEnd, r.finish
}

// step is backpropagation on one row.
func (r *rowRunner[T]) step(input, target []float64, rule *Rule) bool {
	if r.scalars == nil {
		r.writeStep()
	}
	r.setRule(rule)
	if !r.findDeltas(input, target) {
		return false
	}
	if r.layers[0].lookups > 0 {
		r.hastenSlots()
	}
	if r.bound.Run(nil, nil) {
		return r.update.Run(nil, nil)
	}
	return r.takeShortened()
}

// findDeltas takes a row forward and its errors back. It leaves the deltas times minus the rate.
func (r *rowRunner[T]) findDeltas(input, target []float64) bool {
	inputs, targets := &r.loaders[kernel.InputPort], &r.loaders[kernel.OutputPort]
	r.wasEncoded = !inputs.IsPlain() || !r.deltas.Run(input, target)
	if !r.wasEncoded {
		return true
	}
	if !inputs.encodeRow(0, input) {
		return false
	}
	return r.deltas.Run(nil, target) || targets.encodeRow(0, target) && r.deltas.Run(nil, nil)
}

func (r *rowRunner[T]) takeShortened() bool { return r.shorten() && r.update.Run(nil, nil) }
