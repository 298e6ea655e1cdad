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
	joint := map[[2]int32]float64{}
	pair := func(i int) [2]int32 { return [2]int32{int32(a.Values[i]), int32(b.Values[i])} }
	for i, w := range weights {
		if counts(a.Values[i], b.Values[i], w) {
			p := pair(i)
			totalsA[p[0]] += w
			totalsB[p[1]] += w
			joint[p] += w
		}
	}
	freedom := min(occupied(totalsA), occupied(totalsB)) - 1
	if freedom < 1 {
		return 0
	}
	sum := 0.0
	for i, w := range weights { // by row, since a map's order would change the rounding
		if counts(a.Values[i], b.Values[i], w) {
			p := pair(i)
			sum += w / totalsA[p[0]] * (joint[p] / totalsB[p[1]])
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
