// Package correlate measures how closely two columns go together, where either holds
// categories or has gaps. Each measure uses the rows in which both have a value.
package correlate

import "math"

// A Column holds numbers or categories, with NaN for gaps.
type Column struct {
	// Values holds numbers of a size that can be squared, or if there are Categories
	// their indexes from 0.
	Values     []float64
	Categories int
}

// Pair returns Pearson's correlation for two columns of numbers, the correlation ratio
// η for numbers and categories, and Cramér's V for two of categories. The last two have
// no sign, and equal the size of the first where there are two categories. The result
// is 0 if either column is constant. The weights of the rows sum to 1.
func Pair(a, b Column, weights []float64) float64 {
	var r float64
	switch {
	case a.Categories > 0 && b.Categories > 0:
		r = cramersV(a, b, weights)
	case a.Categories > 0:
		r = ratio(a, b.Values, weights)
	case b.Categories > 0:
		r = ratio(b, a.Values, weights)
	default:
		r = pearson(a.Values, b.Values, weights)
	}
	if math.IsNaN(r) {
		return 0
	}
	return min(max(r, -1), 1)
}

func counts(x, y, weight float64) bool { return weight > 0 && !math.IsNaN(x+y) }

// mean returns the mean of x where y has a value too. It measures from the first such
// x, so that the mean of a constant is exact.
func mean(x, y, weights []float64) float64 {
	var origin, sum, total float64
	for i, w := range weights {
		if counts(x[i], y[i], w) {
			if total == 0 {
				origin = x[i]
			}
			sum, total = sum+w*(x[i]-origin), total+w
		}
	}
	return origin + sum/total
}

func pearson(x, y, weights []float64) float64 {
	meanX, meanY := mean(x, y, weights), mean(y, x, weights)
	var xx, yy, xy float64
	for i, w := range weights {
		if counts(x[i], y[i], w) {
			dx, dy := x[i]-meanX, y[i]-meanY
			xx, yy, xy = xx+w*dx*dx, yy+w*dy*dy, xy+w*dx*dy
		}
	}
	return xy / math.Sqrt(xx) / math.Sqrt(yy)
}

// ratio returns the root of the share of y's variance that lies between the categories.
func ratio(c Column, y, weights []float64) float64 {
	meanY := mean(y, c.Values, weights)
	sums, totals := make([]float64, c.Categories), make([]float64, c.Categories)
	var all, between float64
	for i, w := range weights {
		if counts(c.Values[i], y[i], w) {
			k, dy := int(c.Values[i]), y[i]-meanY
			sums[k], totals[k], all = sums[k]+w*dy, totals[k]+w, all+w*dy*dy
		}
	}
	if occupied(totals) < 2 {
		return 0
	}
	for k, total := range totals {
		if total > 0 {
			between += sums[k] * sums[k] / total
		}
	}
	return math.Sqrt(between / all)
}

// cramersV uses χ²/n = Σ n_jk²/(n_j·n_k) − 1, which needs only the pairs that occur.
func cramersV(a, b Column, weights []float64) float64 {
	totalsA, totalsB := make([]float64, a.Categories), make([]float64, b.Categories)
	// The rows of each of a's categories form a list. Places count from 1, so that 0 ends it.
	first, next := make([]int32, a.Categories), make([]int32, len(weights))
	for i, w := range weights {
		if counts(a.Values[i], b.Values[i], w) {
			j := int(a.Values[i])
			totalsA[j] += w
			totalsB[int(b.Values[i])] += w
			next[i], first[j] = first[j], int32(i+1)
		}
	}
	freedom := min(occupied(totalsA), occupied(totalsB)) - 1
	if freedom < 1 {
		return 0
	}
	sum, joint := 0.0, make([]float64, b.Categories)
	for j, head := range first {
		for place := head; place > 0; place = next[place-1] {
			joint[int(b.Values[place-1])] += weights[place-1]
		}
		for place := head; place > 0; place = next[place-1] {
			k := int(b.Values[place-1])
			sum += joint[k] / totalsA[j] * (joint[k] / totalsB[k])
			joint[k] = 0 // Each pair counts once, and the next category starts from nothing.
		}
	}
	return math.Sqrt(max(sum-1, 0) / float64(freedom))
}

func occupied(totals []float64) (count int) {
	for _, total := range totals {
		if total > 0 {
			count++
		}
	}
	return count
}
