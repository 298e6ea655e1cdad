package engine

import (
	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Scratch serves one goroutine's calls on one row of one Network. It is filled on first
// use, and after that nothing allocates and the callers' slices do not escape.
type Scratch struct {
	// These do what Query and Step do, where they fit, with fewer calls on the way. If
	// DirectStep fails it has changed nothing, and Step has the last word. It keeps the
	// rate of the last Step.
	DirectQuery, DirectStep kernel.Direct

	// runner is a *rowRunner of the network's precision. Calls through an interface would
	// move the caller's slices to the heap, and fields of those types would make every
	// importer compile the engine again.
	runner any
}

// Query writes the answer for input to dst, and reports whether it is finite.
func (s *Scratch) Query(n Network, dst, input []float64) bool {
	if s.DirectQuery.Fits(input, dst) {
		return s.DirectQuery.Run(&input[0], &dst[0])
	}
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
func (s *Scratch) Step(n Network, input, target []float64, rate float64) bool {
	switch r := s.runner.(type) {
	case *rowRunner[float32]:
		return r.step(input, target, rate, &s.DirectStep)
	case *rowRunner[float64]:
		return r.step(input, target, rate, &s.DirectStep)
	}
	n.initScratch(s)
	return s.Step(n, input, target, rate)
}

func (e *Engine[T]) initScratch(s *Scratch) {
	r := newRowRunner(e)
	if s.runner = r; !r.loaders[kernel.InputPort].stages() {
		s.DirectQuery = r.query.Direct(e.spec.inputs(), e.spec.outputs())
	}
}

// A rowRunner queries and trains an engine one row at a time.
type rowRunner[T kernel.Float] struct {
	*pass[T]
	query, train kernel.Program[T]
	direct       kernel.Direct // through train, if its rows need no staging
	guard        int           // the op in train after which weights change
}

// largestStep returns a change too small to make any finite weight overflow, as it
// is below half a unit in the last place of the largest number.
func largestStep[T kernel.Float]() T { return kernel.ByPrecision[T](1e30, 1e290) }

func newRowRunner[T kernel.Float](e *Engine[T]) *rowRunner[T] {
	r := &rowRunner[T]{pass: e.newPass(purpose{rows: 1, learns: true})}
	r.loaders[kernel.InputPort].order, r.loaders[kernel.OutputPort].order = nil, nil
	r.writeQuery(&r.query, span.First(1))
	return r
}

// writeTrain waits for the first step, as most runners never take one.
func (r *rowRunner[T]) writeTrain() {
	// Each weight changes by the product of two factors, so a look at those shows that a
	// step is safe before it starts.
	r.writeDeltas(&r.train, span.First(1), nil)
	r.train.Bound(r.factors, largestStep[T]())
	r.guard = r.train.Len() - 1
	r.addGradient(&r.train, 1, r.params)
	if !r.loaders[kernel.InputPort].stages() && !r.loaders[kernel.OutputPort].stages() {
		r.direct = r.train.Direct(r.spec.inputs(), r.spec.outputs())
	}
}

func (r *rowRunner[T]) ask(dst, input []float64) bool {
	return r.query.Run(r.loaders[kernel.InputPort].one(input), dst)
}

func (r *rowRunner[T]) step(input, target []float64, rate float64, next *kernel.Direct) bool {
	if r.train.Len() == 0 {
		r.writeTrain()
	}
	r.rowFactors[0] = T(rate)
	stopped := r.train.RunFrom(0, r.loaders[kernel.InputPort].one(input), r.loaders[kernel.OutputPort].one(target))
	if stopped == r.guard && r.stepIsSafe() {
		stopped = r.train.RunFrom(r.guard+1, nil, nil)
	}
	if stopped != r.train.Len() {
		return false
	}
	*next = r.direct
	return true
}

// stepIsSafe is the exact test behind the guard's quick one.
func (r *rowRunner[T]) stepIsSafe() bool {
	for i := range r.layers {
		if !(kernel.LargestMagnitude(r.levels[i].passed)*kernel.LargestMagnitude(r.levels[i+1].deltas) <= float64(largestStep[T]())) {
			return false
		}
	}
	return true
}
