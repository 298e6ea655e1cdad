package profile

import "math"

// This file tells wild values from a long tail, by the gap before them.

// fences returns the range that leaves out the wild values: at most so many that are far
// from the bulk, with a wide gap before them. A long tail has no such gap.
func (s sample) fences(most int) (lo, hi float64) {
	const gap, far, leastKept = 4, 8, 4
	median := s.median()
	distances := s.distances(median)
	d := distances.values
	for i := max(len(d)-most, leastKept); i < len(d); i++ {
		if d[i] > gap*d[i-1] && d[i] > far*distances.quantile(0.75) {
			return median - 2*d[i-1], median + 2*d[i-1]
		}
	}
	return math.Inf(-1), math.Inf(1)
}

// mostWild returns how many of so many values may be wild. More make a group of their own.
func mostWild(values int) int { return 2 + values/200 }
