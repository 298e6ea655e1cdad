package learn

import "math"

// This file spends the effort. Less than the usual shortens every recipe. More goes to the recipes that fit
// closely, to more members and to more held-out rows. The restrained recipes stay as they are, so noisy data loses nothing.

// spent returns a power of the effort, or 1 if that is not above the usual.
func (l *learner) spent(power float64) float64 { return math.Pow(max(1, l.Effort), power) }

// doublings returns how many times a recipe that grows doubles its width.
func (l *learner) doublings() (count int) {
	for due := costOfDoubling; due <= l.spent(growthPower) && l.Hidden == nil; due *= workPerDoubling {
		count++
	}
	return count
}

// withEffort returns a recipe as the effort changes it.
func (l *learner) withEffort(r recipe) *recipe {
	longer := 1.0
	switch {
	case l.Effort > 0 && l.Effort < 1:
		longer = l.Effort
	case r.grows:
		r.doublings = l.doublings()
		r.dropout += dropoutPerDoubling * float64(r.doublings)
		longer = l.spent(growthPower) / math.Pow(costOfDoubling, float64(r.doublings))

		// The decay acts through the rate, and is to stay as strong.
		r.rate /= l.spent(calmingPower)
		r.decay *= l.spent(calmingPower)
	}
	r.epochs *= longer
	r.leastSteps *= longer
	return &r
}
