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

	// For TryStep: the whole step, the places where it may stop once it has its deltas, and what
	// takes it on from the bound.
	directStep     kernel.Direct
	atBound, atEnd kernel.Mark
	finishStep     func() bool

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

// Hidden returns the values of each hidden layer in the last Query.
func (s *Scratch) Hidden() [][]float64 {
	return s.runner.(interface{ hidden() [][]float64 }).hidden()
}

func (r *rowRunner[T]) hidden() [][]float64 {
	layers := make([][]float64, len(r.layers)-1)
	for i := range layers {
		layers[i] = make([]float64, r.layers[i].units)
		for j := range layers[i] {
			layers[i][j] = float64(r.levels[i+1].values[j])
		}
	}
	return layers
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

	stepState[T]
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
