package learn

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/engine"
	"github.com/backprop/backprop/internal/kernel"
)

// answers holds what several candidates say of the same rows. A blend of them has the sums
//
//	offset + Σ weight·departure
//
// The weights need not add up to 1. Their total is the inverse of a temperature, and where the
// candidates know nothing it leaves the constant answer.
type answers struct {
	*task
	offsets    []float64   // by output; at first those of the constant answer
	departures [][]float64 // by candidate, then row and output
	targets    []float64
	rowWeights []float64
	entropy    float64 // the targets', summed with those weights
}

func (t *task) newAnswers(candidates int) *answers {
	return &answers{task: t, offsets: t.constant, departures: make([][]float64, candidates)}
}

// add asks a member for each candidate about some rows.
func (a *answers) add(members []*member, s *engine.Samples, rows []int) {
	for i, m := range members {
		a.departures[i] = append(a.departures[i], m.departures(s, rows)...)
	}
	for _, row := range rows {
		a.targets = append(a.targets, s.Targets.Stored(row)...)
		a.rowWeights = append(a.rowWeights, s.RowWeight(row))
	}
	part := s.Use(members[0].net.Spec(), rows)
	a.entropy += part.Weight * part.Entropy()
}

// eachRow calls visit with each row's share of the weight, and the blend's outputs and loss.
func (a *answers) eachRow(weights []float64, visit func(at int, share, loss float64, outputs []float64)) {
	total, sums := kernel.Sum(a.rowWeights), make([]float64, len(a.constant))
	for i, rowWeight := range a.rowWeights {
		at := i * len(sums)
		copy(sums, a.offsets)
		for c, w := range weights {
			for k, d := range a.departures[c][at:][:len(sums)] {
				sums[k] += w * d
			}
		}
		visit(at, rowWeight/total, a.loss(sums, a.targets[at:]), sums)
	}
}

// losses returns each row's loss, with the targets' entropy in it, times its share of the weight.
func (a *answers) losses(weights []float64) []float64 {
	losses := make([]float64, 0, len(a.rowWeights))
	a.eachRow(weights, func(_ int, share, loss float64, _ []float64) { losses = append(losses, share*loss) })
	return losses
}

func (a *answers) meanLoss(weights []float64) float64 {
	return max(0, kernel.Sum(a.losses(weights))-a.entropy/kernel.Sum(a.rowWeights))
}

// The prior on the weights, beside the log likelihood of the rows:
// ½·evenness·Σ (weight − mean)² + ½·wholeness·(Σ weight − 1)².
const evenness, wholeness = 5, 10

// A blend gives each candidate some seats and a weight, and each output an offset.
type blend struct {
	counts           []int
	weights, offsets []float64
}

// blend has weight only for candidates that get one of so many seats, or for any if that is zero.
// It calibrates each candidate alone first, so that the prior and the seats treat one that is too
// sure of itself as any other.
func (a *answers) blend(seats int) blend {
	calibrated, scales := *a, make([]float64, len(a.departures))
	calibrated.departures = make([][]float64, len(scales))
	var free []int
	for c, departures := range a.departures {
		alone := *a
		alone.departures = a.departures[c : c+1]
		scales[c], free = alone.fit([]int{0})[0], append(free, c)
		for _, d := range departures {
			calibrated.departures[c] = append(calibrated.departures[c], scales[c]*d)
		}
	}
	weights := calibrated.fit(free)
	for c, scale := range scales {
		if scale == 0 {
			weights[c] = 0
		}
	}
	counts := apportion(weights, seats)
	if seats > 0 {
		weights = calibrated.fit(slices.DeleteFunc(free, func(c int) bool { return counts[c] == 0 }))
	}
	for c, scale := range scales {
		weights[c] *= scale
	}
	return blend{counts, weights, a.fitOffsets(weights)}
}

// fitOffsets returns offsets at which each class's mean probability is near its share of the
// rows. A change of temperature alone would move it.
func (a *answers) fitOffsets(weights []float64) []float64 {
	const steps, precision = 8, 10 // of the prior, which holds back the offsets of rare classes
	moved, rows := *a, a.effectiveRows()
	moved.offsets = slices.Clone(a.offsets)
	for step := 0; step < steps && a.output != kernel.Identity; step++ {
		slopes, curvatures := make([]float64, len(a.offsets)), make([]float64, len(a.offsets))
		residual, unused := slices.Clone(slopes), slices.Clone(slopes)
		moved.eachRow(weights, func(at int, share, _ float64, outputs []float64) {
			a.derivatives(residual, unused, outputs, a.targets[at:], unused)
			for k, y := range outputs {
				slopes[k] += rows * share * residual[k]
				curvatures[k] += rows * share * y * (1 - y)
			}
		})
		for k := range slopes { // Newton's step is halved, as a Softmax's outputs all move at once
			move := (slopes[k] + precision*(moved.offsets[k]-a.offsets[k])) / (2*curvatures[k] + precision)
			moved.offsets[k] -= min(max(move, -1), 1)
		}
	}
	return moved.offsets
}

// fit returns the most probable weights, by Newton's method. None is negative, and only the free
// candidates have any.
func (a *answers) fit(free []int) []float64 {
	n := float64(len(free))
	weights := make([]float64, len(a.departures))
	for _, c := range free {
		weights[c] = 1 / n
	}
	evidence := a.effectiveRows()
	if a.output == kernel.Identity { // the likelihood of normal errors of the size seen
		evidence /= 2*a.meanLoss(weights)/float64(len(a.constant)) + 1e-12*a.deviation*a.deviation
	}
	objective := func(w []float64) float64 {
		total := kernel.Sum(w)
		return evidence*a.meanLoss(w) + evenness*(kernel.Dot(w, w)-total*total/n)/2 + wholeness*(total-1)*(total-1)/2
	}

	const mostSteps, mostHalvings, closeEnough = 20, 10, 1e-3
	value := objective(weights)
	for range mostSteps {
		gradient, hessian := a.expand(weights, evidence)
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
		for i := 0; i < mostHalvings && !(lower < value); i++ {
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
func (a *answers) effectiveRows() float64 {
	total, squares := kernel.Sum(a.rowWeights), 0.0
	for _, w := range a.rowWeights {
		squares += (w / total) * (w / total)
	}
	return 1 / squares
}

// expand returns the gradient and the Hessian of factor·meanLoss.
func (a *answers) expand(weights []float64, factor float64) (gradient []float64, hessian [][]float64) {
	gradient = make([]float64, len(weights))
	for range weights {
		hessian = append(hessian, make([]float64, len(weights)))
	}
	residual, product := make([]float64, len(a.constant)), make([]float64, len(a.constant))
	a.eachRow(weights, func(at int, share, _ float64, outputs []float64) {
		for c, departures := range a.departures {
			a.derivatives(residual, product, outputs, a.targets[at:], departures[at:])
			gradient[c] += factor * share * kernel.Dot(residual, departures[at:])
			for d, others := range a.departures {
				hessian[c][d] += factor * share * kernel.Dot(product, others[at:])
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
