package holdout

import (
	"math"
	"slices"

	"github.com/backprop/backprop/internal/kernel"
)

// Poisson's loss suits noise whose variance grows as the mean does. That of prices grows as its square,
// and then a few dear rows would decide a blend. This file gives each row the weight of its precision,
// as quasi-likelihood does (Wedderburn, 1974). A weight that follows from the inputs alone leaves the
// best answer at the mean.

// variancePower returns the p, from 1 to 2, for which a variance in proportion to outputᵖ best explains
// the errors. It takes their distribution for Laplace's, so that no single row decides.
func (h *HoldOut) variancePower(outputs []float64) (power float64) {
	const step = 0.25
	least := math.Inf(1)
	for p := 1.0; p <= 2; p += step {
		var sizes, logSpreads float64
		for i, y := range outputs {
			share, logSpread := h.shares[i/len(h.Sums)]/float64(len(h.Sums)), p/2*math.Log(y)
			sizes += share * math.Abs(h.targets[i]-y) * math.Exp(-logSpread)
			logSpreads += share * logSpread
		}
		if loss := math.Log(sizes) + logSpreads; loss < least {
			least, power = loss, p
		}
	}
	return max(power, 1)
}

// byPrecision returns h with its rows weighed by their precision, as the mean of some candidates tells it.
// Only under Exp does that differ from h.
func (h *HoldOut) byPrecision(candidates []Answers) *HoldOut {
	const floor = 0.01 // of the mean answer, so that no row near zero outweighs the others
	if h.Output != kernel.Exp {
		return h
	}
	outputs := h.Outputs(candidates, h.Even(len(candidates)))
	power, mean := h.variancePower(outputs), kernel.Sum(outputs)/float64(len(h.shares))
	if !(mean > 0 && kernel.IsFinite(mean)) {
		return h
	}
	weighed := *h
	weighed.shares = slices.Clone(h.shares)
	for i := range weighed.shares {
		size := kernel.Sum(outputs[i*len(h.Sums):][:len(h.Sums)]) / mean
		weighed.shares[i] *= math.Pow(size+floor, 1-power)
	}
	weighed.normalize()
	return &weighed
}
