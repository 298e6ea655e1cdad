package engine

import (
	"math"

	"github.com/backprop/backprop/internal/kernel"
)

// This file bounds a single step. The bound depends on the row, the weights and the rate
// alone, and is continuous in them all.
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
	// its slot should take up.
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
	if f := spec.Output(); f == kernel.Sigmoid || f == kernel.Softmax {
		return probabilityLimits
	}
	return numberLimits
}

// largestStep returns a change too small to make any finite weight overflow, as it
// is below half a unit in the last place of the largest number.
func largestStep[T kernel.Float]() float64 { return float64(kernel.ByPrecision[T](1e30, 1e290)) }

// hastenSlots raises the amounts by which the update multiplies each look-up's deltas, as far as
// rule.Gains asks, and sums them.
func (r *rowRunner[T]) hastenSlots(rule *Rule) {
	sensitivity := float64(r.squares[1])/float64(r.squares[len(r.squares)-1]) + leastSensitivity
	perGain := 1 / (rule.Rate * r.limits.curvature * sensitivity)
	amounts := r.loaders[kernel.InputPort].lookups.Amounts
	r.amounts = 0
	for i, amount := range amounts {
		if rule.Gains != nil && rule.Gains[i]*perGain > 1 {
			amount *= T(rule.Gains[i] * perGain)
			amounts[i] = amount
		}
		r.amounts += float64(amount)
	}
}

// isShort is a quick test that shorten would leave the step as it is. It is false for NaN.
func (r *rowRunner[T]) isShort(rate float64) bool {
	squares := r.squares
	change := r.amounts * float64(squares[1]) // the squared length of the step
	for i := 1; i < len(squares); i += 2 {
		change += float64(squares[i-1]) * float64(squares[i])
	}
	last, limits := float64(squares[len(squares)-1]), &r.limits
	return change*rate*limits.curvature < last &&
		change*change < limits.move*limits.move*last &&
		last < fullPull*fullPull*rate*rate
}

// shorten scales the deltas down as far as the bound asks. It reports false if the step could
// still overflow a weight.
func (r *rowRunner[T]) shorten(rule *Rule) bool {
	errors := r.output().errors // the deltas, unless the loss hands errors back without slopes
	size := length(errors, r.vectors.Dot(errors, errors))
	if size == 0 {
		return kernel.IsFinite(kernel.LargestMagnitude(r.factors))
	}
	sensitivity, longest := 0.0, 0.0
	for i := range r.layers {
		squares := float64(r.squares[2*i])
		if i == 0 {
			squares += r.amounts
		}
		inputs := length(r.levels[i].passed, squares)
		deltas := length(r.levels[i+1].deltas, float64(r.squares[2*i+1]))
		part := inputs * (deltas / size)
		sensitivity += part * part
		longest = max(longest, inputs*deltas)
	}
	factor := r.stepFactor(rule, sensitivity)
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
func (r *rowRunner[T]) stepFactor(rule *Rule, sensitivity float64) float64 {
	if rule.IsOwnRate && r.spec.InputScale.IsIdentity() && r.spec.TargetScale.IsIdentity() {
		return 1
	}
	out := r.output()
	delta := kernel.LargestMagnitude(out.errors)

	// Where the answers are far from unit size, the limits grow with them.
	unit := max(1, kernel.LargestMagnitude(out.values[:r.spec.outputs()]))
	residual := delta / rule.Rate / unit
	fall := fullPull / residual

	stable := min(1, 1/(rule.Rate*sensitivity*r.limits.curvature)) // this does not overshoot
	near := r.limits.move * max(1, unit/fullPull) / (sensitivity * delta)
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
	ratio := func(squares float64, count int) float64 {
		return math.Sqrt(max(squares, 0)) / (math.Sqrt(float64(count)) + ordinaryMargin)
	}
	targets := r.targets[:r.spec.outputs()]
	inputs := ratio(float64(r.squares[0])-1, r.layers[0].inputs) // less the 1 of the bias
	farthest := max(inputs, ratio(float64(kernel.Dot(targets, targets)), len(targets)))
	return min(max((wildRatio-farthest)/(wildRatio-1), 0), 1)
}

// length returns the root of squares, the sum of the squares of values. If that has overflowed
// or may have underflowed, it sums them again in units of the largest.
func length[T kernel.Float](values []T, squares float64) float64 {
	const safe = 1 << 20
	if squares > safe*float64(kernel.Tiny[T]()) && kernel.IsFinite(squares) {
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
