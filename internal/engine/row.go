package engine

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Scratch serves one goroutine's calls on one row of one Network. It is filled on first
// use, and after that nothing allocates and the callers' slices do not escape.
type Scratch struct {
	// DirectQuery does what Query does, where it fits, with fewer calls on the way. It also
	// fails for a row that is merely unusual, so Query has the last word.
	DirectQuery kernel.Direct

	// runner is a *rowRunner of the network's precision. Calls through an interface would
	// move the caller's slices to the heap, and fields of those types would make every
	// importer compile the engine again.
	runner any
}

// Query writes the answer for input to dst, and reports whether it is finite.
func (s *Scratch) Query(n Network, dst, input []float64) bool {
	switch r := s.runner.(type) {
	case *rowRunner[float32]:
		return r.ask(dst, input)
	case *rowRunner[float64]:
		return r.ask(dst, input)
	}
	n.initScratch(s)
	return s.Query(n, dst, input)
}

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

func (e *Engine[T]) initScratch(s *Scratch) {
	r := newRowRunner(e)
	s.runner = r
	if r.loaders[kernel.InputPort].IsPlain() {
		s.DirectQuery = r.query.Direct(e.spec.inputs(), e.spec.outputs())
	}
}

// A rowRunner queries and trains an engine one row at a time.
type rowRunner[T kernel.Float] struct {
	*pass[T]
	query kernel.Program[T]

	// A step is these two programs, with the bound between them.
	deltas, update             kernel.Program[T]
	directDeltas, directUpdate kernel.Direct

	squares []T     // the sum of squares of each layer's inputs, and then of its deltas
	amounts float64 // the sum of those of the look-ups
	limits  stepLimits
	vectors kernel.Vectors[T]
}

func newRowRunner[T kernel.Float](e *Engine[T]) *rowRunner[T] {
	r := &rowRunner[T]{pass: e.newPass(purpose{rows: 1, learns: true})}
	r.loaders[kernel.InputPort].order, r.loaders[kernel.OutputPort].order = nil, nil
	r.writeQuery(&r.query, span.First(1))
	return r
}

func (r *rowRunner[T]) ask(dst, input []float64) bool {
	l := &r.loaders[kernel.InputPort]
	return l.IsPlain() && r.query.Run(input, dst) || l.encodeRow(0, input) && r.query.Run(nil, dst)
}

// writeStep waits for the first step, as most runners never take one.
func (r *rowRunner[T]) writeStep() {
	r.startLearning()
	r.limits = limitsFor(&r.spec)

	var lengths []int // of the runs that make up r.factors
	for i := range r.layers {
		lengths = append(lengths, kernel.Lanes[T]()+r.levels[i].stride, r.levels[i+1].stride)
	}
	r.squares = make([]T, len(lengths))
	r.writeDeltas(&r.deltas, span.First(1), nil)
	r.deltas.SumSquares(r.squares, r.factors, lengths)
	r.addGradient(&r.update, 1, r.params)

	r.directUpdate = r.update.Direct(0, 0)
	if r.loaders[kernel.InputPort].IsPlain() {
		r.directDeltas = r.deltas.Direct(r.spec.inputs(), r.spec.outputs())
	}
}

// step is backpropagation on one row.
func (r *rowRunner[T]) step(input, target []float64, rule *Rule) bool {
	if r.squares == nil {
		r.writeStep()
	}

	// The forward pass, and the deltas times the rate.
	r.rowFactors[0] = T(rule.Rate)
	isDone := r.directDeltas.Fits(input, target) && r.directDeltas.Run(&input[0], &target[0])
	if !isDone && !r.findDeltas(input, target) {
		return false
	}

	if r.layers[0].lookups > 0 {
		r.hastenSlots(rule)
	}
	if !r.isShort(rule.Rate) && !r.shorten(rule) {
		return false
	}

	if r.directUpdate.Fits(nil, nil) {
		return r.directUpdate.Run(nil, nil)
	}
	return r.update.Run(nil, nil)
}

// findDeltas serves the rows and the networks that directDeltas does not.
func (r *rowRunner[T]) findDeltas(input, target []float64) bool {
	inputs, targets := &r.loaders[kernel.InputPort], &r.loaders[kernel.OutputPort]
	if inputs.IsPlain() && r.deltas.Run(input, target) {
		return true
	}
	if !inputs.encodeRow(0, input) {
		return false
	}
	return r.deltas.Run(nil, target) || targets.encodeRow(0, target) && r.deltas.Run(nil, nil)
}
