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

// Fences returns the range outside which values are wild: a few that lie far from the rest,
// with a wide gap before them, or any number of such that are codes. The values must be finite
// and in ascending order.
func Fences(sorted []float64) (lo, hi float64) {
	s := sample{values: sorted}
	lo, hi = s.fences(len(sorted))
	others := 0
	for _, v := range sorted {
		if (v < lo || v > hi) && !IsCode(v) {
			others++
		}
	}
	if others > mostWild(len(sorted)) {
		return s.fences(mostWild(len(sorted)))
	}
	return lo, hi
}

// IsCode reports whether v is three or more nines, such as −999, which by custom stands for
// "unknown".
func IsCode(v float64) bool {
	for code := 999.0; code <= math.Abs(v) && code < 1e15; code = 10*code + 9 {
		if code == math.Abs(v) {
			return true
		}
	}
	return false
}
