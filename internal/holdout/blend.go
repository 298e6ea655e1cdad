package holdout

import (
	"context"
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// A Blend of some candidates has the answer
//
//	offset + Σ weight·(the candidate's answer − the constant answer)
//
// The weights need not add up to 1. Their total is the inverse of a temperature (Guo et al., 2017),
// so a blend of one candidate calibrates it. Where the candidates know nothing, it leaves the
// constant answer.
type Blend struct {
	Weights []float64 // by candidate
	Offsets []float64 // by output
}

// Even returns the blend that is the mean of so many candidates.
func (b *Baseline) Even(candidates int) Blend {
	return Blend{Weights: slices.Repeat([]float64{1 / float64(candidates)}, candidates), Offsets: b.Sums}
}

// The precisions of the priors, beside the log likelihood of the rows.
const (
	evenness       = 3  // of the weights about their mean
	wholeness      = 10 // of their sum about 1
	offsetFirmness = 10 // of the offsets about the constant answer, which holds back those of rare classes
)

// Blend finds the most probable blend of some candidates' answers. Only those that get one of so
// many seats have weight, or any if that is zero. Once ctx has ended it refines no further, and
// returns what it has.
//
// It calibrates each candidate alone first, so that the prior and the seats treat one that is too
// sure of itself as any other.
func (h *HoldOut) Blend(ctx context.Context, candidates []Answers, seats int) (b Blend, counts []int) {
	calibrated, scales := make([]Answers, len(candidates)), make([]float64, len(candidates))
	var free []int
	weighed := h.byPrecision(candidates)
	for c, answers := range candidates {
		scales[c] = weighed.fitWeights(ctx, []Answers{answers}, []int{0})[0]
		calibrated[c] = make(Answers, len(answers))
		for i, v := range answers {
			calibrated[c][i] = scales[c] * v
		}
		free = append(free, c)
	}
	b.Weights = weighed.fitWeights(ctx, calibrated, free)
	for c, scale := range scales {
		if scale == 0 {
			b.Weights[c] = 0
		}
	}
	counts = apportion(b.Weights, seats)
	if seats > 0 {
		b.Weights = weighed.fitWeights(ctx, calibrated, slices.DeleteFunc(free, func(c int) bool { return counts[c] == 0 }))
	}
	for c, scale := range scales {
		b.Weights[c] *= scale
	}
	b.Offsets = h.fitOffsets(ctx, candidates, b.Weights)
	return b, counts
}

// Calibrate is Blend for one candidate.
func (h *HoldOut) Calibrate(ctx context.Context, answers Answers) Blend {
	candidates := []Answers{answers}
	weights := h.byPrecision(candidates).fitWeights(ctx, candidates, []int{0})
	return Blend{Weights: weights, Offsets: h.fitOffsets(ctx, candidates, weights)}
}

// fitOffsets returns offsets at which each class's mean probability is near its share of the
// rows. A change of temperature alone would move it.
func (h *HoldOut) fitOffsets(ctx context.Context, candidates []Answers, weights []float64) []float64 {
	if h.Output == kernel.Exp {
		return h.MatchTotals(candidates, Blend{weights, h.Sums})
	}
	const mostSteps, closeEnough = 8, 1e-3
	b, rows := Blend{Weights: weights, Offsets: slices.Clone(h.Sums)}, h.effectiveRows()
	for step := 0; step < mostSteps && h.Output != kernel.Identity && ctx.Err() == nil; step++ {
		slopes, curvatures := make([]float64, len(h.Sums)), make([]float64, len(h.Sums))
		residual, unused := slices.Clone(slopes), slices.Clone(slopes)
		h.eachRow(candidates, b, func(i int, _ float64, outputs []float64) {
			h.derivatives(residual, unused, outputs, h.target(i), unused)
			for k, y := range outputs {
				slopes[k] += rows * h.shares[i] * residual[k]
				curvatures[k] += rows * h.shares[i] * y * (1 - y)
			}
		})
		largest := 0.0
		for k := range slopes { // Newton's step is halved, as a Softmax's outputs all move at once
			move := (slopes[k] + offsetFirmness*(b.Offsets[k]-h.Sums[k])) / (2*curvatures[k] + offsetFirmness)
			if !math.IsNaN(move) { // a bad target is an error for the last fit to name
				b.Offsets[k] -= min(max(move, -1), 1)
				largest = max(largest, math.Abs(move))
			}
		}
		if largest < closeEnough {
			break
		}
	}
	return b.Offsets
}

// MatchTotals returns the offsets at which the outputs of a blend under Exp add up as the targets do.
// Dropout and a mean of logarithms each leave them short.
func (h *HoldOut) MatchTotals(candidates []Answers, b Blend) []float64 {
	answered, wanted := make([]float64, len(h.Sums)), make([]float64, len(h.Sums))
	h.eachRow(candidates, b, func(i int, _ float64, outputs []float64) {
		for k, t := range h.target(i) {
			answered[k] += h.shares[i] * outputs[k]
			wanted[k] += h.shares[i] * t
		}
	})
	offsets := slices.Clone(b.Offsets)
	for k := range offsets {
		if move := math.Log(wanted[k] / answered[k]); kernel.IsFinite(move) {
			offsets[k] += move
		}
	}
	return offsets
}

// fitWeights returns the most probable weights, by Newton's method. None is negative, and only the
// free candidates have any.
func (h *HoldOut) fitWeights(ctx context.Context, candidates []Answers, free []int) []float64 {
	n := float64(len(free))
	weights := make([]float64, len(candidates))
	for _, c := range free {
		weights[c] = 1 / n
	}
	if ctx.Err() != nil {
		return weights
	}
	meanLoss := func(w []float64) float64 { return h.Score(candidates, Blend{w, h.Sums}).Mean() }
	evidence := h.effectiveRows()
	if h.IsNumeric() { // the likelihood of errors of the size seen
		evidence /= 2*meanLoss(weights)/float64(len(h.Sums)) + 1e-12*h.Deviation*h.Deviation
	}
	objective := func(w []float64) float64 {
		total := kernel.Sum(w)
		return evidence*meanLoss(w) + evenness*(kernel.Dot(w, w)-total*total/n)/2 + wholeness*(total-1)*(total-1)/2
	}

	const mostSteps, mostHalvings, closeEnough = 20, 10, 1e-3
	value := objective(weights)
	for step := 0; step < mostSteps && ctx.Err() == nil; step++ {
		gradient, hessian := h.expand(candidates, weights, evidence)
		total := kernel.Sum(weights)
		for _, c := range free {
			gradient[c] += evenness*(weights[c]-total/n) + wholeness*(total-1)
			hessian[c][c] += evenness
			for _, d := range free {
				hessian[c][d] += wholeness - evenness/n
			}
		}
		next := minimizeQuadratic(weights, gradient, hessian, free)
		lower := objective(next)
		for i := 0; i < mostHalvings && !(lower < value+closeEnough) && ctx.Err() == nil; i++ {
			for c := range next {
				next[c] = (next[c] + weights[c]) / 2
			}
			lower = objective(next)
		}
		if lower < value {
			weights = next
		}
		if !(lower < value-closeEnough) {
			break
		}
		value = lower
	}
	return weights
}

// effectiveRows returns how many rows of equal weight would tell as much: Kish's formula.
func (h *HoldOut) effectiveRows() float64 { return 1 / kernel.Dot(h.shares, h.shares) }

// expand returns the gradient and the Hessian of factor·(the mean loss).
func (h *HoldOut) expand(candidates []Answers, weights []float64, factor float64) (gradient []float64, hessian [][]float64) {
	gradient = make([]float64, len(weights))
	for range weights {
		hessian = append(hessian, make([]float64, len(weights)))
	}
	residual, product := make([]float64, len(h.Sums)), make([]float64, len(h.Sums))
	h.eachRow(candidates, Blend{weights, h.Sums}, func(i int, _ float64, outputs []float64) {
		at, share := i*len(outputs), factor*h.shares[i]
		for c, answers := range candidates {
			h.derivatives(residual, product, outputs, h.target(i), answers[at:])
			gradient[c] += share * kernel.Dot(residual, answers[at:])
			for d, others := range candidates[:c+1] {
				hessian[c][d] += share * kernel.Dot(product, others[at:])
				hessian[d][c] = hessian[c][d]
			}
		}
	})
	return gradient, hessian
}

// minimizeQuadratic lowers a quadratic, given about a point, by moving the free coordinates in
// turn and keeping them from going negative.
func minimizeQuadratic(from, gradient []float64, hessian [][]float64, free []int) []float64 {
	const mostSweeps, closeEnough = 20000, 1e-7 // candidates are alike, so sweeps gain little each
	point, gradient := slices.Clone(from), slices.Clone(gradient)
	for sweep, moved := 0, 1.0; sweep < mostSweeps && moved > closeEnough; sweep++ {
		moved = 0
		for _, c := range free {
			move := max(-point[c], -gradient[c]/hessian[c][c])
			point[c] += move
			moved += math.Abs(move)
			for _, d := range free {
				gradient[d] += move * hessian[d][c]
			}
		}
	}
	return point
}

// apportion divides so many seats in proportion to weights, by Sainte-Laguë's rule.
func apportion(weights []float64, seats int) []int {
	counts := make([]int, len(weights))
	for range seats {
		best, most := 0, math.Inf(-1)
		for i, w := range weights {
			if claim := w / (float64(counts[i]) + 0.5); claim > most {
				best, most = i, claim
			}
		}
		counts[best]++
	}
	return counts
}
