package backprop

import (
	"math"
	"slices"
)

// lbfgs runs limited-memory BFGS: algorithms 7.4 and 7.5 of Nocedal and Wright,
// "Numerical Optimization", 2nd edition. It lowers the objective divided by the total
// row weight.
type lbfgs[T float] struct {
	*trainer[T]
	data  *samples
	decay float64 // L2 divided by the total row weight

	objective, loss float64 // at params
	gradient        []T
	direction       []T
	history         []curvature[T] // oldest first
	spare           curvature[T]   // holds the point that a line search starts from
	stalls          int            // steps in a row that gained only rounding
}

// A curvature is one step s, and the change y that it made in the gradient.
type curvature[T float] struct {
	s, y   []T
	sy, yy float64
}

const mostHistory = 32

func (t *trainer[T]) newLBFGS(l2 float64, data *samples) (*lbfgs[T], error) {
	o := &lbfgs[T]{trainer: t, data: data, decay: l2 / data.weight,
		gradient: aligned[T](len(t.params)), direction: aligned[T](len(t.params))}
	return o, o.evaluate()
}

// evaluate finds the objective and its gradient at params.
func (o *lbfgs[T]) evaluate() (err error) {
	o.loss, err = o.learner.meanLoss(o.data, o.gradient)
	o.objective = o.loss
	if o.decay > 0 {
		o.objective += o.decay / 2 * o.dot(o.params, o.params)
		o.combine(o.gradient, 1, o.gradient, o.decay, o.params)
	}
	return err
}

// advance runs one iteration and returns the loss after it.
func (o *lbfgs[T]) advance() (loss float64, stop StopReason, err error) {
	const mostStalls = 5
	for isFinite(o.objective) {
		if o.stalls >= mostStalls {
			return o.loss, Converged, nil
		}
		before := o.objective
		moved, err := o.search(o.aim())
		switch {
		case err != nil:
			return 0, 0, err
		case moved:
			if o.stalls++; before-o.objective > before*float64(byPrecision[T](1e-7, 1e-15)) {
				o.stalls = 0
			}
			return o.loss, 0, nil
		case !isFinite(o.dot(o.gradient, o.gradient)):
			return math.Inf(1), 0, nil // too steep to measure, which is no optimum
		case len(o.history) == 0:
			return o.loss, Converged, nil
		}
		o.history = o.history[:0] // the curvature misled; go straight downhill
	}
	return o.objective, 0, nil
}

// aim sets the direction, and returns the objective's slope along it.
func (o *lbfgs[T]) aim() float64 {
	d := o.direction
	o.combine(d, -1, o.gradient, 0, o.gradient)
	if len(o.history) == 0 {
		// With no curvature known, try a step of length 1.
		if length := math.Sqrt(o.dot(d, d)); length > float64(tiny[T]()) {
			o.combine(d, 1/length, d, 0, d)
		}
		return o.dot(d, o.gradient)
	}
	var alphas [mostHistory]float64
	for i, c := range slices.Backward(o.history) {
		alphas[i] = o.dot(c.s, d) / c.sy
		o.combine(d, 1, d, -alphas[i], c.y)
	}
	newest := o.history[len(o.history)-1]
	scale := newest.sy / newest.yy
	for i, c := range o.history {
		o.combine(d, scale, d, alphas[i]-scale*o.dot(c.y, d)/c.sy, c.s)
		scale = 1
	}
	return o.dot(d, o.gradient)
}

// search moves along the direction to a point that meets the weak Wolfe conditions,
// which suit kinks such as ReLU's. Failing that it settles for a lower objective, and
// failing that it stays put and reports false.
func (o *lbfgs[T]) search(slope float64) (bool, error) {
	const sufficient, flatter, mostTrials = 1e-4, 0.9, 30
	if !(slope < 0 && isFinite(slope)) {
		return false, nil
	}
	if o.spare.s == nil {
		o.spare = curvature[T]{s: aligned[T](len(o.params)), y: aligned[T](len(o.params))}
	}
	origin, start, startLoss := o.spare.s, o.objective, o.loss
	copyGently(origin, o.params)
	copyGently(o.spare.y, o.gradient)
	try := func(step float64) error {
		o.combine(o.params, 1, origin, step, o.direction)
		return o.evaluate()
	}

	short, long := 0.0, math.Inf(1) // steps known to be too short and too long
	for step, trial := 1.0, 0; trial < mostTrials; trial++ {
		if err := try(step); err != nil {
			return false, err
		}
		slopeThere := o.dot(o.gradient, o.direction)
		switch {
		case !(o.objective <= start+sufficient*step*slope) || !isFinite(slopeThere):
			long = step
		case slopeThere < flatter*slope:
			short = step
		default:
			o.remember()
			return true, nil
		}
		switch {
		case math.IsInf(long, 1):
			step *= 4
		case short > 0:
			step = (short + long) / 2
		default: // the lowest point of a parabola through what is known, within bounds
			share := -slope * step / (2 * (o.objective - start - slope*step))
			if !(share > 0.1) {
				share = 0.1
			}
			step *= min(share, 0.5)
		}
		if -slope*step < start*float64(byPrecision[T](1e-8, 1e-17)) {
			break // what is left to gain is below rounding
		}
	}
	if short > 0 {
		return true, try(short)
	}
	copyGently(o.params, origin)
	copyGently(o.gradient, o.spare.y)
	o.objective, o.loss = start, startLoss
	return false, nil
}

// remember adds the step just taken to the history, unless its curvature is unsound.
func (o *lbfgs[T]) remember() {
	c := o.spare
	o.combine(c.s, 1, o.params, -1, c.s)
	o.combine(c.y, 1, o.gradient, -1, c.y)
	c.sy, c.yy = o.dot(c.s, c.y), o.dot(c.y, c.y)
	if !(c.sy > 0 && c.yy > 0 && isFinite(c.sy/c.yy)) {
		return
	}
	o.spare = curvature[T]{}
	// A longer history saves iterations, and each entry costs about as much as five rows.
	if len(o.history) == min(max(len(o.data.rows)/32, 10), mostHistory) {
		o.spare = o.history[0]
		o.history = slices.Delete(o.history, 0, 1)
	}
	o.history = append(o.history, c)
}
