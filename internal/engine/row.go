package backprop

// A rowRunner queries and trains an engine one row at a time. It allocates
// nothing, and its callers' slices do not escape.
type rowRunner[T float] struct {
	*pass[T]
	query, train program[T]
	again        shortcut // through train, if its rows need no staging
	guard        int      // the op in train after which weights change
}

// A desk is the scratch for calls on one row, made on first use.
type desk struct {
	query, train shortcut

	// runner is a *rowRunner of the model's precision. Calls through an interface would
	// move the caller's slices to the heap, and fields of those types would make every
	// importer compile the engine again.
	runner any
}

// furnish gives d the scratch for e.
func (e *engine[T]) furnish(d *desk) {
	r := newRowRunner(e)
	if d.runner = r; !r.feeds[inputPort].stages() {
		d.query = newShortcut(r.query.ops, e.cfg.inputs(), e.cfg.outputs())
	}
}

func (d *desk) ask(c core, dst, input []float64) bool {
	if d.query.fits(input, dst) {
		return d.query.take(&input[0], &dst[0])
	}
	switch r := d.runner.(type) {
	case *rowRunner[float32]:
		return r.ask(dst, input)
	case *rowRunner[float64]:
		return r.ask(dst, input)
	}
	c.furnish(d)
	return d.ask(c, dst, input)
}

// step also opens the shortcut for further steps at the same rate.
func (d *desk) step(c core, input, target []float64, rate float64) bool {
	switch r := d.runner.(type) {
	case *rowRunner[float32]:
		return r.step(input, target, rate, &d.train)
	case *rowRunner[float64]:
		return r.step(input, target, rate, &d.train)
	}
	c.furnish(d)
	return d.step(c, input, target, rate)
}

// largestStep returns a change too small to make any finite weight overflow, as it
// is below half a unit in the last place of the largest number.
func largestStep[T float]() T { return byPrecision[T](1e30, 1e290) }

func newRowRunner[T float](e *engine[T]) *rowRunner[T] {
	r := &rowRunner[T]{pass: e.newPass(purpose{rows: 1, learns: true})}
	r.feeds[inputPort].order, r.feeds[outputPort].order = nil, nil
	r.writeQuery(&r.query, span{0, 1})
	return r
}

// writeTrain waits for the first step, as most runners never take one.
func (r *rowRunner[T]) writeTrain() {
	// Each weight changes by the product of two factors, so a look at those shows that a
	// step is safe before it starts.
	r.writeDeltas(&r.train, span{0, 1}, nil)
	r.train.add(op[T]{kind: opBound, n: len(r.factors), a: r.factors, s: []T{largestStep[T]()}}, 4*len(r.factors))
	r.guard = len(r.train.ops) - 2
	r.addGradient(&r.train, 1, r.params)
	if !r.feeds[inputPort].stages() && !r.feeds[outputPort].stages() {
		r.again = newShortcut(r.train.ops, r.cfg.inputs(), r.cfg.outputs())
	}
}

// ask writes the answer for input to dst and reports whether it is finite.
func (r *rowRunner[T]) ask(dst, input []float64) bool {
	return run(r.query.ops, r.feeds[inputPort].one(input), dst) == nil
}

// step takes one gradient step, or reports false and changes nothing.
func (r *rowRunner[T]) step(input, target []float64, rate float64, next *shortcut) bool {
	if r.train.ops == nil {
		r.writeTrain()
	}
	r.rowFactors[0] = T(rate)
	failed := run(r.train.ops, r.feeds[inputPort].one(input), r.feeds[outputPort].one(target))
	if failed == &r.train.ops[r.guard] && r.stepIsSafe() {
		failed = run(r.train.ops[r.guard+1:], nil, nil)
	}
	if failed == nil {
		*next = r.again
	}
	return failed == nil
}

// stepIsSafe is the exact test behind the guard's quick one.
func (r *rowRunner[T]) stepIsSafe() bool {
	for i := range r.layers {
		if !(largestMagnitude(r.levels[i].fed)*largestMagnitude(r.levels[i+1].deltas) <= float64(largestStep[T]())) {
			return false
		}
	}
	return true
}
