package backprop

import "math"

// A rowRunner queries and trains an engine one row at a time. It allocates
// nothing, and its callers' slices do not escape.
type rowRunner[T float] struct {
	*pass[T]
	query, train program[T]
	guard        int  // the op in train after which weights change
	bound        [2]T // the guard's limit and its result
}

// largestStep returns a change too small to make any finite weight overflow, as it
// is below half a unit in the last place of the largest number.
func largestStep[T float]() T { return byPrecision[T](1e30, 1e290) }

func newRowRunner[T float](e *engine[T]) *rowRunner[T] {
	r := &rowRunner[T]{pass: e.newPass(purpose{rows: 1, learns: true})}
	r.writeQuery(&r.query, span{0, 1})

	// Each weight changes by the product of two factors, which the sum of all their
	// squares bounds. So one dot product shows that a step is safe before it starts.
	r.writeDeltas(&r.train, span{0, 1}, nil)
	r.bound[0] = largestStep[T]()
	r.train.add(op[T]{kind: opDot, n: len(r.factors), a: r.factors, b: r.factors, s: r.bound[:], c: r.bound[1:]}, len(r.factors))
	r.guard = len(r.train.ops) - 1
	r.addGradient(&r.train, 1, e.params)
	return r
}

// ask writes the answer for input to dst and reports whether it is finite.
func (r *rowRunner[T]) ask(dst, input []float64) bool {
	input, ok := r.feeds[inputPort].one(input)
	return ok && r.query.run(&ports{input, dst})
}

// step takes one gradient step, or reports false and changes nothing.
func (r *rowRunner[T]) step(input, target []float64, rate float64) bool {
	input, inputOK := r.feeds[inputPort].one(input)
	target, targetOK := r.feeds[outputPort].one(target)
	if !inputOK || !targetOK {
		return false
	}
	r.rowFactors[0] = T(-rate)
	rows := ports{input, target}
	done := run(r.train.ops, &rows)
	if done == r.guard && r.stepIsSafe() {
		done += 1 + run(r.train.ops[done+1:], &rows)
	}
	return done == len(r.train.ops)
}

// stepIsSafe is the exact test behind the guard's quick one.
func (r *rowRunner[T]) stepIsSafe() bool {
	size := func(values []T) (most float64) {
		for _, v := range values {
			most = max(most, math.Abs(float64(v)))
		}
		return most
	}
	for i := range r.layers {
		if !(size(r.levels[i].fed)*size(r.levels[i+1].deltas) <= float64(largestStep[T]())) {
			return false
		}
	}
	return true
}
