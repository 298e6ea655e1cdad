package engine

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
)

// This file bounds a single step. The bound depends on the row, the weights and the Rule
// alone, and is continuous in all their numbers.
//
// A layer with inputs x and deltas δ changes by rate·δxᵀ. To first order that moves the row's
// own output sums by rate·K times their deltas, where the sensitivity K is Σ |x|²·|δ|² over the
// layers, divided by the last layer's |δ|². Other rows move less, or not much more.

// A Rule says how to step.
type Rule struct {
	Rate      float64
	IsOwnRate bool // the caller chose it

	// TargetsFollow says that the targets' scale will follow them if they move for good.
	TargetsFollow bool

	// Gains is nil, or has an entry for each look-up of the row: the least part of the residual that
	// its slot should take up. A negative one says that the slot is not to learn.
	Gains []float64
}

// stepLimits holds the values of the bound that depend on the output. Sizes are in scaled units.
type stepLimits struct {
	curvature float64 // the most that a delta changes by when its sum moves by 1
	move      float64 // how far one row may move its own output sums
}

var (
	numberLimits      = stepLimits{curvature: 1, move: 0.3}
	probabilityLimits = stepLimits{curvature: 0.25, move: 2}
	sigmoidLimits     = stepLimits{curvature: 0.25 * 0.25, move: 2} // with SquaredError, the slope counts twice
)

const (
	// A residual up to fullPull pulls in proportion, so that a skewed target keeps its mean. Beyond
	// that its pull falls away, so that a code for "unknown" does not bias the answers. Under a fixed
	// scale it falls only to leastPull, or a target that is far off for good would never be reached.
	fullPull, leastPull = 10, 0.5

	// A row of n standardised values is about √n long. Up to ordinaryMargin more it is ordinary,
	// and at wildRatio times that length it is wild.
	ordinaryMargin, wildRatio = 3, 1.25

	// Where the answer hardly depends on the first layer, a slot's gain would take a huge change of
	// its weights. So the dependence counts as at least this.
	leastSensitivity = 0.05
)

func limitsFor(spec *Spec) stepLimits {
	switch f := spec.Output(); {
	case f == kernel.Sigmoid && spec.Loss == SquaredError:
		return sigmoidLimits
	case f == kernel.Sigmoid || f == kernel.Softmax:
		return probabilityLimits
	}
	return numberLimits
}

// largestStep returns a change too small to make any finite weight overflow, as it
// is below half a unit in the last place of the largest number.
func largestStep[T kernel.Float]() float64 { return float64(kernel.ByPrecision[T](1e30, 1e290)) }

// isTextbook reports whether every step is taken in full.
func (r *rowRunner[T]) isTextbook() bool {
	return r.rule.IsOwnRate && r.spec.InputScale.IsIdentity() && r.spec.TargetScale.IsIdentity()
}

// writeBound appends a quick test, which most steps pass, that shorten would leave the step as it is.
func (r *rowRunner[T]) writeBound(plan *kernel.Program[T]) {
	var lengths []int
	lead := r.alignment(1) // It ends with the 1 of the bias.
	for i := range r.layers {
		lengths = append(lengths, lead+len(r.levels[i].values), len(r.levels[i+1].deltas))
	}
	plan.Bound(r.factors, lengths, r.scalars)
}

// setRule sets the rate, and the limits of the quick test.
func (r *rowRunner[T]) setRule(rule *Rule) {
	r.rule, r.rowFactors[0] = *rule, T(rule.Rate)
	limits := limitsFor(&r.spec)
	sensitivity, move, delta := 1/(rule.Rate*limits.curvature), limits.move, fullPull*rule.Rate
	if r.isTextbook() { // only an overflow matters
		const far = 1e9
		sensitivity, move, delta = far, far, far
	}
	r.scalars[kernel.BoundSensitivity] = T(min(sensitivity, math.MaxFloat32))
	r.scalars[kernel.BoundMove] = T(move)
	r.scalars[kernel.BoundLast] = T(min(delta*delta, math.MaxFloat32))
}

// hastenSlots raises the amounts by which the update multiplies each look-up's deltas, as far as
// the rule's Gains ask. The amounts add to the squares of the first layer's inputs.
func (r *rowRunner[T]) hastenSlots() {
	amounts := r.loaders[kernel.InputPort].lookups.Amounts
	if r.rule.Gains != nil {
		first, last := r.levels[1].deltas, r.output().errors
		sensitivity := r.vectors.Dot(first, first)/r.vectors.Dot(last, last) + leastSensitivity
		perGain := 1 / (r.rule.Rate * limitsFor(&r.spec).curvature * sensitivity)
		for i, gain := range r.rule.Gains {
			if gain < 0 {
				amounts[i] = 0
			} else if gain*perGain > 1 {
				amounts[i] *= T(gain * perGain)
			}
		}
	}
	r.scalars[kernel.BoundExtra] = kernel.Sum(amounts)
}

// shorten scales the deltas down as far as the bound asks. It reports false if the step could
// still overflow a weight.
func (r *rowRunner[T]) shorten() bool {
	size := r.length(r.output().errors, 0) // the deltas, unless the loss hands errors back without slopes
	if size == 0 {
		return kernel.IsFinite(kernel.LargestMagnitude(r.factors))
	}
	sensitivity, longest := 0.0, 0.0
	extra := 1 + float64(r.scalars[kernel.BoundExtra]) // the bias has the input 1
	for i := range r.layers {
		inputs, deltas := r.length(r.levels[i].values, extra), r.length(r.levels[i+1].deltas, 0)
		part := inputs * (deltas / size)
		sensitivity += part * part
		longest = max(longest, inputs*deltas)
		extra = 1
	}
	factor := r.stepFactor(sensitivity)
	if !(factor*longest <= largestStep[T]()) {
		return false
	}
	for i := 1; factor < 1 && i < len(r.levels); i++ {
		deltas := r.levels[i].deltas
		r.vectors.Combine(deltas, factor, deltas, 0, deltas)
	}
	return true
}

// stepFactor returns the part of the textbook step to take, from 0 to 1.
func (r *rowRunner[T]) stepFactor(sensitivity float64) float64 {
	if r.isTextbook() {
		return 1
	}
	rule, limits, out := &r.rule, limitsFor(&r.spec), r.output()
	delta := kernel.LargestMagnitude(out.errors)

	// Where the answers are far from unit size, the limits grow with them.
	unit := max(1, kernel.LargestMagnitude(out.values[:r.spec.outputs()]))
	residual := delta / rule.Rate / unit
	fall := fullPull / residual

	stable := min(1, 1/(rule.Rate*sensitivity*limits.curvature)) // this does not overshoot
	near := limits.move * max(1, unit/fullPull) / (sensitivity * delta)
	if r.spec.Output() == kernel.Exp { // a move of its sum is a factor, whatever the size of the answer
		near = limits.move / (sensitivity * delta)
	}
	pull := fall * fall * fall * fall
	if !rule.TargetsFollow {
		pull = max(pull, leastPull/residual)
	}
	bounded := min(stable, near, pull)

	// A caller who chose the scale expects the textbook step on ordinary rows. Only a rate that
	// they chose too may overshoot.
	if r.spec.InputScale.IsLearned() {
		return bounded
	}
	if rule.IsOwnRate {
		stable = 1
	}
	return max(bounded, stable*r.ordinariness())
}

// ordinariness is 1 for an ordinary row, and falls to 0 for a wild one.
func (r *rowRunner[T]) ordinariness() float64 {
	inputs, targets := r.levels[0].values, r.targets[:r.spec.outputs()]
	ratio := func(squares float64, count int) float64 {
		return math.Sqrt(squares) / (math.Sqrt(float64(count)) + ordinaryMargin)
	}
	farthest := ratio(r.vectors.Dot(inputs, inputs), r.layers[0].inputs)
	farthest = max(farthest, ratio(float64(kernel.Dot(targets, targets)), len(targets)))
	return min(max((wildRatio-farthest)/(wildRatio-1), 0), 1)
}

// length returns the root of extra plus the squares of values. If those overflow, or may have
// underflowed, it sums them again in units of the largest.
func (r *rowRunner[T]) length(values []T, extra float64) float64 {
	squares := r.vectors.Dot(values, values) + extra
	if squares > float64(kernel.Tiny[T]()) && kernel.IsFinite(squares) {
		return math.Sqrt(squares)
	}
	largest := kernel.LargestMagnitude(values)
	if largest == 0 {
		return 0
	}
	sum := 0.0
	for _, v := range values {
		part := float64(v) / largest
		sum += part * part
	}
	return largest * math.Sqrt(sum)
}
