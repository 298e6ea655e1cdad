package optimize

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
	"github.com/backprop/backprop/internal/span"
)

// A Function returns a loss at the present point, and writes its gradient.
type Function[T kernel.Float] func(gradient []T) (loss float64, err error)

// LBFGS runs limited-memory BFGS: algorithms 7.4 and 7.5 of Nocedal and Wright,
// "Numerical Optimization", 2nd edition.
type LBFGS[T kernel.Float] struct {
	vectors    kernel.Vectors[T]
	point      []T
	function   Function[T]
	penalty    Penalty[T]
	correction kernel.Program[T] // of the gradient, for the penalty
	offset     []T               // of the point from the anchor
	memory     int               // the most entries in history

	objective, loss float64 // at the point
	gradient        []T
	direction       []T
	history         []curvature[T] // oldest first
	spare           curvature[T]   // holds the point that a line search starts from
	stalls          int            // steps in a row that gained only rounding
}

// A curvature is one step s, and the change y that it made in the gradient.
type curvature[T kernel.Float] struct {
	s, y   []T
	sy, yy float64
}

// MostHistory is the most steps that L-BFGS remembers.
const MostHistory = 32

// NewLBFGS starts from point, which is of whole vectors and which Step moves. It remembers
// so many steps, up to MostHistory.
func NewLBFGS[T kernel.Float](point []T, f Function[T], penalty Penalty[T], memory int) (*LBFGS[T], error) {
	o := &LBFGS[T]{point: point, function: f, penalty: penalty, memory: min(memory, MostHistory),
		gradient: kernel.Aligned[T](len(point)), direction: kernel.Aligned[T](len(point))}
	penalty.correct(&o.correction, o.gradient, point, span.First(len(point)))
	if penalty.anchor != nil {
		o.offset = kernel.Aligned[T](len(point))
	}
	return o, o.evaluate()
}

// evaluate finds the objective and its gradient at the point.
func (o *LBFGS[T]) evaluate() (err error) {
	o.loss, err = o.function(o.gradient)
	o.objective = o.loss
	if p := &o.penalty; p.decay > 0 {
		o.objective += p.value(&o.vectors, o.point, o.offset)
		o.vectors.Combine(o.gradient, 1, o.gradient, p.decay, o.point)
		o.correction.Run(nil, nil)
	}
	return err
}

// Step runs one iteration and returns the loss after it, which is not finite if the
// function overflows. Once it has converged it takes no step, nor if the function fails.
func (o *LBFGS[T]) Step() (loss float64, converged bool, err error) {
	const mostStalls = 5
	for kernel.IsFinite(o.objective) {
		if o.stalls >= mostStalls {
			return o.loss, true, nil
		}
		before := o.objective
		moved, err := o.lineSearch(o.chooseDirection())
		switch {
		case err != nil:
			return 0, false, err
		case moved:
			if o.stalls++; before-o.objective > before*float64(kernel.ByPrecision[T](1e-7, 1e-15)) {
				o.stalls = 0
			}
			return o.loss, false, nil
		case !kernel.IsFinite(o.vectors.Dot(o.gradient, o.gradient)):
			return math.Inf(1), false, nil // too steep to measure, which is no optimum
		case len(o.history) == 0:
			return o.loss, true, nil
		}
		o.history = o.history[:0] // the curvature misled; go straight downhill
	}
	return o.objective, false, nil
}

// chooseDirection sets the direction, and returns the objective's slope along it.
func (o *LBFGS[T]) chooseDirection() float64 {
	d := o.direction
	o.vectors.Combine(d, -1, o.gradient, 0, o.gradient)
	if len(o.history) == 0 {
		// With no curvature known, try a step of length 1.
		if length := math.Sqrt(o.vectors.Dot(d, d)); length > float64(kernel.Tiny[T]()) {
			o.vectors.Combine(d, 1/length, d, 0, d)
		}
		return o.vectors.Dot(d, o.gradient)
	}
	var alphas [MostHistory]float64
	for i, c := range slices.Backward(o.history) {
		alphas[i] = o.vectors.Dot(c.s, d) / c.sy
		o.vectors.Combine(d, 1, d, -alphas[i], c.y)
	}
	newest := o.history[len(o.history)-1]
	scale := newest.sy / newest.yy
	for i, c := range o.history {
		o.vectors.Combine(d, scale, d, alphas[i]-scale*o.vectors.Dot(c.y, d)/c.sy, c.s)
		scale = 1
	}
	return o.vectors.Dot(d, o.gradient)
}

// lineSearch moves along the direction to a point that meets the weak Wolfe conditions,
// which suit kinks such as ReLU's. Failing that it settles for a lower objective, and
// failing that it stays put and reports false.
func (o *LBFGS[T]) lineSearch(slope float64) (bool, error) {
	const sufficient, flatter, mostTrials = 1e-4, 0.9, 30
	if !(slope < 0 && kernel.IsFinite(slope)) {
		return false, nil
	}
	if o.spare.s == nil {
		o.spare = curvature[T]{s: kernel.Aligned[T](len(o.point)), y: kernel.Aligned[T](len(o.point))}
	}
	origin, start, startLoss := o.spare.s, o.objective, o.loss
	kernel.Copy(origin, o.point)
	kernel.Copy(o.spare.y, o.gradient)
	try := func(step float64) error {
		o.vectors.Combine(o.point, 1, origin, step, o.direction)
		err := o.evaluate()
		if err != nil {
			kernel.Copy(o.point, origin)
		}
		return err
	}

	short, long := 0.0, math.Inf(1) // steps known to be too short and too long
	for step, trial := 1.0, 0; trial < mostTrials; trial++ {
		if err := try(step); err != nil {
			return false, err
		}
		slopeThere := o.vectors.Dot(o.gradient, o.direction)
		switch {
		case !(o.objective <= start+sufficient*step*slope) || !kernel.IsFinite(slopeThere):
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
		if -slope*step < start*float64(kernel.ByPrecision[T](1e-8, 1e-17)) {
			break // what is left to gain is below rounding
		}
	}
	if short > 0 {
		return true, try(short)
	}
	kernel.Copy(o.point, origin)
	kernel.Copy(o.gradient, o.spare.y)
	o.objective, o.loss = start, startLoss
	return false, nil
}

// remember adds the step just taken to the history, unless its curvature is unsound.
func (o *LBFGS[T]) remember() {
	c := o.spare
	o.vectors.Combine(c.s, 1, o.point, -1, c.s)
	o.vectors.Combine(c.y, 1, o.gradient, -1, c.y)
	c.sy, c.yy = o.vectors.Dot(c.s, c.y), o.vectors.Dot(c.y, c.y)
	if !(c.sy > 0 && c.yy > 0 && kernel.IsFinite(c.sy/c.yy)) {
		return
	}
	o.spare = curvature[T]{}
	if len(o.history) == o.memory {
		o.spare = o.history[0]
		o.history = slices.Delete(o.history, 0, 1)
	}
	o.history = append(o.history, c)
}
