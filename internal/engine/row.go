package engine

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Scratch serves one goroutine's calls on one row of one Network. It is filled on first
// use, and after that nothing allocates and the callers' slices do not escape.
type Scratch struct {
	// These do what Query and Step do, where they fit, with fewer calls on the way. They also
	// fail for a row that is merely unusual, so Query and Step have the last word. DirectStep
	// keeps the Rule of the last Step, and is for TryStep.
	DirectQuery, DirectStep kernel.Direct

	clock   *Clock
	watches bool

	// runner is a *rowRunner of the network's precision. Calls through an interface would
	// move the caller's slices to the heap, and fields of those types would make every
	// importer compile the engine again.
	runner any
}

// A Rule says how to step. A wild row's step is always bounded, and if it would have overshot,
// so are those of the next rows that would.
type Rule struct {
	Rate float64

	// Tolerance, if not zero, also has ordinary rows looked at now and then. One whose step
	// would move its answer by more than so many residuals counts as overshooting. A running
	// scale needs these looks.
	Tolerance float64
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

// TryStep is Step by the direct way. It reports false and changes nothing if that is not enough.
func (s *Scratch) TryStep(input, target []float64) bool {
	if !s.DirectStep.Fits(input, target) || s.clock.needsLook(s.watches) || !s.DirectStep.Run(&input[0], &target[0]) {
		return false
	}
	s.clock.Steps++
	return true
}

// Step takes one gradient step, or reports false and changes nothing.
func (s *Scratch) Step(n Network, input, target []float64, rule Rule) bool {
	switch r := s.runner.(type) {
	case *rowRunner[float32]:
		return r.step(s, input, target, rule)
	case *rowRunner[float64]:
		return r.step(s, input, target, rule)
	}
	n.initScratch(s)
	return s.Step(n, input, target, rule)
}

func (e *Engine[T]) initScratch(s *Scratch) {
	r := newRowRunner(e)
	if s.runner, s.clock = r, &e.online.Clock; r.loaders[kernel.InputPort].IsPlain() {
		s.DirectQuery = r.query.Direct(e.spec.inputs(), e.spec.outputs())
	}
}

// A rowRunner queries and trains an engine one row at a time.
type rowRunner[T kernel.Float] struct {
	*pass[T]
	query kernel.Program[T]

	// train is deltas, a quick test that the step is safe, and update.
	train, deltas, update kernel.Program[T]
	direct                kernel.Direct // through train
	vectors               kernel.Vectors[T]
	buffer                []float64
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

func (r *rowRunner[T]) ask(dst, input []float64) bool {
	l := &r.loaders[kernel.InputPort]
	return l.IsPlain() && r.query.Run(input, dst) || l.encodeRow(0, input) && r.query.Run(nil, dst)
}

// writeTrain waits for the first step, as most runners never take one.
func (r *rowRunner[T]) writeTrain() {
	if r.stepTables[kernel.InputPort] == nil {
		r.stepTables = [2]kernel.Affine{kernel.NewAffine(r.spec.inputs()), kernel.NewAffine(r.spec.outputs())}
		r.rescale()
	}
	r.startLearning()
	r.tables, r.buffer = r.stepTables, make([]float64, r.spec.inputs())
	r.writeDeltas(&r.deltas, span.First(1), nil)
	r.addGradient(&r.update, 1, r.params)
	if r.loaders[kernel.InputPort].IsPlain() {
		// Each weight changes by the product of two factors, so a look at those shows that a
		// step is safe before it starts.
		r.writeDeltas(&r.train, span.First(1), nil)
		r.train.Bound(r.factors, T(math.Sqrt(float64(largestStep[T]()))))
		r.addGradient(&r.train, 1, r.params)
		r.direct = r.train.Direct(r.spec.inputs(), r.spec.outputs())
	}
}

func (r *rowRunner[T]) step(s *Scratch, input, target []float64, rule Rule) bool {
	if r.buffer == nil {
		r.writeTrain()
	}
	r.rowFactors[0], s.DirectStep, s.watches = T(rule.Rate), r.direct, rule.Tolerance > 0
	clock, isPlain := &r.online.Clock, r.train.Len() > 0
	isDue, mustLook := s.watches && clock.Steps >= clock.Due, clock.needsLook(s.watches)
	if isPlain && !mustLook && r.train.Run(input, target) {
		clock.Steps++
		return true
	}

	// A running scale starts from the first row. Later ones join it after their step, which
	// may yet be refused.
	isFirst := clock.Steps == 0
	if isFirst {
		r.observe(input, target, r.buffer, 1)
	}
	inputs, targets := &r.loaders[kernel.InputPort], &r.loaders[kernel.OutputPort]
	if r.online.Targets != nil && slices.Min(target) < targets.lo { // a scale of 0 would hide it
		return false
	}
	isOrdinary := isPlain && mustLook && r.deltas.Run(input, target) // within the ranges of the tables
	if !isOrdinary && !(inputs.encodeRow(0, input) && targets.encodeRow(0, target) && r.deltas.Run(nil, nil)) {
		return false
	}
	if !(r.vectors.Dot(r.factors, r.factors) <= float64(largestStep[T]())) && !r.stepIsSafe() {
		return false
	}
	isWild := !isOrdinary && (inputs.isWild() || targets.isWild())
	if isWild || mustLook {
		r.boundStep(isWild, rule.Tolerance)
	}
	r.update.Run(nil, nil)

	weight := 0.0
	if clock.Steps++; isDue {
		weight = float64(clock.Steps - clock.Last)
		clock.tick()
	}
	if grew := !isOrdinary && r.widenSeen(input); !isFirst && (isPlain || isDue || isWild || grew) {
		r.observe(input, target, r.buffer, weight)
	}
	return true
}

// isWild reports whether a value of the pass's first row is far beyond the ordinary.
func (l *loader[T]) isWild() bool {
	limit := T(l.ordinary())
	for _, v := range l.values[:l.Dense] {
		if v > limit || v < -limit {
			return true
		}
	}
	return false
}

// stepIsSafe is the exact test behind the quick one.
func (r *rowRunner[T]) stepIsSafe() bool {
	for i := range r.layers {
		if !(kernel.LargestMagnitude(r.levels[i].passed)*kernel.LargestMagnitude(r.levels[i+1].deltas) <= float64(largestStep[T]())) {
			return false
		}
	}
	return true
}

// boundStep shortens the step where it would do harm. It goes by the step's effect: to first
// order, how far it moves the row's own output sums, which is further than any other row's.
//
// An effect of twice the residual overshoots by as much as it corrects, so an ordinary step
// beyond that is cut to the residual. A wild row may move the sums by only a tenth of a unit,
// or of the size that its answer and its target agree on, so that a stream which is all in large
// units still learns. A wild input allows more in proportion, since ordinary rows feel that
// much less of the step. So a code for "unknown" that keeps coming is learned in time.
func (r *rowRunner[T]) boundStep(isWild bool, tolerance float64) {
	const wildShare, warySteps = 0.1, 256
	const leverage = 4 // the size of an ordinary input, at most
	const flattest = 4 // a probability moves by at most a quarter of its sum
	length := func(values []T) float64 { return math.Sqrt(r.vectors.Dot(values, values)) }
	out, outputs := r.output(), r.spec.outputs()
	size := length(out.deltas)
	effect := 0.0
	for i := range r.layers {
		// The bias has the input 1, and the amounts of a column's look-ups sum to at most 1.
		inputs := 1 + float64(r.layers[i].lookups) + r.vectors.Dot(r.levels[i].values, r.levels[i].values)
		deltas := length(r.levels[i+1].deltas)
		if deltas > 0 {
			effect += inputs * deltas * (deltas / size)
		}
	}
	allowed := math.Sqrt(SquaredDistance(r.targets[:outputs], out.values))
	if f := r.spec.Output(); f == kernel.Sigmoid || f == kernel.Softmax {
		allowed *= flattest
	}
	if isWary := r.online.Steps < r.online.Wary; !isWild && !isWary && effect <= tolerance*allowed {
		return
	}
	if effect > allowed {
		r.online.Wary = r.online.Steps + warySteps
	}
	switch {
	case isWild:
		agreed := min(kernel.LargestMagnitude(r.targets[:outputs]), kernel.LargestMagnitude(out.values[:outputs]))
		allowed = min(allowed, wildShare*max(1, agreed, kernel.LargestMagnitude(r.levels[0].values)/leverage))
	case effect <= 2*allowed:
		return
	}
	if effect > allowed {
		for i := range r.layers {
			deltas := r.levels[i+1].deltas
			r.vectors.Combine(deltas, allowed/effect, deltas, 0, deltas)
		}
	}
}
